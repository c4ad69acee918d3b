package permalink

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestARemoteBecomesItsPage(t *testing.T) {
	const hub = "https://github.com/o/r/blob/C/f.go#L1-L2"
	for remote, want := range map[string]string{
		"https://github.com/o/r":                     hub,
		"https://me:secret@github.com/o/r.git/":      hub,
		"https://secret@GitHub.com/o/r?key=secret":   hub,
		"git@github.com:o/r.git":                     hub,
		"git@github.com-work:o/r.git":                hub,
		"ssh://git@ssh.github.com:443/o/r.git":       hub,
		"git@gitlab.com:group/sub/r.git":             "https://gitlab.com/group/sub/r/-/blob/C/f.go#L1-2",
		"ssh://git@gitlab.example.org:2222/o/r":      "https://gitlab.example.org/o/r/-/blob/C/f.go#L1-2",
		"http://gitea.example.org:3000/o/r.git":      "http://gitea.example.org:3000/o/r/src/commit/C/f.go#L1-L2",
		"codeberg.org:o/r":                           "https://codeberg.org/o/r/src/commit/C/f.go#L1-L2",
		"https://git.example.org/o/r":                "",
		"https://me:sec/ret@github.com/o/r":          "",
		"https://github.me:12/secret@github.com/o/r": "",
		"github:secret@github.com:o/r":               "",
		"https://github.com/o/r)[x](y":               "",
		"/srv/github.com/r.git":                      "",
		"file://github.com/o/r":                      "",
	} {
		got := ""
		if found, ok := parseRemote(remote, ""); ok {
			got = found.link("C", "f.go", 1, 2)
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", remote, got, want)
		}
	}
}

// project is a repository whose commit is on a remote-tracking branch. Nothing is ever sent to its remote.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T, files map[string]string) project {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	p := project{t, t.TempDir()}
	for name, text := range files {
		p.write(name, text)
	}
	p.git("init")
	p.git("add", ".")
	p.git("commit", "-m", "first")
	p.git("remote", "add", "origin", "https://me:secret@git.example.org/o/r.git")
	p.git("config", "spoor.forge", "gitea")
	p.git("update-ref", "refs/remotes/origin/main", "HEAD")
	return p
}

func (p project) write(name, text string) {
	path := filepath.Join(p.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		p.Fatal(err)
	}
}

func (p project) git(args ...string) string {
	out, err := exec.Command("git", append([]string{"-C", p.dir, "-c", "user.name=A", "-c", "user.email=a@example.org"}, args...)...).CombinedOutput()
	if err != nil {
		p.Fatalf("git %v: %s", args, out)
	}
	return strings.TrimSpace(string(out))
}

func (p project) refuses(want error, path string, start int, lines ...string) {
	p.Helper()
	if link, err := new(Linker).Link(p.Context(), p.dir, path, start, lines); !errors.Is(err, want) {
		p.Errorf("%s:%d gives %q and %v, want %v", path, start, link, err, want)
	}
}

func TestALinkShowsTheCitedLinesOrIsNotGiven(t *testing.T) {
	p := newProject(t, map[string]string{"app/(a) [b]/逾#.md": "\ufeffone\r\ntwo\r\n", "a.go": "one\ntwo\n"})
	want := "https://git.example.org/o/r/src/commit/" + p.git("rev-parse", "HEAD") + "/app/%28a%29%20%5Bb%5D/%E9%80%BE%23.md?display=source#L1-L2"
	for root, path := range map[string]string{filepath.Join(p.dir, "app"): "", filepath.Dir(p.dir): filepath.Base(p.dir) + "/app/"} {
		if link, err := new(Linker).Link(t.Context(), root, path+"(a) [b]/逾#.md", 1, []string{"one", "two"}); link != want {
			t.Errorf("got %q and %v", link, err)
		}
	}
	p.write("a.go", "one\nchanged\nthree\n")
	p.write("new.go", "one\n")
	p.refuses(nil, "a.go", 1, "one")
	p.refuses(errDiffers, "a.go", 1, "one", "changed")
	p.refuses(errDiffers, "a.go", 3, "three")
	p.refuses(errUntracked, "new.go", 1, "one")
	p.refuses(errUntracked, "../a.go", 1, "one")
	p.git("config", "--unset", "spoor.forge")
	p.refuses(errUnknownForge, "a.go", 1, "one")
	p.git("commit", "-am", "second")
	p.refuses(errNotPushed, "a.go", 1, "one")
	p.git("remote", "add", "fork", "git@github.com:me/r")
	p.git("update-ref", "refs/remotes/fork/topic", "HEAD")
	p.refuses(nil, "a.go", 2, "changed")
	project{t, t.TempDir()}.refuses(errNoRepository, "a.go", 1, "one")
}

func TestNoProgramOfTheRepositoryRuns(t *testing.T) {
	p := newProject(t, map[string]string{"a.go": "one\n", "gone.go": "two\n", ".gitattributes": "* filter=x diff=x\n"})
	blob, ran := p.git("rev-parse", "HEAD:gone.go"), filepath.Join(t.TempDir(), "ran")
	if err := os.Remove(filepath.Join(p.dir, ".git", "objects", blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	p.git("remote", "add", "lazy", t.TempDir())
	p.git("config", "remote.lazy.promisor", "true")
	for key := range strings.FieldsSeq("core.pager pager.cat-file filter.x.clean filter.x.smudge diff.x.textconv remote.lazy.uploadpack core.fsmonitor") {
		p.git("config", key, "touch '"+filepath.ToSlash(ran)+"'; false")
	}
	p.refuses(nil, "a.go", 1, "one")
	p.refuses(errUntracked, "gone.go", 1, "two")
	if _, err := os.Stat(ran); err == nil {
		t.Error("a program that the config names was run")
	}
}
