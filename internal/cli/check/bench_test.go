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

// compareSizes runs the small size ten times, so that other work on the machine slows both sizes alike.
func compareSizes(b *testing.B, files check.Files, document func(count int) string, moved bool) {
	run := func(count int) time.Duration {
		text, start := document(count), time.Now()
		citations := checked(b, &check.Project{Files: files}, text)
		if len(citations) != count || (citations[count/2].Status == check.Moved) != moved {
			b.Fatalf("%d citations of %d", len(citations), count)
		}
		return time.Since(start)
	}
	var small, large time.Duration
	for b.Loop() {
		large += run(10_000)
		for range 10 {
			small += run(1000) / 10
		}
	}
	ratio := float64(large) / float64(small)
	b.ReportMetric(ratio, "times")
	b.ReportMetric(large.Seconds()/float64(b.N), "s/10000")
	if ratio > 12 {
		b.Errorf("%.1f times as long: %v and %v", ratio, small, large)
	}
}
