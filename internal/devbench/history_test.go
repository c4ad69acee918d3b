package devbench

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func (h *host) history(arguments args) reply { return h.call("history", arguments) }

func numbered(name string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "%s_%d = %d\n", name, n+1, n+1)
	}
	return text.String()
}

func TestHistoryFollowsAFileAndItsLines(t *testing.T) {
	h := repository(t)
	text := numbered("limit", 20)
	first := h.commit("First", files{"old.py": text, "other.py": "x\n"})
	text = strings.Replace(text, "limit_7 = 7", "limit_7 = 70", 1)
	raised := h.commit("Raise the seventh\n\nDisks are slow.", files{"old.py": text})
	h.git("mv", "old.py", "新 名.py")
	h.commit("Rename", nil)
	text = strings.Replace(text, "limit_19 = 19", "limit_19 = 0", 1)
	h.commit("Drop a late one", files{"新 名.py": text})
	h.git("rm", "other.py")
	h.commit("Remove the other", nil)

	h.history(args{"path": "新 名.py"}).shows(raised+" 2024-03-05 Ann: Raise the seventh", "Rename", "First").lacks("other", "older")
	h.history(args{"path": "other.py"}).shows("Remove the other", "First").lacks("Rename")
	h.history(args{"path": "新 名.py", "start_line": 7}).shows("Disks are slow.", "- limit_7 = 7\n+ limit_7 = 70", first).lacks("late", "limit_8")
	h.history(args{"revision": "HEAD~2"}).shows("新 名.py (renamed from old.py)")
	h.history(args{"revision": "HEAD"}).shows("other.py (deleted)\n- x")
	h.history(args{"revision": first, "path": "other.py"}).shows("other.py (added)\n+ x").lacks("limit")
	h.history(args{"revision": raised + ".."}).shows("Rename").lacks("Raise")

	h.write(files{"新 名.py": "import os\nimport re\n" + text})
	h.history(args{"path": "新 名.py", "start_line": 9}).shows("+ limit_7 = 70").lacks("limit_9")
	h.history(args{"path": "新 名.py", "start_line": 1}).fails("not committed")

	r := h.history(args{"revision": raised})
	if heading, _ := r.files[0].Lines[0].In(r.text); len(r.files) != 1 || !r.files[0].Commit || !strings.HasPrefix(heading, raised) {
		t.Errorf("the rows are noted as %+v", r.files)
	}
}

func TestHiddenFilesStayHiddenInHistory(t *testing.T) {
	h := repository(t)
	const key = "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----\n"
	hashes := []string{h.commit("First", files{
		"a.py": "x = 1\n", ".env": "A=hunter2\n", "state/db": "hunter2\n", ".ssh/config": "hunter2 ssh\n", "deploy": key,
		"early.txt": "B=hunter2\n", "prod.env": "C=hunter2\n",
	})}
	hashes = append(hashes, h.commit("Set it to hunter2", files{".env": "A=hunter2!\n", "deploy": key + "\n"}))
	h.git("mv", "early.txt", "middle.txt")
	h.git("mv", "prod.env", "moved.txt")
	h.git("rm", "deploy", ".env")
	hashes = append(hashes, h.commit("Tidy", files{"a.py": "x = 2\n"}))
	h.git("mv", "middle.txt", "late.env")
	hashes = append(hashes, h.commit("Hide hunter2", nil))
	h.commit("Start again", files{"early.txt": "harmless\n"})

	for _, revision := range append(hashes, "") {
		for _, path := range []string{"", "a.py", ".env", "state", "deploy", "early.txt", "middle.txt", "moved.txt", "prod.env", "*", ":(glob)**"} {
			for _, line := range []int{0, 1} {
				h.history(args{"revision": revision, "path": path, "start_line": line}).lacks("hunter2", ".env (", "deploy (")
			}
		}
	}
	h.history(args{}).shows("First", "Tidy", "Start again")
	h.history(args{"revision": hashes[2]}).shows("+ x = 2").lacks("txt")
	h.history(args{"revision": "HEAD"}).shows("+ harmless")
	if hidden, absent := h.history(args{"path": "deploy"}), h.history(args{"path": "nobody"}); strings.Replace(hidden.text, "deploy", "nobody", 1) != absent.text {
		t.Errorf("a key gives %q, and no file %q", hidden.text, absent.text)
	}
}

