// Package workspace reads an agent's own folder, which the owner writes and which is separate from the project that a
// question is about.
//
// [Prompt] puts the folder's AGENTS.md and MEMORY.md into the system text. Package skill finds the instructions that a
// model loads on demand, and package memory keeps and searches its notes. Both read through [Open] and [ReadText],
// which stay inside a folder and create nothing. No text from a workspace counts as evidence.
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
		return "", WithoutPath(err)
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > maxBytes:
		return "", fmt.Errorf("it is over the limit of %d KiB; split it", maxBytes>>10)
	}
	file, err := root.Open(name)
	if err != nil {
		return "", WithoutPath(err)
	}
	defer file.Close()
	raw := make([]byte, info.Size())
	size, err := io.ReadFull(file, raw)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return "", WithoutPath(err)
	}
	text := textfile.Decode(raw[:size])
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return "", errors.New("it is not text in a known encoding; save it as UTF-8")
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n"), nil
}

// WithoutPath takes the path out of a file error.
func WithoutPath(err error) error {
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
		return nil, WithoutPath(err)
	}
	defer root.Close()
	folder, err := root.OpenRoot(inner)
	if err != nil {
		return nil, WithoutPath(err)
	}
	return folder, nil
}

// Page returns up to count lines from first on, within a number of tokens. A first or count of 0 means no limit.
// argument names the tool argument that sets first.
// When more follows, it says so at the top, where the door's own clipping cannot remove it.
func Page(text string, first, count, tokens int, argument string) (string, error) {
	lines := strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n")
	first = max(first, 1)
	if first > len(lines) {
		return "", fmt.Errorf("the file has only %d lines", len(lines))
	}
	last := first
	tokens -= model.EstimateTokens(lines[first-1])
	for ; last < len(lines) && last-first+1 != count; last++ {
		tokens -= model.EstimateTokens(lines[last])
		if tokens < 0 {
			break
		}
	}
	page := strings.Join(lines[first-1:last], "")
	if last < len(lines) {
		page = fmt.Sprintf("[Lines %d-%d of %d. Go on with %s=%d.]\n%s", first, last, len(lines), argument, last+1, page)
	}
	return page, nil
}
