package pathscope

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryReadingOfAPathHasToBeInside(t *testing.T) {
	top := t.TempDir()
	t.Setenv("ELSEWHERE", top)
	root := filepath.Join(top, "root")
	for _, folder := range []string{"root/src", "root/private", "root/.spoor", "outside/deep"} {
		if err := os.MkdirAll(filepath.Join(top, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"out": "../outside/deep", "in": "src", "alias": "private", "dangling": "../outside/new", "loop": "loop", "home": ".spoor"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip(err)
		}
	}
	scope := Scope{Root: root, Deny: []string{"private/**", "*.pem", "café"}, Arguments: []string{"where"}, Private: []string{filepath.Join(root, ".spoor"), top}}
	for permitted, cases := range map[bool][]string{
		true: {
			`"path":"."`, `"path":"src/new.txt"`, `"path":"TOP/root/src"`, `"path":"in/a"`, `"path":"src/../a"`, `"path":"file://TOP/root/a"`,
			`"path":"100%.txt"`, `"path":"$id/a.tsx"`, `"paths":["a","文件.txt"]`, `"query":"/no-such-folder/users"`, `"query":"\\.\\w+"`, `"url":"https://h/a"`,
			`"content":"see\n../x"`, `"content":"file: a\nmode: b"`,
		},
		false: {
			`"path":".."`, `"path":"TOP/outside"`, `"path":"TOP/root2/a"`, `"path":"src/../../x"`, `"path":"..\\x"`, `"path":"%2e%2e/x"`, `"path":" ../x"`,
			`"path":"~/x"`, `"path":" ~/x"`, `"path":"$ELSEWHERE/x"`, `"path":"a\u0000"`, `"path":"file://TOP/outside"`, `"path":" file:TOP/outside"`, `"path":"https://h/a"`,
			`"path":"out/a"`, `"path":"out/../x"`, `"path":"dangling"`, `"path":"loop"`, `"path":"alias/a"`, `"path":".spoor/spoor.db"`, `"path":"home/spoor.db"`,
			`"path":"private"`, `"path":"PRIVATE/a"`, `"path":"src/key.pem"`, `"path":"cafe\u0301/a"`,
			`"paths":["a","../x"]`, `"edits":[{"filePath":"key.pem"}]`, `"files":{"../x":"text"}`, `"where":"key.pem"`, `"uri":"file://TOP/outside"`,
			`"uri":"file://TOP/out\nside"`, `"uri":"fi\tle:TOP/outside"`, `"uri":"file://TOP/root/a#/../../outside"`, `"uri":"file://TOP/` + strings.Repeat("./", 3000) + `outside"`,
			`"x":"private"`, `"x":"../x\n"`, `"x":"..\\x"`, `"output":"TOP/outside/new.txt"`, `"output":"private/new.txt"`,
		},
	} {
		for _, args := range cases {
			if scope.Permits([]byte("{"+strings.ReplaceAll(args, "TOP", filepath.ToSlash(top))+"}")) != permitted {
				t.Errorf("%s: want permitted to be %v", args, permitted)
			}
		}
	}
	for cwd, permitted := range map[string]bool{"": true, "root/src": true, "root/private": false, "outside": false} {
		scope.Cwd = filepath.Join(top, cmp.Or(cwd, "root"))
		if scope.Permits([]byte(`{"path":"a"}`)) != permitted {
			t.Errorf("from %s: want permitted to be %v", cwd, permitted)
		}
	}
}