func TestHistoryStaysInsideTheRoot(t *testing.T) {
	top := repository(t)
	top.commit("First", files{"app/a.py": "x = 1\n", "apple/b.py": "outside = 1\n", "apple/c.py": numbered("came", 9)})
	outside := top.commit("About outside", files{"apple/b.py": "outside = 2\n", "apple/c.py": numbered("came", 10)})
	top.git("mv", "apple/c.py", "app/c.py")
	top.commit("Move in", files{"app/c.py": numbered("came", 11)})
	h := top.below("app")
	h.link(files{"door": "../apple"})
	h.history(args{}).shows("First", "Move in").lacks("outside")
	h.history(args{"revision": "HEAD"}).shows("\nc.py (added)").lacks("apple")
	h.history(args{"revision": "HEAD~2"}).shows("\na.py (added)").lacks("outside", "came")
	h.history(args{"path": "c.py"}).shows("Move in").lacks("outside", "First")
	h.history(args{"path": "c.py", "start_line": 9, "end_line": 11}).shows("Move in").lacks("outside", "apple")
	for _, arguments := range []args{{"revision": outside}, {"path": "../apple"}, {"path": "door/b.py"}, {"path": ":/apple"}, {"path": ":(top)apple"}} {
		h.history(arguments).fails().lacks("About")
	}
}

func TestHistoryFindsARepositoryInsideTheRoot(t *testing.T) {
	inner := repository(t)
	inner.commit("First", files{"a.py": "x = 1\n"})
	outer := project(t, nil)
	outer.git("clone", "--depth=1", "file://"+inner.root, "inner")
	h := outer.below(".")
	h.history(args{}).fails("no git repository")
	h.history(args{"path": "inner", "revision": "HEAD"}).shows("inner/a.py (added)", "shallow")
}

func TestBadHistoryArgumentsAreExplained(t *testing.T) {
	h := repository(t)
	h.history(args{}).fails("no commit")
	h.commit("First", files{"a.py": "x = 1\n", "--all": "y\n", "logo.png": "\x89PNG\x00\x00"})
	for _, revision := range []string{"--all", "--output=made", "-p", "HEAD:a.py", ":/First", "HEAD@{1}", "HEAD^{tree}", "^HEAD", "a...b", "nothing", "HEAD..-p"} {
		h.history(args{"revision": revision}).fails("names no commit")
	}
	h.history(args{"path": "--all"}).shows("First")
	h.history(args{"path": "--all", "start_line": 1}).shows("+ y")
	h.history(args{"path": "*.py"}).fails("no commit to show")
	h.history(args{"path": "a\x00b"}).fails("refused")
	h.history(args{"start_line": 1}).fails("path of a file")
	h.history(args{"path": "a.py", "start_line": 2}).fails("ends at line 1")
	h.history(args{"path": "a.py", "start_line": 2, "end_line": 1}).fails("before start_line")
	h.history(args{"path": "logo.png", "start_line": 1}).fails("binary")
	h.history(args{"revision": "HEAD"}).shows("logo.png (added; binary")
}

func TestLongHistoryComesInPages(t *testing.T) {
	h := repository(t)
	many := files{"big.py": numbered("old", 900), "huge.txt": strings.Repeat("line\n", maxBlobSize)}
	for n := range filesPerCommit {
		many[fmt.Sprintf("many/%d.py", n)] = numbered("x", 50)
	}
	first := h.commit("First\x1b[2J\n\n"+numbered("note", 500), many)
	for n := range listedCommits {
		h.commit(fmt.Sprint("Step ", n), files{"count": fmt.Sprint(n)})
	}
	last := h.commit("Last", files{"big.py": numbered("new", 900)})

	r := h.history(args{"revision": first}).shows("huge.txt (added; over 1 MiB)", "more files", "+ old_1 = 1")
	if r.lacks("\x1b", "note_99"); len(r.text) > 2*historyBytes {
		t.Errorf("one commit took %d bytes", len(r.text))
	}
	older := regexp.MustCompile(`revision=(\S+) `).FindStringSubmatch(h.history(args{}).shows("Last", "Step 1\n").text)
	h.history(args{"revision": older[1]}).shows("Step 0", "First").lacks("Step 1", "older")

	line := "1"
	for range 20 {
		r = h.history(args{"revision": last, "path": "big.py", "start_line": line})
		next := regexp.MustCompile(`start_line=(\d+)`).FindStringSubmatch(r.text)
		if next == nil {
			break
		}
		line = next[1]
	}
	r.shows("+ new_900 = 900")
}
