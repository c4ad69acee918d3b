package devbench

import (
	"fmt"
	"strings"

	"spoor/internal/devbench/codesearch"
	"spoor/internal/lib/excerpt"
)

// A hit is begun only while the result is shorter than searchBytes.
const (
	searchBytes     = 3_600
	searchLineBytes = 240
)

// writeSearchResult gives `path:12: text` rows, best hit first, with a blank line between passages.
// describe is asked once for each file shown.
func writeSearchResult(out *excerpt.Builder, result codesearch.Result, offset int, describe func(path string) scanned) {
	out.Echo = result.Echo
	if result.Note != "" {
		fmt.Fprintln(out, strings.ToValidUTF8(result.Note, "\uFFFD"))
	} else if result.Listed == 0 {
		fmt.Fprintln(out, "No matches.")
	}
	files, next := map[string]scanned{}, offset
	for i, hit := range result.Hits {
		if out.Len() >= searchBytes {
			break
		}
		if _, known := files[hit.Path]; !known {
			files[hit.Path] = describe(hit.Path)
		}
		if result.Passages && i > 0 {
			out.WriteByte('\n')
		}
		if hit.Heading != "" {
			fmt.Fprintln(out, hit.Heading)
		}
		for _, row := range hit.Rows {
			writeRow(out, hit.Path, files[hit.Path].version, row)
		}
		next++
	}
	for _, file := range out.Files() {
		if note := files[file.Path].encoding.Note(); note != "" {
			fmt.Fprintf(out, "Note on %s: %s.\n", file.Path, note)
		}
	}
	switch {
	case result.Listed > 0 && offset >= result.Listed:
		fmt.Fprintf(out, "There are no more: the list ends at %d.\n", result.Listed)
	case result.ByWords || result.Listed == 0:
	case next < result.Listed:
		fmt.Fprintf(out, "Matching lines: %d. For the next ones, give offset=%d.\n", result.Matches, next)
	default:
		fmt.Fprintf(out, "Matching lines: %d.\n", result.Matches)
	}
}

func writeRow(out *excerpt.Builder, path, version string, row codesearch.Row) {
	fmt.Fprintf(out, "%s:%d: ", path, row.Number)
	clipLine(strings.TrimRight(row.Text, "\r"), row.Column, searchLineBytes).write(out, path, version, row.Number)
}
