package devbench

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"spoor/internal/devbench/codesearch"
	"spoor/internal/lib/redact"
	"spoor/internal/lib/textfile"
)

// confirm reads a file with hits once more, for its version and encoding: to hash every file
// of a project would take longer than the search. The version is given only if the bytes that
// were hashed still have the lines of the hits. It redacts those in place.
func (b *openBench) confirm(ctx context.Context, path string, hits []codesearch.Hit) scanned {
	pending := rowsOf(path, hits)
	file, err := b.scanPath(ctx, path, func(block textfile.Block, _ int64) bool {
		last, clean := block.LastLine(), sync.OnceValue(func() textfile.Block { return masked(block) })
		pending = slices.DeleteFunc(pending, func(row *codesearch.Row) bool {
			if row.Number < block.FirstLine || row.Number > last || !holdsIn(block, *row) {
				return false
			}
			if shown, line := lineOf(clean(), row.Number), lineOf(block, row.Number); !bytes.Equal(shown, line) {
				before := line[:min(len(line), max(0, bytes.Index(line, []byte(row.Text)))+row.Column)]
				row.Text, row.Column = string(shown), len(redact.Known.Text(string(before)))
			}
			return true
		})
		return len(pending) > 0
	})
	if err != nil || len(pending) > 0 {
		file.version = ""
	}
	return file
}

func rowsOf(path string, hits []codesearch.Hit) (rows []*codesearch.Row) {
	for _, hit := range hits {
		for i := 0; hit.Path == path && i < len(hit.Rows); i++ {
			rows = append(rows, &hit.Rows[i])
		}
	}
	return rows
}

func holdsIn(block textfile.Block, row codesearch.Row) bool {
	text, line := bytes.TrimRight([]byte(row.Text), "\r"), lineOf(block, row.Number)
	return bytes.Equal(line, text) || row.Clipped && bytes.Contains(line, text)
}

func lineOf(block textfile.Block, wanted int) []byte {
	for number, line := range block.Lines() {
		if number == wanted {
			return line
		}
	}
	return nil
}
