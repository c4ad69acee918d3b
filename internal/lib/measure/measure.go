// Package measure counts, and writes Prometheus's text format. That project's client adds a millisecond to the start of every command.
package measure

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
)

// ContentType is that of what is written.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// Counter has a sum for each combination of its labels' values, which must be few, and printable ASCII.
type Counter struct {
	Name, Help string
	// Labels are in alphabetical order.
	Labels []string

	mu   sync.Mutex
	sums map[string]int
}

// Add takes a value for each label. It ignores a negative amount.
func (c *Counter) Add(amount int, values ...string) {
	pairs := make([]string, len(values))
	for i, value := range values {
		pairs[i] = fmt.Sprintf("%s=%q", c.Labels[i], value)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sums == nil {
		c.sums = map[string]int{}
	}
	c.sums[strings.Join(pairs, ",")] += max(amount, 0)
}

// Print writes the counter.
func (c *Counter) Print(w io.Writer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	printHead(w, c.Name, c.Help, "counter")
	for _, labels := range slices.Sorted(maps.Keys(c.sums)) {
		fmt.Fprintf(w, "%s{%s} %d\n", c.Name, labels, c.sums[labels])
	}
}

// Histogram counts observations up to each of its bounds, which rise.
type Histogram struct {
	Name, Help string
	Bounds     []float64

	mu    sync.Mutex
	upTo  map[float64]int
	count int
	sum   float64
}

// Observe adds a value.
func (h *Histogram) Observe(value float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.upTo == nil {
		h.upTo = map[float64]int{}
	}
	for _, bound := range h.Bounds {
		if value <= bound {
			h.upTo[bound]++
		}
	}
	h.count, h.sum = h.count+1, h.sum+value
}

// Print writes the histogram.
func (h *Histogram) Print(w io.Writer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	printHead(w, h.Name, h.Help, "histogram")
	for _, bound := range h.Bounds {
		fmt.Fprintf(w, "%s_bucket{le=\"%g\"} %d\n", h.Name, bound, h.upTo[bound])
	}
	fmt.Fprintf(w, "%s_bucket{le=\"+Inf\"} %d\n%[1]s_sum %[3]g\n%[1]s_count %[2]d\n", h.Name, h.count, h.sum)
}

// PrintGauge writes a value that may rise and fall.
func PrintGauge(w io.Writer, name, help string, value int) {
	printHead(w, name, help, "gauge")
	fmt.Fprintln(w, name, value)
}

func printHead(w io.Writer, name, help, kind string) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}
