//go:build unix

package devbench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const secret = "hunter2-value"

func TestLinksThatLeadOutAreRefusedByEveryTool(t *testing.T) {
	h := project(t, files{"../outside.txt": secret, "a.txt": "plain"})
	outside := filepath.Dir(h.root)
	h.link(files{"notes": outside + "/outside.txt", "up": "../outside.txt", "folder": outside, "cycle": "cycle"})
	for _, path := range []string{"notes", "up", "folder", "folder/outside.txt", "cycle", "../outside.txt", outside + "/outside.txt"} {
		h.read(path).fails().lacks(secret, outside)
		h.call("list_files", args{"path": path}).fails().lacks(outside)
		h.call("search_code", args{"query": "hunter2", "path": path}).fails().lacks(secret, outside)
	}
	h.search("hunter2").lacks(secret)
	h.list().shows("a.txt").lacks("notes", "folder")
}

func TestLinksThatStayInsideWorkUnderEitherSpellingOfTheRoot(t *testing.T) {
	h := project(t, files{"src/a.txt": "needle"})
	h.link(files{"near": "src/a.txt", "far": h.root + "/src/a.txt", "back": "../project/src", "../alias": h.root})
	alias := filepath.Join(h.root, "../alias")
	linked := serve(t, Options{Root: alias})
	for _, path := range []string{"near", "far", "back/a.txt", alias + "/src/a.txt", h.root + "/src/a.txt"} {
		linked.read(path).shows("1: needle")
	}
	linked.search("needle").shows("src/a.txt:1:").lacks("near:")
}

func TestWhatIsSwappedInAfterTheCheckIsNotOpened(t *testing.T) {
	for name, swap := range map[string]func(string) error{
		"link to a secret": func(at string) error { return os.Symlink(".env", at) },
		"link to a folder": func(at string) error { return os.Symlink(".git", at) },
		"pipe":             func(at string) error { return unix.Mkfifo(at, 0o644) },
	} {
		h := project(t, files{"file": "", "folder/a": "", ".env": secret, ".git/config": secret})
		opened, err := h.bench.open()
		must(t, err)
		t.Cleanup(opened.close)
		for _, path := range []string{"file", "folder"} {
			found, err := opened.locate(path)
			must(t, err)
			must(t, os.RemoveAll(filepath.Join(h.root, path)))
			must(t, swap(filepath.Join(h.root, path)))
			_, _, fileErr := found.openFile()
			if _, folderErr := found.openFolder(); fileErr == nil || folderErr == nil {
				t.Errorf("a %s was opened in place of the %s", name, path)
			}
			found.release()
		}
	}
}

func TestSecretsAreHiddenFromEveryTool(t *testing.T) {
	hidden := files{"deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\n" + secret, "account.json": `{"private_key": "-----BEGIN ` + secret}
	for _, name := range []string{
		".env", ".ENV.local", "sub/.env.production", ".git/config", "sub/.GIT/config", "id_rsa", "tls.Key", "state/spoor.db",
		".e\u200Cnv", "．env", ".ssh./known", "id_rsa ", "prod:db.env",
	} {
		hidden[name] = secret
	}
	h := project(t, hidden)
	h.write(files{".env.example": "KEY=", "other/a": ""})
	h.link(files{"alias": ".env", "repo": ".git", "hop": "alias", "other/.env.example": "../.env", "keylink": "deploy"})
	for _, name := range []string{"alias", "repo/config", "hop", "other/.env.example", "keylink", `sub\..\.env`, h.root + "/.env"} {
		hidden[name] = ""
	}
	listed := h.list().shows(".env.example").text + "\n" + h.call("list_files", args{"pattern": "e"}).text
	for name := range hidden {
		h.read(name).fails().lacks(secret)
		h.call("search_code", args{"query": "hunter2", "path": name}).fails().lacks(secret)
		if strings.Contains("\n"+listed+"\n", "\n"+name+"\n") || h.bench.Version(name) != "" {
			t.Errorf("%q is listed or has a version", name)
		}
	}
	h.search("hunter2").lacks(secret)
	h.search("hunter2-valeu").lacks(secret)
	h.read("deploy.txt").fails().lacks("did you mean")
	h.read(".env.example").shows("1: KEY=")
}

func TestARefusalIsTheSameWhetherOrNotTheFileExists(t *testing.T) {
	for path, target := range (files{"../outside": "../outside", ".env": ".env", "out": "../outside", "alias": ".env", "deploy": "deploy"}) {
		h := project(t, nil)
		h.link(files{"out": "../outside", "alias": ".env"})
		absent := h.read(path).fails().text
		h.write(files{target: "-----BEGIN PRIVATE KEY-----\n"})
		if present := h.read(path).fails().text; present != absent {
			t.Errorf("%s: %q became %q", path, absent, present)
		}
	}
}

func TestAPipeIsRefusedWithoutBlocking(t *testing.T) {
	h := project(t, files{"a.txt": "needle"})
	must(t, unix.Mkfifo(h.root+"/pipe", 0o644))
	must(t, unix.Mkfifo(h.root+"/.gitignore", 0o644))
	h.link(files{"alias": "pipe"})
	h.read("pipe").fails("not a regular file")
	h.read("alias").fails("not a regular file")
	h.read("pipe/a").fails()
	h.search("needle").shows("a.txt:1:")
	h.list().shows("a.txt").lacks("pipe")
}

func TestEveryListedNameOpens(t *testing.T) {
	names := []string{"cafe\u0301.txt", "a\u00A0b.txt", "new\nline", `back\slash`, "100%.txt", "模型/设置.md", " edge ", "a:1", "\u202Etxt"}
	h := project(t, nil)
	for _, name := range names {
		h.write(files{name: "needle"})
	}
	rows := strings.Split(h.list().text, "\n")
	if len(rows) != len(names) {
		t.Fatalf("listed %q", rows)
	}
	for _, row := range append(rows, "caf\u00E9.txt", "a b.txt") {
		h.read(row).shows("1: needle")
	}
	h.write(files{"a\u2003b.txt": "other"})
	h.read("a b.txt").fails("cannot find")
}
