package devbench

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/devbench/codesearch"
	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/textfile"
)

const (
	outlineBytes     = 6_000
	outlineLineBytes = 120
	maxNamesakes     = 20
)

// symbols reads the first maxIndexedSize bytes of a file.
func (b *openBench) symbols(ctx context.Context, e entry) ([]codesearch.Symbol, scanned, error) {
	whole := codesearch.Chunk{Path: e.shown, FirstLine: 1}
	file, err := b.scan(ctx, e, sha256.New(), func(block textfile.Block, _ int64) bool {
		// A line that is too long for one block comes in pieces that overlap, which does no harm this far from its start.
		whole.Text = append(whole.Text, masked(block).Text...)
		return len(whole.Text) < maxIndexedSize
	})
	if err != nil {
		return nil, file, unreadable(e.shown, err)
	}
	return codesearch.Symbols(whole), file, nil
}

// symbolPage returns the page of the first symbol with a name, and a note on any others.
func (b *openBench) symbolPage(ctx context.Context, e entry, name string) (*page, string, error) {
	symbols, _, err := b.symbols(ctx, e)
	if err != nil {
		return nil, "", err
	}
	found := codesearch.Named(symbols, name)
	if len(found) == 0 {
		return nil, "", fmt.Errorf("no declaration of %.100q was recognised in %s: list_files with this path gives its outline, and search_code finds any text", name, e.shown)
	}
	// A class goes before a field of the same name, and a body before its prototypes.
	chosen := slices.MaxFunc(found, func(a, b codesearch.Symbol) int { return min(a.Last-a.Number, 1) - min(b.Last-b.Number, 1) })
	var others []string
	for _, s := range found[:min(len(found), maxNamesakes)] {
		if s != chosen {
			others = append(others, strconv.Itoa(s.Number))
		}
	}
	note := ""
	if others != nil {
		note = "This name is also declared at line " + strings.Join(others, ", ") + ".\n"
	}
	return &page{first: chosen.First, last: chosen.Last, room: rangeBytes, wholeAt: chosen.Last}, note, nil
}

// writeOutline gives the lines that declare something. If they are too many, the fields go, and then the inner levels.
func (b *openBench) writeOutline(ctx context.Context, e entry, out *excerpt.Builder) error {
	all, file, err := b.symbols(ctx, e)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		fmt.Fprintf(out, "No declaration was recognised in %s: use read_file to see its lines.", e.shown)
		return nil
	}
	symbols := slices.Clone(all)
	for _, minor := range []func(codesearch.Symbol) bool{
		func(s codesearch.Symbol) bool { return s.Member && s.Depth > 0 },
		func(s codesearch.Symbol) bool { return s.Depth > 1 },
		func(s codesearch.Symbol) bool { return s.Last == s.Number },
	} {
		if fewer := slices.DeleteFunc(slices.Clone(symbols), minor); outlineSize(symbols) > outlineBytes && len(fewer) > 0 {
			symbols = fewer
		}
	}
	fmt.Fprintf(out, "%s (outline)\n", e.shown)
	shown := 0
	for ; shown < len(symbols) && out.Len() < outlineBytes; shown++ {
		s := symbols[shown]
		fmt.Fprintf(out, "%d: ", s.Number)
		clipLine(strings.TrimRight(s.Text, "\r"), 0, outlineLineBytes).write(out, e.shown, file.version, s.Number)
	}
	if shown < len(all) {
		fmt.Fprintf(out, "%d more declarations are not shown. ", len(all)-shown)
	}
	out.WriteString("To see one whole, call read_file with its name as symbol.")
	return nil
}

func outlineSize(symbols []codesearch.Symbol) (size int) {
	for _, s := range symbols {
		size += len("1234: \n") + min(len(s.Text), outlineLineBytes)
	}
	return size
}
