package devbench

import (
	"fmt"
	"slices"
	"strings"

	"spoor/internal/devbench/codesearch"
	"spoor/internal/lib/excerpt"
)

// A hit is begun only while the result is shorter than searchBytes.
const (
	searchBytes     = 3_000
	searchLineBytes = 240
)

// writeSearchResult gives `path:12: text` rows, best hit first. describe is asked once for each file shown.
func writeSearchResult(out *excerpt.Builder, result codesearch.Result, describe func(path string) scanned) {
	rows := searchRows{out: out, describe: describe, files: map[string]scanned{}, written: map[rowKey]bool{}}
	out.Echo = result.Echo
	if result.Note != "" {
		fmt.Fprintln(out, strings.ToValidUTF8(result.Note, "\uFFFD"))
	} else if len(result.Hits) == 0 {
		fmt.Fprintln(out, "No matches.")
	}
	shown := 0
	for _, hit := range result.Hits {
		if out.Len() >= searchBytes {
			break
		}
		for _, line := range slices.Concat([]codesearch.Line{hit.Line}, hit.After) {
			rows.write(hit, line)
		}
		shown++
	}
	for _, file := range out.Files() {
		if note := rows.files[file.Path].encoding.Note(); note != "" {
			fmt.Fprintf(out, "Note on %s: %s.\n", file.Path, note)
		}
	}
	if shown > 0 && shown < result.Total {
		fmt.Fprintf(out, "These are the best %d of %d matches. For others, give a longer query or a path.\n", shown, result.Total)
	}
}

type rowKey struct {
	path   string
	number int
}

// searchRows writes each line once, though it may be both a hit and the context of another.
type searchRows struct {
	out      *excerpt.Builder
	describe func(path string) scanned
	files    map[string]scanned
	written  map[rowKey]bool
}

func (r searchRows) write(hit codesearch.Hit, line codesearch.Line) {
	key := rowKey{hit.Path, line.Number}
	if r.written[key] {
		return
	}
	r.written[key] = true
	if _, known := r.files[hit.Path]; !known {
		r.files[hit.Path] = r.describe(hit.Path)
	}
	focus := 0
	if line.Number == hit.Number {
		focus = hit.Column
	}
	fmt.Fprintf(r.out, "%s:%d: ", hit.Path, line.Number)
	clipLine(strings.TrimRight(line.Text, "\r"), focus, searchLineBytes).write(r.out, hit.Path, r.files[hit.Path].version, line.Number)
}
