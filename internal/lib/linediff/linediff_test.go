package linediff

import (
	"fmt"
	"strings"
	"testing"
)

func TestRowsHaveTheirNumbersInBothTexts(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"a b", "a b", ""},
		{"", "a", "+a 1 1|"},
		{"a", "", "-a 1 1|"},
		{"a b c d e f", "a b c d X Y f", " b 2 2| c 3 3| d 4 4|-e 5 5|+X 6 5|+Y 6 6| f 6 7|"},
		{"@@ ---", "+++ @@", "++++ 1 1| @@ 1 2|---- 2 3|"},
	} {
		var got strings.Builder
		for _, row := range Compare(strings.Fields(c.before), strings.Fields(c.after)) {
			fmt.Fprintf(&got, "%c%s %d %d|", row.Sign, row.Text, row.Old, row.New)
		}
		if got.String() != c.want {
			t.Errorf("%q to %q: got %q, want %q", c.before, c.after, &got, c.want)
		}
	}
}

func TestLinesAreFoundInTheOldText(t *testing.T) {
	const before = "a b c d e"
	for _, c := range []struct {
		after       string
		first, last int
		want        string
	}{
		{before, 2, 3, "b c"},
		{"X Y a b c d e", 4, 4, "b"},
		{"X Y a b c d e", 1, 2, ""},
		{"X Y a b c d e", 2, 3, "a"},
		{"a d e", 3, 3, "e"},
		{"a d e", 2, 2, "d"},
		{"a d e", 1, 2, "a b c d"},
		{"a X Y Z d e", 3, 3, "b c"},
		{"a X Y Z d e", 5, 6, "d e"},
	} {
		first, last := Before(Compare(strings.Fields(before), strings.Fields(c.after)), c.first, c.last)
		if got := strings.Join(strings.Fields(before)[first-1:last], " "); got != c.want {
			t.Errorf("%d-%d of %q: got %q, want %q", c.first, c.last, c.after, got, c.want)
		}
	}
}
