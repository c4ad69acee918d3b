package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"spoor/internal/evidence"
)

// history returns earlier turns' reads of 200 lines each, then this turn's read of the sample's settings.
func history(files int) []evidence.Observation {
	var shown []evidence.Observation
	for f := range files {
		var content strings.Builder
		for i := range 200 {
			fmt.Fprintf(&content, "    value_%d = compute(items[%d], retries=%d)\n", i, i, f)
		}
		o := read("c1", fmt.Sprintf("lib/part%d.py", f), strings.TrimSpace(content.String()))
		o.Text = ""
		shown = append(shown, o)
	}
	return append(shown, read("c2", limitsPath, shop[limitsPath]))
}

func BenchmarkCheck(b *testing.B) {
	for _, s := range []sample{
		{"span", "The limit is set at ´app/shop/limits.py:6´: ´CART_SIZE = 25´."},
		{"fence", "See ´app/shop/limits.py´, lines 18-19:\n´´´\nif len(items) >= self.size:\n    raise ValueError(\"cart is full\")\n´´´"},
		{"invented", "The limit is set at ´app/shop/limits.py:6´: ´BASKET_LIMIT = 30´."},
	} {
		for _, files := range []int{0, 15} {
			in := evidence.Input{Answer: ticks(s.answer), Observations: history(files)}
			b.Run(fmt.Sprintf("%s/earlier=%d", s.name, files*200), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					evidence.Check(in)
				}
			})
		}
	}
}

// repeatedUnits would each make a careless parser quadratic.
var repeatedUnits = []string{
	"´", "´a´ ", "´ ´´ ", "[", "[a](", "](", "(", "a/", "a.", "a.b ", "1,", "1 ", "line ", "line 1, ", "第", "第1、", "一", "_a ", "*", "\"a", "|",
	"- a\n", "- Line: 1\n\n", "´´´\n", "´´´\na\n´´´\n", "a. ", "a.py ", "limits.py:6 ", "´a´ is ", ":", "-", ".", "a\n", "\\", "文/", "<", "> ",
	"a´´´b\n", "It is \"a\". ", "a://", "a-- ", "+", "..-", "L1,", "1/", "1 and ",
}

// BenchmarkRepeatedText shows that time is linear: both sizes should have about the same MB/s.
func BenchmarkRepeatedText(b *testing.B) {
	shown := wholeShop()
	for _, unit := range repeatedUnits {
		unit = ticks(unit)
		for _, size := range []int{evidence.MaxAnswerBytes / 8, evidence.MaxAnswerBytes} {
			in := evidence.Input{Answer: strings.Repeat(unit, size/len(unit)), Observations: shown}
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					evidence.Check(in)
				}
			})
		}
	}
}
