package gitignore

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and can choose another
	os.Exit(m.Run())
}

// A project maps folders to their .gitignore. A path that ends in a slash is a folder.
type project map[string]string

// ignores goes down to target as a walk would.
func (p project) ignores(target string) bool {
	var rules *Rules
	target, isFolder := strings.CutSuffix(target, "/")
	at := "."
	for name := range strings.SplitSeq(target, "/") {
		rules = rules.With(at, p[at])
		at = path.Join(at, name)
		if rules.Ignores(at, isFolder || at != target) {
			return true
		}
	}
	return false
}

var cases = []struct {
	name          string
	project       project
	ignored, kept []string
}{
	{"a name matches at any depth", project{".": "*.log\n"}, []string{"a.log", "x/y/.log"}, []string{"a.logs", "A.LOG"}},
	{"a slash anchors", project{".": "/a\nb/c"}, []string{"a", "b/c"}, []string{"x/a", "x/b/c"}},
	{"a trailing slash means folders", project{".": "build/"}, []string{"build/o", "x/build/"}, []string{"y/build"}},
	{"the last rule wins", project{".": "*.log\n!keep.log"}, []string{"a.log"}, []string{"keep.log"}},
	{"nothing returns from an excluded folder", project{".": "a/\n!a/b"}, []string{"a/b"}, []string{"b"}},
	{"a file returns from an excluded content", project{".": "a/*\n!a/b"}, []string{"a/c"}, []string{"a/b", "a/"}},
	{"an allow list", project{".": "*\n!*/\n!*.go"}, []string{"x/a.c"}, []string{"x/a.go", "x/"}},
	{"a deeper file overrides", project{".": "*.o", "x": "!a.o\n/b"}, []string{"a.o", "x/b"}, []string{"x/a.o", "b", "x/y/b"}},
	{"two stars cross folders", project{".": "**/a/b\nc/**/d"}, []string{"a/b", "x/a/a/b", "c/d", "c/x/y/d"}, []string{"a/x/b", "x/c/d"}},
	{"two stars at the end match only inside", project{".": "a/**\nb/**"}, []string{"a/x/y"}, []string{"a/", "b"}},
	{"two stars in a name are one", project{".": "a**b"}, []string{"axb"}, []string{"a/b"}},
	{"braces are literal", project{".": "{a,b}"}, []string{"{a,b}"}, []string{"a"}},
	{"classes", project{".": "[!a]x\n[]-]y\n[[:digit:]]z"}, []string{"bx", "]y", "-y", "7z"}, []string{"ax", "ay", "az"}},
	{"a class never matches a slash", project{".": "/a[!x]b"}, []string{"a-b"}, []string{"a/b"}},
	{"malformed patterns match nothing", project{".": "[a\nb\\\n[[:no:]]"}, nil, []string{"[a", "a", "b", "n"}},
	{"comments and escapes", project{".": "#a\n\\#b\n\\!c"}, []string{"#b", "!c"}, []string{"#a"}},
	{"only unescaped trailing spaces go", project{".": "a  \nb\\ \n c"}, []string{"a", "b ", " c"}, []string{"b", "c"}},
	{"a byte-order mark and CRLF", project{".": "\uFEFFa\r\nb/\r\n"}, []string{"a", "b/x"}, []string{"c"}},
	{"a question mark is one byte", project{".": "?\n模型*"}, []string{"a", "模型.txt"}, []string{"é"}},
}

func TestRulesFollowTheManual(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			for _, target := range slices.Concat(c.ignored, c.kept) {
				if got, want := c.project.ignores(target), slices.Contains(c.ignored, target); got != want {
					t.Errorf("%q: ignored = %v, want %v", target, got, want)
				}
			}
		})
	}
}

func TestTheTableAgreesWithGit(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			targets := slices.Concat(c.ignored, c.kept)
			if err := compareWithGit(newRepository(t, targets), c.project, targets); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestRandomRulesAgreeWithGit(t *testing.T) {
	var targets []string
	for _, folder := range []string{"", "a/", "b/", "a/a/", "a/b/", "a/b/a/", "b/a.c/", "a/b/a/b/"} {
		for _, name := range []string{"", "ab", "ba", "c", "b.c", "1", "-", "]", "{a}", "é", "a b"} {
			if folder+name != "" {
				targets = append(targets, folder+name)
			}
		}
	}
	repository := newRepository(t, targets)
	atom := rapid.SampledFrom([]string{
		"a", "b", "a", "b", "c", ".c", "*", "*", "?", "[ab]", "[!a]", "[^b-c]", "[]a]", "[a-]", "[+-9]", "[[:alpha:]]",
		"[c-a]", `\a`, "{a}", "é", " ", `\ `, "-", "[", "]",
	})
	// Some versions of git let "a**/b" cross folders, against its manual, so stars are doubled only as a whole segment.
	name := rapid.Map(rapid.SliceOfN(atom, 1, 3), func(atoms []string) string { return strings.Join(atoms, "") }).
		Filter(func(name string) bool { return !strings.Contains(name, "**") })
	segment := rapid.OneOf(name, rapid.SampledFrom([]string{"a", "b", "*", "**", "***"}))
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "/", "!", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(segment, 1, 4).Draw(t, "segments"), "/") +
			rapid.SampledFrom([]string{"", "", "/", " ", "\r"}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) {
		p := project{}
		for _, folder := range []string{".", "a", "a/b"} {
			p[folder] = strings.Join(rapid.SliceOfN(line, 0, 4).Draw(t, folder), "\n") + "\n"
		}
		if err := compareWithGit(repository, p, targets); err != nil {
			t.Fatal(err)
		}
	})
}

func newRepository(t *testing.T, targets []string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	repository := t.TempDir()
	if out, err := git(repository, "init", "--template=").CombinedOutput(); err != nil {
		t.Fatalf("git init: %v: %s", err, out)
	}
	for _, target := range targets {
		folder, name := path.Split(target)
		err := os.MkdirAll(filepath.Join(repository, folder), 0o755)
		if err == nil && name != "" {
			err = os.WriteFile(filepath.Join(repository, target), nil, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return repository
}

func git(repository string, args ...string) *exec.Cmd {
	command := exec.Command("git", append([]string{"-c", "core.ignoreCase=false"}, args...)...)
	command.Dir = repository
	command.Env = []string{"HOME=" + repository, "GIT_CONFIG_NOSYSTEM=1"}
	return command
}

func compareWithGit(repository string, p project, targets []string) error {
	for folder, content := range p {
		if err := os.WriteFile(filepath.Join(repository, folder, ".gitignore"), []byte(content), 0o644); err != nil {
			return err
		}
	}
	var input bytes.Buffer
	for _, target := range targets {
		input.WriteString(strings.TrimSuffix(target, "/") + "\x00")
	}
	command := git(repository, "check-ignore", "--no-index", "--stdin", "-z")
	command.Stdin = &input
	out, err := command.Output()
	if exit := new(*exec.ExitError); err != nil && (!errors.As(err, exit) || (*exit).ExitCode() != 1) {
		return fmt.Errorf("git check-ignore: %w", err)
	}
	ignored := strings.Split(string(out), "\x00")
	for _, target := range targets {
		if got, want := p.ignores(target), slices.Contains(ignored, strings.TrimSuffix(target, "/")); got != want {
			return fmt.Errorf("%q under %q: ignored = %v, git says %v", target, p, got, want)
		}
	}
	return nil
}
