package devbench

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"spoor/internal/lib/excerpt"
)

// FuzzTools gives the readers of queries, outlines and declarations any text. Each line that is shown is the file's own.
func FuzzTools(f *testing.F) {
	f.Add("class A:\n    \"\"\"Doc.\"\"\"\n    def load(self, limit=30):\n        return limit\n", "Where is the limit of load?", uint8(0))
	f.Add("package a\n\n/* b */\nfunc (s *S) Run() {\n\tx := `{`\n}\n", `func \w+\(`, uint8(1))
	root := f.TempDir()
	bench, err := New(Options{Root: root})
	must(f, err)
	opened, err := bench.open()
	must(f, err)
	defer opened.close()
	f.Fuzz(func(t *testing.T, text, query string, kind uint8) {
		name := "a." + []string{"py", "go", "ts", "rs", "md", "yaml", "c", "rb"}[kind%8]
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
		defer os.Remove(filepath.Join(root, name))
		arguments, _ := json.Marshal(args{"path": name, "query": query, "symbol": query, "regex": kind > 200})
		plain := utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\r\ufeff")
		for _, run := range []tool{(*openBench).searchCode, (*openBench).readFile, (*openBench).listFiles} {
			var out excerpt.Builder
			_ = run(opened, t.Context(), arguments, &out) // a refusal shows no lines
			for _, file := range out.Files() {
				for _, line := range file.Lines {
					shown, _ := line.In(out.String())
					if plain && !strings.Contains(shown, "[redacted]") && !strings.Contains(strings.Split(text, "\n")[line.Number-1], shown) {
						t.Errorf("line %d was shown as %q", line.Number, shown)
					}
				}
			}
		}
	})
}
