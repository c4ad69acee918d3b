package evidence_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"spoor/internal/evidence"
)

func FuzzCheck(f *testing.F) {
	for _, s := range slices.Concat(samples(f, "honest.txt"), samples(f, "false.txt")) {
		f.Add(s.answer)
	}
	for _, unit := range repeatedUnits {
		f.Add(strings.Repeat(unit, 5))
	}
	shown := wholeShop()
	f.Fuzz(func(t *testing.T, answer string) {
		r := check(answer, shown...)
		if again := check(answer, shown...); !reflect.DeepEqual(r, again) {
			t.Fatalf("two reports: %+v and %+v", r, again)
		}
		if r.Verdict != evidence.Verified {
			return
		}
		if len(r.Citations) == 0 || len(r.Problems) > 0 {
			t.Fatalf("verified: %+v", r)
		}
		for _, c := range r.Citations {
			lines := strings.Split(shop[c.Path], "\n")
			if !c.OK || c.Start < 1 || c.End > len(lines) || c.Text != strings.Join(lines[c.Start-1:c.End], "\n") {
				t.Fatalf("verified with %+v", c)
			}
		}
	})
}
