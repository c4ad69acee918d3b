package check

import (
	"fmt"
	"io"
	"strings"

	"spoor/internal/cli/terminal"
)

// Report is what a check of some documents found.
type Report struct {
	// OK is set when every document was checked and every citation holds.
	OK        bool       `json:"ok"`
	Citations []Citation `json:"citations"`
	// Errors are about the documents that could not be checked.
	Errors []string `json:"errors,omitempty"`
}

// NewReport returns the report on no document.
func NewReport() *Report { return &Report{OK: true, Citations: []Citation{}} }

// Add takes the outcome of one document.
func (r *Report) Add(citations []Citation, err error) {
	if err != nil {
		r.OK, r.Errors = false, append(r.Errors, err.Error())
	}
	for _, c := range citations {
		r.OK, r.Citations = r.OK && c.Status == Holds, append(r.Citations, c)
	}
}

// Print writes a row for each citation that fails or was renumbered, and then the totals.
func (r *Report) Print(w io.Writer) {
	var out strings.Builder
	counts, unquoted, fixed := map[Status]int{}, 0, 0
	for _, c := range r.Citations {
		counts[c.Status]++
		label := c.Status
		switch {
		case c.Was != nil:
			label = "fixed"
			fixed++
		case c.Status == Holds && !c.Quoted:
			unquoted++
		}
		if label != Holds {
			fmt.Fprintln(&out, terminal.Line(fmt.Sprintf("%s:%d: %s: %s", c.Document, c.Line, label, c.Message), 0))
		}
	}
	var totals []string
	count := func(n int, what string) {
		if n > 0 {
			totals = append(totals, fmt.Sprint(n, " ", what))
		}
	}
	count(counts[Holds]-unquoted-fixed, "holding")
	count(unquoted, "holding with no quote")
	count(fixed, "fixed")
	for _, status := range []Status{Moved, Changed, Missing} {
		count(counts[status], string(status))
	}
	if totals != nil {
		fmt.Fprintf(&out, "%s (%s)\n", terminal.Count(len(r.Citations), "citation"), strings.Join(totals, ", "))
	} else if r.OK {
		fmt.Fprintln(&out, "no citation was found, so nothing was checked")
	}
	fmt.Fprint(w, out.String())
}
