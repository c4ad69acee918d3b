package devbench

import (
	"bytes"
	"context"
	"slices"

	"spoor/internal/devbench/codesearch"
	"spoor/internal/lib/textfile"
)

// confirm reads a file with hits once more, for its version and encoding: to hash every file
// of a project would take longer than the search. The version is given only if the bytes that
// were hashed still have the lines of the hits.
func (b *Bench) confirm(ctx context.Context, path string, hits []codesearch.Hit) scanned {
	pending := rowsOf(path, hits)
	file, err := b.scanPath(ctx, path, func(block textfile.Block, _ int64) bool {
		last := block.LastLine()
		pending = slices.DeleteFunc(pending, func(row codesearch.Row) bool {
			return row.Number >= block.FirstLine && row.Number <= last && holdsIn(block, row)
		})
		return len(pending) > 0
	})
	if err != nil || len(pending) > 0 {
		file.version = ""
	}
	return file
}

func rowsOf(path string, hits []codesearch.Hit) (rows []codesearch.Row) {
	for _, hit := range hits {
		if hit.Path == path {
			rows = append(rows, hit.Rows...)
		}
	}
	return rows
}

func holdsIn(block textfile.Block, row codesearch.Row) bool {
	text := bytes.TrimRight([]byte(row.Text), "\r")
	for number, line := range block.Lines() {
		if number == row.Number {
			return bytes.Equal(line, text) || row.Clipped && bytes.Contains(line, text)
		}
	}
	return false
}
