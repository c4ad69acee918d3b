package evidence_test

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"spoor/internal/evidence"
)

// forms are ways to say that a path and line set a key to a value.
var forms = []string{
	"PATH:LINE has ´KEY = VALUE´.",
	"´KEY´ is ´VALUE´ (´PATH:LINE´).",
	"Line LINE of **PATH** sets ´KEY´ to ´VALUE´.",
	"´KEY´ is in [the file](PATH#LLINE). Its value is ´VALUE´.",
	"PATH:LINE defines ´KEY´, with the value ´VALUE´.",
	"In ´PATH´ on line LINE:\n\n´´´python\nKEY = VALUE\n´´´",
	"´´´\n# PATH:LINE\nKEY = VALUE\n´´´",
	"- File: PATH\n- Line: LINE\n- Code: ´KEY = VALUE´",
	"| File | Line | Name | Value |\n|---|---|---|---|\n| PATH | LINE | ´KEY´ | ´VALUE´ |",
	"´PATH´ 第 LINE 行：´KEY = VALUE´。",
	"´KEY´ 定義於PATH（第LINE行），值為 ´VALUE´。",
	"В строке LINE файла PATH задано ´KEY = VALUE´.",
	"PATH, строка LINE: ´KEY´ равен ´VALUE´.",
	"PATH:LINE ´KEY = VALUE´ decides it. Run ´make check´ after a change.",
	"´´´python\nKEY = VALUE\n´´´\n(PATH:LINE)",
	"Change PATH:LINE:\n´´´diff\n-KEY = VALUE\n+KEY = 77\n´´´",
	"It is STATED: PATH:LINE ´KEY = VALUE´.",
	"| Value | Where |\n|---|---|\n| STATED | PATH:LINE ´KEY = VALUE´ |",
	"目前是 STATED：PATH:LINE ´KEY = VALUE´。",
	"Сейчас это STATED (PATH:LINE ´KEY = VALUE´).",
}

type statement struct {
	form, path, key, value string
	// stated is the value in plain words.
	stated string
	line   int
}

func render(statements []statement, between string) string {
	var parts []string
	for _, s := range statements {
		parts = append(parts, strings.NewReplacer("PATH", s.path, "LINE", strconv.Itoa(s.line), "KEY", s.key, "VALUE", s.value, "STATED", s.stated).Replace(s.form))
	}
	return strings.Join(parts, between)
}

var (
	settingFiles = []string{"etc/a.py", "etc/b.py", "lib/a.py"}
	// Some values are parts of others, and all may stand on other lines.
	settingValues = []string{"4", "45", "4.5", "True", "False", "fast", "faster", `"v1:8b"`, `"v1:4b"`}
)

// drawSettings returns files of distinct settings, and a true statement about each setting.
func drawSettings(t *rapid.T) (shown []evidence.Observation, truths []statement) {
	for f, path := range settingFiles {
		var lines []string
		for i := range rapid.IntRange(1, 12).Draw(t, "lines") {
			s := statement{path: path, line: i + 1, key: fmt.Sprintf("opt%d_%d", f, i), value: rapid.SampledFrom(settingValues).Draw(t, "value")}
			if s.value == "fast" || s.value == "faster" {
				lines = append(lines, fmt.Sprintf("%s = %q", s.key, s.value))
				s.value = `"` + s.value + `"`
			} else {
				lines = append(lines, s.key+" = "+s.value)
			}
			s.stated = strings.Trim(s.value, `"`)
			truths = append(truths, s)
		}
		shown = append(shown, read("c1", path, strings.Join(lines, "\n")))
	}
	return shown, truths
}

func alter(t *rapid.T, s statement) statement {
	others := map[string]string{"4": "45", "45": "4", "4.5": "5.4", "v1:8b": "v1:4b", "v1:4b": "v1:8b"}
	switch part := rapid.IntRange(0, 4).Draw(t, "part"); {
	case part == 4 && strings.Contains(s.form, "STATED") && others[s.stated] != "":
		s.stated = others[s.stated]
	case part == 3:
		s.key = rapid.SampledFrom([]string{s.key + "x", strings.ToUpper(s.key), s.key[1:]}).Draw(t, "key")
	case part == 0:
		s.line = rapid.IntRange(0, 14).Filter(func(n int) bool { return n != s.line }).Draw(t, "line")
	case part == 1:
		paths := append([]string{"a.py", "x" + s.path, "x/" + s.path, "../" + s.path, s.path + "c", strings.ToUpper(s.path)}, settingFiles...)
		s.path = rapid.SampledFrom(paths).Filter(func(p string) bool { return p != s.path }).Draw(t, "path")
	default:
		s.value = rapid.SampledFrom(append([]string{"slow", "450"}, settingValues...)).
			Filter(func(v string) bool { return v != strings.Trim(s.value, `"`) && v != s.value }).Draw(t, "other value")
	}
	return s
}

func TestAlteringAnHonestAnswerNeverLeavesItVerified(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		shown, truths := drawSettings(t)
		statements := rapid.SliceOfN(rapid.SampledFrom(truths), 1, 3).Draw(t, "statements")
		for i := range statements {
			statements[i].form = rapid.SampledFrom(forms).Draw(t, "form")
		}
		between := rapid.SampledFrom([]string{"\n\n## Next\n\n", "\n\n"}).Draw(t, "between")
		if r := check(render(statements, between), shown...); r.Verdict != evidence.Verified {
			t.Fatalf("honest answer: %v\n%s", r.Problems, render(statements, between))
		}
		i := rapid.IntRange(0, len(statements)-1).Draw(t, "altered")
		statements[i] = alter(t, statements[i])
		if check(render(statements, between), shown...).Verdict == evidence.Verified {
			t.Fatalf("false answer verified:\n%s", render(statements, between))
		}
	})
}
