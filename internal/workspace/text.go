// Package workspace reads the owner's files for an agent. Every read is confined to a folder, and none creates anything.
package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"spoor/internal/lib/textfile"
	"spoor/internal/model"
)

// ReadText returns a file as UTF-8 with \n line ends. Its error names no path, so that a model may be shown it.
func ReadText(root *os.Root, name string, maxBytes int64) (string, error) {
	info, err := root.Stat(name) // opening a pipe would wait for ever
	switch {
	case err != nil:
		return "", Plain(err)
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > maxBytes:
		return "", fmt.Errorf("it is over the limit of %d KiB; split it", maxBytes>>10)
	}
	file, err := root.Open(name)
	if err != nil {
		return "", Plain(err)
	}
	defer file.Close()
	raw := make([]byte, info.Size())
	size, err := io.ReadFull(file, raw)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return "", Plain(err)
	}
	text := textfile.Decode(raw[:size])
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return "", errors.New("it is not text in a known encoding; save it as UTF-8")
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

// Plain takes the path out of a file error.
func Plain(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if strings.Contains(err.Error(), "escapes from parent") { // os.Root does not export this error
		return errors.New("it leads outside its folder")
	}
	return err
}

// Open opens a folder inside base, and refuses a link that leads out of base.
func Open(base, inner string) (*os.Root, error) {
	root, err := os.OpenRoot(base)
	if err != nil {
		return nil, Plain(err)
	}
	defer root.Close()
	folder, err := root.OpenRoot(inner)
	if err != nil {
		return nil, Plain(err)
	}
	return folder, nil
}

// Page returns up to count lines from first on, within a number of tokens. A zero is no choice.
// When more follows, it says so at the top, where the door's own clipping cannot remove it.
func Page(text string, first, count, tokens int, argument string) (string, error) {
	lines := strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n")
	if first = max(first, 1); first > len(lines) {
		return "", fmt.Errorf("the file has only %d lines", len(lines))
	}
	last := first
	for tokens -= model.EstimateTokens(lines[first-1]); last < len(lines) && last-first+1 != count; last++ {
		if tokens -= model.EstimateTokens(lines[last]); tokens < 0 {
			break
		}
	}
	page := strings.Join(lines[first-1:last], "")
	if last < len(lines) {
		page = fmt.Sprintf("[Lines %d-%d of %d. Go on with %s=%d.]\n%s", first, last, len(lines), argument, last+1, page)
	}
	return page, nil
}
