package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the folders of internal/, lowest first. A folder imports only itself and folders of lower layers.
var layers = [][]string{
	{"lib"},
	{"model", "evidence"},
	{"config", "record", "devbench"},
	{"link"},
	{"door"},
	{"agent", "workspace"},
	{"turn"},
	{"scheduler"},
	{"gateway", "node"},
	{"cli"},
}

// layerOf returns the layer of a package, given by its path under internal/, and its top folder.
func layerOf(path string) (layer int, folder string) {
	folder, _, _ = strings.Cut(path, "/")
	return slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) }), folder
}

// imports returns the direct imports of each package under internal/ that the binary links. Ours start with "./".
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
	if graph["./door"] == nil || graph["./evidence"] == nil {
		t.Fatalf("the graph is incomplete: %v", graph)
	}
	return graph
}

func TestAFolderImportsOnlyLowerLayers(t *testing.T) {
	folders, err := os.ReadDir("../../internal")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		if layer, _ := layerOf(folder.Name()); layer < 0 {
			t.Errorf("internal/%s is in no layer", folder.Name())
		}
	}
	for name, direct := range imports(t) {
		layer, folder := layerOf(name[len("./"):])
		for _, imported := range direct {
			path, ours := strings.CutPrefix(imported, "./")
			if below, other := layerOf(path); ours && other != folder && below >= layer {
				t.Errorf("%s imports %s, which is not in a lower layer", name, imported)
			}
		}
	}
}

func TestOnlyTheDoorReachesToolsAndOnlyTheWiringNamesAStore(t *testing.T) {
	onlyFor := map[string][]string{
		"./door/internal/upstream": {"./door"},
		"./record/sqlite":          {"./cli"},
		"./record/postgres":        {"./cli"},
		"./devbench":               {"./door", "./cli"},
		"./lib/subprocess":         {"./door/internal/upstream", "./agent/claudecli", "./cli/setup"},
		"testing":                  {},
	}
	for name, direct := range imports(t) {
		for _, imported := range direct {
			if allowed, guarded := onlyFor[imported]; guarded && !slices.Contains(allowed, name) {
				t.Errorf("%s imports %s, which is only for %v", name, imported, allowed)
			}
		}
	}
}

func TestPolicyAndEvidenceArePure(t *testing.T) {
	for name, direct := range imports(t) {
		if name != "./config/policy" && !strings.HasPrefix(name, "./evidence") {
			continue
		}
		for _, imported := range direct {
			top, _, _ := strings.Cut(imported, "/")
			if imported != "net/url" && slices.Contains([]string{"os", "net", "time", "syscall", "database"}, top) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}
