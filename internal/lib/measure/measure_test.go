package measure

import (
	"strings"
	"testing"
)

func TestTheTextFormat(t *testing.T) {
	var out strings.Builder
	c, h := Counter{Name: "c", Help: "C.", Labels: []string{"a", "b"}}, Histogram{Name: "h", Help: "H.", Bounds: []float64{0.5, 2}}
	for _, amount := range []int{2, -9, 1} {
		c.Add(amount, `"x"`, "y")
	}
	h.Observe(2)
	h.Observe(2.5)
	c.Print(&out)
	h.Print(&out)
	const want = `# HELP c C.
# TYPE c counter
c{a="\"x\"",b="y"} 3
# HELP h H.
# TYPE h histogram
h_bucket{le="0.5"} 0
h_bucket{le="2"} 1
h_bucket{le="+Inf"} 2
h_sum 4.5
h_count 2
`
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}
