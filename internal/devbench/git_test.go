package devbench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// repository serves a new git repository, with history, apart from the user's own git settings.
func repository(t *testing.T) *host {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": home, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.DevNull,
		"GIT_AUTHOR_NAME": "Ann", "GIT_AUTHOR_EMAIL": "ann@example.com", "GIT_AUTHOR_DATE": "2024-03-05T12:00:00Z",
		"GIT_COMMITTER_NAME": "Ann", "GIT_COMMITTER_EMAIL": "ann@example.com",
	} {
		t.Setenv(name, value)
	}
	root := t.TempDir()
	h := serve(t, Options{Root: root, Hide: []string{filepath.Join(root, "state")}, History: true})
	h.git("init")
	return h
}

func (h *host) git(arguments ...string) string {
	h.t.Helper()
	out, err := exec.Command("git", append([]string{"-C", h.root}, arguments...)...).CombinedOutput()
	if err != nil {
		h.t.Fatalf("git %v: %v: %s", arguments, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit writes files, commits everything, and returns the hash as the tool shows it.
func (h *host) commit(message string, content files) string {
	h.t.Helper()
	h.write(content)
	h.git("add", "--all", "--force")
	h.git("commit", "--message", message)
	return short(h.git("rev-parse", "HEAD"))
}

func (h *host) below(folder string) *host {
	return serve(h.t, Options{Root: filepath.Join(h.root, folder), History: true})
}

func TestAWalkSeesTheFilesThatGitSees(t *testing.T) {
	h := repository(t)
	h.commit("First", files{".gitignore": "build/\n*.log\n", "app/build/release.sh": "needle", "app/main.py": "needle"})
	must(t, os.Mkdir(filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "git"), 0o755))
	must(t, os.WriteFile(filepath.Join(os.Getenv("XDG_CONFIG_HOME"), "git", "ignore"), []byte("*.orig\n"), 0o644))
	h.write(files{
		".git/info/exclude": "scratch/\n", "app/scratch/deep/try.py": "needle", "app/main.orig": "needle", "app/build/out.js": "needle",
		"app/new/fresh.py": "needle", "app/new/run.log": "needle",
		"app/lib/build/gen.py": "needle", "app/lib/.gitignore": "*.tmp\n", "app/lib/a.tmp": "needle",
	})
	h.git("init", "app/lib")
	for _, r := range []reply{h.list(), h.search("needle"), h.below("app").search("needle"), h.call("list_files", args{"path": "app"})} {
		r.shows("build/release.sh", "main.py", "new/fresh.py", "lib/build/gen.py").lacks("scratch", ".orig", "out.js", "run.log", "a.tmp")
	}
	for _, folder := range []string{"app/scratch", "app/scratch/deep"} {
		h.call("search_code", args{"query": "needle", "path": folder}).shows("app/scratch/deep/try.py")
		h.below(folder).search("needle").shows("try.py")
	}
	t.Setenv("PATH", "")
	h.search("needle").shows("main.py").lacks("run.log", "out.js")
	h.history(args{}).fails("not installed")
}

func TestNoProgramThatTheRepositoryNamesIsRun(t *testing.T) {
	h := repository(t)
	h.commit("First", files{".gitattributes": "* diff=own filter=own merge=own\n", "a.txt": "needle = 1\n"})
	h.commit("Second", files{"a.txt": "needle = 2\n"})
	// A signature makes git log want to check it.
	signed := strings.Replace(h.git("cat-file", "commit", "HEAD"), "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n", 1)
	h.write(files{".git/signed": signed + "\n"})
	h.git("update-ref", "HEAD", h.git("hash-object", "-w", "-t", "commit", ".git/signed"))
	program, mark := filepath.Join(h.root, ".git", "program"), filepath.Join(h.root, ".git", "ran")
	must(t, os.WriteFile(program, []byte("#!/bin/sh\necho \"$@\" >>'"+mark+"'\n"), 0o755))
	for key := range strings.FieldsSeq("core.pager pager.log core.fsmonitor diff.external diff.own.command diff.own.textconv " +
		"filter.own.clean filter.own.smudge merge.own.driver gpg.program") {
		h.git("config", key, program)
	}
	for key, value := range map[string]string{
		"log.showSignature": "true", "log.follow": "true", "log.showRoot": "false", "color.ui": "always", "diff.noprefix": "true",
		"diff.renames": "copies", "format.pretty": "oneline", "i18n.logOutputEncoding": "UTF-16",
	} {
		h.git("config", key, value)
	}
	h.write(files{"a.txt": "needle = 3\n"})
	h.search("needle").shows("needle = 3")
	h.history(args{}).shows("Second", "First")
	h.history(args{"path": "a.txt"}).shows("Second", "First")
	h.history(args{"path": "a.txt", "start_line": 1}).shows("- needle = 1", "+ needle = 2", "First")
	h.history(args{"revision": "HEAD"}).shows("- needle = 1")
	if ran, err := os.ReadFile(mark); err == nil {
		t.Fatalf("the program ran: %s", ran)
	}
	h.git("log", "-p", "-1")
	_, err := os.Stat(mark)
	must(t, err) // plain git does run it
}

func TestAPartialCloneFetchesNothing(t *testing.T) {
	origin := repository(t)
	origin.commit("First", files{"a.txt": "old\n"})
	origin.commit("Second", files{"a.txt": "new\n"})
	origin.git("config", "uploadpack.allowFilter", "true")
	origin.git("clone", "--filter=blob:none", "file://"+origin.root, "clone")
	origin.below("clone").history(args{"revision": "HEAD"}).fails("partial")
}
