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
	pending := shownLinesOf(path, hits)
	file, err := b.scanPath(ctx, path, func(block textfile.Block, _ int64) bool {
		last := block.LastLine()
		pending = slices.DeleteFunc(pending, func(c shownLine) bool {
			return c.Number >= block.FirstLine && c.Number <= last && c.holdsIn(block)
		})
		return len(pending) > 0
	})
	if err != nil || len(pending) > 0 {
		file.version = ""
	}
	return file
}

// shownLine is a line that a search is about to show, or a part of one.
type shownLine struct {
	codesearch.Line
	partial bool
}

func shownLinesOf(path string, hits []codesearch.Hit) []shownLine {
	var claims []shownLine
	for _, hit := range hits {
		if hit.Path == path {
			claims = append(claims, shownLine{hit.Line, hit.Clipped})
			for _, line := range hit.After {
				claims = append(claims, shownLine{Line: line})
			}
		}
	}
	return claims
}

func (c shownLine) holdsIn(block textfile.Block) bool {
	text := bytes.TrimRight([]byte(c.Text), "\r")
	for number, line := range block.Lines() {
		if number == c.Number {
			return bytes.Equal(line, text) || c.partial && bytes.Contains(line, text)
		}
	}
	return false
}
