package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// imports returns the direct imports of each package of ours that the binary links.
func imports(t *testing.T) map[string][]string {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	graph := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), "spoor/internal/", "./")) {
		if fields := strings.Fields(line); strings.HasPrefix(fields[0], "./") {
			graph[fields[0]] = fields[1:]
		}
	}
	return graph
}

func TestPackagesKeepToTheirSideOfTheDoor(t *testing.T) {
	graph := imports(t)
	if graph["./door"] == nil || graph["./evidence"] == nil {
		t.Fatalf("the graph is incomplete: %v", graph)
	}
	onlyFor := map[string][]string{
		"./door/internal/upstream": {"./door"},
		"./devbench":               {"./door", "./cli"},
		"./child":                  {"./door/internal/upstream", "./claudecli"},
		"./cli":                    {},
		"testing":                  {},
	}
	for name, direct := range graph {
		pure := name == "./policy" || strings.HasPrefix(name, "./evidence")
		for _, imported := range direct {
			if allowed, guarded := onlyFor[imported]; guarded && !slices.Contains(allowed, name) {
				t.Errorf("%s imports %s, which is only for %v", name, imported, allowed)
			}
			if top, _, _ := strings.Cut(imported, "/"); pure && imported != "net/url" && slices.Contains([]string{"os", "net", "time", "syscall", "database"}, top) {
				t.Errorf("%s has to be pure, but imports %s", name, imported)
			}
		}
	}
}
