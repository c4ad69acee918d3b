package check_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"spoor/internal/cli/check"
	"spoor/internal/lib/textfile"
)

func FuzzFixChangesOnlyDigits(f *testing.F) {
	f.Add("[a.py:2](a.py#L2) `limit = 30`\n```python title=a.py\n2: def load():\n3:     limit = 30\n```\na.py 第 2 行：`limit = 30`")
	bench, _ := newProject(f, map[string]string{"a.py": source})
	project, name := &check.Project{Files: bench}, filepath.Join(f.TempDir(), "doc.md")
	undigit := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "") }
	f.Fuzz(func(t *testing.T, text string) {
		must(t, os.WriteFile(name, []byte(text), 0o600))
		if document, err := check.Open(name, textfile.Encoding{}); err == nil {
			_, _ = project.Fix(t.Context(), document) // a refusal must leave the file alone too
		}
		if saved, _ := os.ReadFile(name); utf8.ValidString(text) && undigit(string(saved)) != undigit(text) {
			t.Errorf("%q became %q", text, saved)
		}
	})
}
