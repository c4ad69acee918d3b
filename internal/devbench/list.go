package devbench

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"spoor/internal/lib/excerpt"
)

const (
	listRows  = 200
	listBytes = 4_000
)

// listing is the paths that list_files shows. Those of folders end in a slash.
type listing struct {
	paths   []string
	omitted int
}

func (b *openBench) listFiles(ctx context.Context, raw json.RawMessage, out *excerpt.Builder) error {
	args := parseArguments(raw)
	asked, pattern := args.text("path"), strings.TrimSpace(args.text("pattern"))
	if err := args.err(); err != nil {
		return err
	}
	start, err := b.find(ctx, asked)
	if err != nil {
		return err
	}
	defer start.release()
	if !start.kind.IsDir() {
		return b.writeOutline(ctx, start, out)
	}
	ctx, cancel := context.WithTimeout(ctx, b.walkTimeout)
	defer cancel()
	w := &walker{bench: b}
	var list listing
	if strings.Trim(pattern, "*/") == "" {
		list = w.overview(ctx, start)
		pattern = ""
	} else if list, err = w.matching(ctx, start, pattern); err != nil {
		return err
	}
	list.write(out, pattern, w.gaps.ignored.Load())
	w.gaps.write(out)
	return nil
}

func (l listing) write(out *excerpt.Builder, pattern string, anyIgnored bool) {
	if len(l.paths) == 0 {
		if pattern == "" {
			out.WriteString("There are no files to list.")
		} else {
			out.Echo = fmt.Sprintf("%.100q", pattern)
			fmt.Fprintf(out, "No file's name matches %s. Leave out pattern to see the files, or use search_code to look inside them.", out.Echo)
		}
		if anyIgnored {
			out.WriteString(" What git ignores is left out.")
		}
		out.WriteByte('\n')
	}
	for _, path := range slices.Sorted(slices.Values(l.paths)) {
		fmt.Fprintln(out, path)
	}
	if l.omitted > 0 {
		fmt.Fprintf(out, "%d more are not shown. Narrow the list with path or pattern.\n", l.omitted)
	}
	if slices.ContainsFunc(l.paths, isFolderRow) {
		out.WriteString("To see inside a folder that ends in /, call list_files with its path.\n")
	}
}

func isFolderRow(path string) bool { return strings.HasSuffix(path, "/") }

// fitting is how many of paths, from the first, one result has room for.
func fitting(paths []string) int {
	size := 0
	for i, path := range paths {
		size += len(path) + 1
		if i == listRows || size > listBytes {
			return max(i, 1)
		}
	}
	return len(paths)
}

// newListing shows the best of total paths.
func newListing(best *shortlist, total int) listing {
	paths := best.paths()
	paths = paths[:fitting(paths)]
	return listing{paths, total - len(paths)}
}
