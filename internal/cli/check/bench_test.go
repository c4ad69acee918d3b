package check_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"spoor/internal/cli/check"
)

// BenchmarkTenTimesTheCitations checks 1,000 and 10,000 different lines of one project, and fails if the second
// takes over twelve times as long.
func BenchmarkTenTimesTheCitations(b *testing.B) {
	const lines = 10_000
	code := func(i int) string { return fmt.Sprintf("setting_%d = %d", i, i) }
	for _, files := range []int{1, 500} {
		content := map[string]string{}
		for i := range lines {
			content[fmt.Sprintf("src/f%d.py", i%files)] += code(i) + "\n"
		}
		bench, _ := newProject(b, content)
		for _, form := range [][2]string{{"items", "- %s %s\n"}, {"rows", "| %s | %s |\n"}, {"paragraphs", "It is set at %s, as %s says.\n\n"}} {
			for _, kind := range []string{"holding", "moved", "unquoted"} {
				b.Run(fmt.Sprintf("files=%d/%s/%s", files, form[0], kind), func(b *testing.B) {
					document := func(count int) string {
						var text strings.Builder
						for i := 0; i < lines; i += lines / count {
							line, quote := i/files+1, "`"+code(i)+"`"
							switch kind {
							case "moved":
								line = line%(lines/files) + 1
							case "unquoted":
								quote = "the file"
							}
							fmt.Fprintf(&text, form[1], fmt.Sprintf("src/f%d.py:%d", i%files, line), quote)
						}
						return text.String()
					}
					compareSizes(b, bench, document, kind == "moved")
				})
			}
		}
	}
}

// compareSizes takes the fastest run of each size, since other work on the machine only ever adds time.
func compareSizes(b *testing.B, files check.Files, document func(count int) string, moved bool) {
	fastest := map[int]time.Duration{1000: time.Hour, 10_000: time.Hour}
	for b.Loop() {
		for count := range fastest {
			text, start := document(count), time.Now()
			citations := checked(b, &check.Project{Files: files}, text)
			fastest[count] = min(fastest[count], time.Since(start))
			if len(citations) != count || (citations[count/2].Status == check.Moved) != moved {
				b.Fatalf("%d citations of %d, such as %+v", len(citations), count, citations[0])
			}
		}
	}
	ratio := float64(fastest[10_000]) / float64(fastest[1000])
	b.ReportMetric(ratio, "times")
	b.ReportMetric(fastest[10_000].Seconds(), "s/10000")
	if ratio > 12 {
		b.Errorf("%.1f times as long: %v", ratio, fastest)
	}
}
