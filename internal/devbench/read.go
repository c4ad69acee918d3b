package devbench

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/textfile"
)

// A page must leave room in a small model's window; a range that was asked for may take more.
const (
	pageLines  = 200
	pageBytes  = 8_000
	rangeBytes = 32_000
	lineBytes  = 2_000
)

func (b *openBench) readFile(ctx context.Context, raw json.RawMessage, out *excerpt.Builder) error {
	args := parseArguments(raw)
	asked := args.requiredText("path", "a file's path relative to the project's folder")
	start, end := args.integer("start_line"), args.integer("end_line")
	symbol := strings.TrimSpace(args.text("symbol"))
	if err := args.err(); err != nil {
		return err
	}
	p, err := newPage(start, end)
	if err != nil {
		return err
	}
	found, err := b.find(ctx, asked)
	if err != nil {
		return err
	}
	defer found.release()
	if found.kind.IsDir() {
		return fmt.Errorf("%s is a folder: use list_files to see its files, then read one", found.shown)
	}
	note := ""
	if symbol != "" && start == 0 { // with a start, the model is reading on
		if p, note, err = b.symbolPage(ctx, found, symbol); err != nil {
			return err
		}
	}
	file, err := b.scan(ctx, found, sha256.New(), func(block textfile.Block, size int64) bool {
		p.add(block)
		p.uncounted = p.hasMore() && size > maxVersionedSize
		return !p.uncounted
	})
	if binary, ok := errors.AsType[*textfile.BinaryError](err); ok {
		fmt.Fprintf(out, "%s is a binary file (%s, %d bytes), so it has no lines to show.", found.shown, binary.Type, file.size)
		return nil
	}
	if errors.Is(err, textfile.ErrUndecodable) {
		fmt.Fprintf(out, "%s (%d bytes) has no lines to show: %v.", found.shown, file.size, err)
		return nil
	}
	if err != nil {
		return unreadable(found.shown, err)
	}
	err = p.write(out, found.shown, file)
	out.WriteString(note)
	return err
}

// page collects the rows of one read while the file streams by.
type page struct {
	first, last int // the lines wanted
	wholeAt     int // where the symbol that is wanted ends, if one is
	room        int // bytes left
	rows        []clipped
	lines       int  // in the file, as far as it was read
	uncounted   bool // it was too large to read on only to count them
}

// newPage takes 0 for a bound that was not given, and -1 for the end, as models write it.
func newPage(start, end int) (*page, error) {
	first := max(start, 1)
	switch {
	case start < 0 || end < -1:
		return nil, errors.New("start_line and end_line count from 1")
	case end == 0:
		return &page{first: first, last: first + min(pageLines-1, math.MaxInt32-first), room: pageBytes}, nil
	case end == -1:
		end = math.MaxInt32
	case end < first:
		return nil, fmt.Errorf("end_line %d is before start_line %d: give the last line's number, or leave it out", end, first)
	}
	return &page{first: first, last: end, room: rangeBytes}, nil
}

func (p *page) add(block textfile.Block) {
	p.lines = block.LastLine()
	if block.Resumes || p.lines < p.first {
		return
	}
	if block.FirstLine <= p.last {
		block = masked(block)
	}
	limit := lineBytes
	if p.first == p.last {
		limit = rangeBytes - 100
	}
	for number, line := range block.Lines() {
		if number > p.last {
			return
		}
		if number < p.first {
			continue
		}
		row := clipLine(line, 0, limit)
		p.room -= len(strconv.Itoa(number)) + len(": \n") + len(row.text)
		if p.room < 0 {
			p.last = number - 1
			return
		}
		p.rows = append(p.rows, row)
	}
}

func (p *page) hasMore() bool { return p.lines > p.last }

func (p *page) write(out *excerpt.Builder, path string, file scanned) error {
	switch {
	case p.lines == 0:
		fmt.Fprintf(out, "%s is empty.", path)
		return nil
	case len(p.rows) == 0:
		return fmt.Errorf("%s ends at line %d: give a start_line from 1 to %[2]d", path, p.lines)
	}
	total := strconv.Itoa(p.lines)
	if p.uncounted {
		total = fmt.Sprintf("a file of %d MiB", file.size>>20)
	}
	fmt.Fprintf(out, "%s (lines %d-%d of %s)\n", path, p.first, p.first+len(p.rows)-1, total)
	if note := file.encoding.Note(); note != "" {
		fmt.Fprintf(out, "Note: %s.\n", note)
	}
	anyClipped := false
	for i, row := range p.rows {
		fmt.Fprintf(out, "%d: ", p.first+i)
		row.write(out, path, file.version, p.first+i)
		anyClipped = anyClipped || row.cutAfter
	}
	if anyClipped {
		fmt.Fprintf(out, "%s marks a clipped line; search_code shows the part around a match.\n", clipMark)
	}
	if p.hasMore() && p.last != p.wholeAt {
		fmt.Fprintf(out, "To go on, call read_file with start_line=%d.\n", p.last+1)
	}
	return nil
}
