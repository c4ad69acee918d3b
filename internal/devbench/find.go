package devbench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// find locates the path argument of a call, or says what to ask for instead. The caller must release the entry.
func (b *openBench) find(ctx context.Context, asked string) (entry, error) {
	relative, err := b.clean(asked)
	if err != nil {
		return entry{}, err
	}
	found, err := b.locateShowable(ctx, relative)
	switch {
	case errors.Is(err, errMissing):
		return entry{}, b.explainMiss(ctx, relative)
	case err != nil:
		return entry{}, unreadable(showPath(relative), err)
	case !found.kind.IsDir() && !found.kind.IsRegular():
		found.release()
		return entry{}, unreadable(found.shown, errSpecial)
	}
	return found, nil
}

func (b *openBench) locateShowable(ctx context.Context, relative string) (entry, error) {
	found, err := b.locate(relative)
	if err == nil && !b.mayShow(ctx, found) {
		found.release()
		return entry{}, errMissing
	}
	return found, err
}

// unreadable drops the path that the system puts in its errors, which is absolute.
func unreadable(shown string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("cannot read %s: %w", shown, err)
}

func (b *openBench) explainMiss(ctx context.Context, relative string) error {
	miss := "cannot find " + showPath(relative)
	file, line := splitLineSuffix(relative)
	if line != "" {
		if found, err := b.locateShowable(ctx, file); err == nil {
			found.release()
			return fmt.Errorf("%s: keep the line out of the path, as in read_file with path=%s and start_line=%s", miss, found.shown, line)
		}
	}
	if strings.ContainsAny(relative, "*?") {
		return fmt.Errorf("%s: a path takes no wildcards, but list_files takes them in pattern", miss)
	}
	if similar := b.similarPaths(ctx, file); len(similar) > 0 {
		return fmt.Errorf("%s; did you mean %s", miss, strings.Join(similar, " or "))
	}
	return fmt.Errorf("%s: use list_files or search_code, without a path, to see what there is", miss)
}

// splitLineSuffix takes a citation apart: a.py:12, a.py:12-14, a.py:12:5 or a.py#L12.
func splitLineSuffix(relative string) (file, line string) {
	for _, mark := range []string{"#L", ":L", ":"} {
		file, suffix, _ := strings.Cut(relative, mark)
		rest := strings.TrimLeft(suffix, "0123456789")
		if file != "" && rest != suffix && strings.Trim(rest, "0123456789-:L") == "" {
			return file, strings.TrimSuffix(suffix, rest)
		}
	}
	return relative, ""
}

func showPath(relative string) string { return fmt.Sprintf("%.300s", showName(relative)) }
