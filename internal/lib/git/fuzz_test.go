package git

import (
	"strings"
	"testing"
)

// A commit's author writes its message, its paths and its lines, so none of those may change how the rest is read.
func FuzzLog(f *testing.F) {
	f.Add("Fix it", "a.go", "+++ b/other")
	f.Add(":100644 100644 a b R", ":1 2 3 4 D", "@@ -1 +9,9 @@")
	f.Fuzz(func(t *testing.T, message, path, line string) {
		parseCommits(message + path + line)
		parsePlaces(message + path + line)
		if strings.Contains(message+path, "\x00") || strings.Contains(line, "\n") {
			return // git does not print those
		}
		commit := "hash\x002026-01-01\x00Author\x00" + message + "\x00\n:100644 100644 old new R90\x00before\x00" + path + "\x00"
		commits := parseCommits(commit + commit)
		if len(commits) != 2 || len(commits[1].Changes) != 1 || commits[1].Changes[0].New != (File{path, "100644", "new"}) {
			t.Errorf("got %+v", commits)
		}
		places := parsePlaces("\x00hash\n\n--- a/file\n+++ b/file\n@@ -3,1 +4,2 @@\n+" + line + "\n " + line + "\n")
		if len(places) != 1 || places[0] != (Place{"hash", "file", 4, 5}) {
			t.Errorf("got %+v", places)
		}
	})
}
