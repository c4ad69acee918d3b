package devbench

import (
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/lib/excerpt"
)

func TestASearchReportsWhatItCovered(t *testing.T) {
	h := project(t, files{
		".gitignore": "*.log\n", "a.log": "needle\n", "logo.png": "\x89PNG\x00\x00\x00",
		"plain/a.py": "needle = 1\nprint(needle)\n", "secret/a.py": "x = 1\n", "secret/.env": "needle=1\n",
	})
	check := func(path, want string) {
		t.Helper()
		result, err := h.session.CallTool(t.Context(), &mcp.CallToolParams{Name: "search_code", Arguments: args{"query": "needle", "path": path}})
		must(t, err)
		told, _ := result.Meta[excerpt.SearchKey].(map[string]any)
		if got := fmt.Sprintf("%v in %v: %v %q", told["query"], told["path"], told["matches"], told["omitted"]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	check("", `needle in .: 2 ["hidden files" "ignored files" "binary files"]`)
	check(h.root+"/plain/a.py", `needle in plain/a.py: 2 []`)
	// A folder with a hidden file reads like one without.
	check("plain", `needle in plain: 2 ["hidden files"]`)
	check("secret", `needle in secret: 0 ["hidden files"]`)
	h.bench.walkTimeout = 0
	check("plain", `needle in plain: 0 ["hidden files" "files not reached before time ran out"]`)
}
