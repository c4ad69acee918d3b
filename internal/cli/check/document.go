package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"

	"spoor/internal/lib/fail"
	"spoor/internal/lib/textfile"
	"spoor/internal/lib/wholefile"
)

const (
	maxDocumentBytes = 8 << 20
	byteOrderMark    = "\uFEFF"
)

// Document is a text to check.
type Document struct {
	Name string
	// path is absolute, or empty for a text that is no file.
	path  string
	raw   []byte
	codec encoding.Encoding
	// text is raw as UTF-8, after a byte-order mark of skipped bytes.
	text    string
	skipped int
}

// Open reads a file. setting is the encoding of one that is not Unicode.
func Open(name string, setting textfile.Encoding) (*Document, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fail.Errorf(fail.Usage, "%v", err)
	}
	defer file.Close()
	d, err := Read(name, file, setting)
	if err != nil {
		return nil, err
	}
	d.path, err = filepath.Abs(name)
	return d, err
}

// Read is Open for a stream.
func Read(name string, r io.Reader, setting textfile.Encoding) (*Document, error) {
	raw, err := readLimited(name, r)
	if err != nil {
		return nil, err
	}
	scanner := textfile.NewScanner(setting)
	scanner.Reset(bytes.NewReader(raw), int64(len(raw)), nil)
	for scanner.Scan() { // the encoding shows only at the first byte that is not ASCII
	}
	d := &Document{Name: name, raw: raw, codec: scanner.Encoding().Codec()}
	if err := cmp.Or(scanner.Err(), d.decode()); err != nil {
		return nil, fail.Errorf(fail.Usage, "cannot read %s as text: %v", name, err)
	}
	return d, nil
}

func readLimited(name string, r io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxDocumentBytes+1))
	if err != nil {
		return nil, fail.Errorf(fail.Usage, "%v", err)
	}
	if len(raw) > maxDocumentBytes {
		return nil, fail.Errorf(fail.Usage, "%s is over the limit of %d MiB", name, maxDocumentBytes>>20)
	}
	return raw, nil
}

func (d *Document) decode() error {
	decoded, err := d.codec.NewDecoder().Bytes(d.raw)
	d.text = strings.TrimPrefix(string(decoded), byteOrderMark)
	d.skipped = len(decoded) - len(d.text)
	if !strings.Contains(d.text, "\n") {
		d.text = strings.ReplaceAll(d.text, "\r", "\n")
	}
	return err
}

// edit replaces the bytes of a document's text from start to end.
type edit struct {
	start, end int
	with       string
}

// apply takes edits in order.
func apply(text string, edits []edit) string {
	var out strings.Builder
	at := 0
	for _, e := range edits {
		out.WriteString(text[at:e.start] + e.with)
		at = e.end
	}
	return out.String() + text[at:]
}

// edited copies the bytes between the edits as they are, since decoding and encoding again can change them.
func (d *Document) edited(edits []edit) (*Document, error) {
	decoder, scratch := d.codec.NewDecoder(), make([]byte, d.skipped+len(d.text))
	rest, at := d.raw, -d.skipped
	// A decoder stops when its output is full, and says how much input that took.
	takeUpTo := func(offset int) []byte {
		_, used, _ := decoder.Transform(scratch[:offset-at], rest, true)
		taken := rest[:used]
		rest, at = rest[used:], offset
		return taken
	}
	next := &Document{Name: d.Name, path: d.path, codec: d.codec}
	for _, e := range edits {
		digits, err := d.codec.NewEncoder().Bytes([]byte(e.with))
		if err != nil {
			return nil, err
		}
		next.raw = append(append(next.raw, takeUpTo(e.start)...), digits...)
		takeUpTo(e.end)
	}
	next.raw = append(next.raw, rest...)
	if err := next.decode(); err != nil || next.text != apply(d.text, edits) {
		return nil, errors.New("its encoding would not be kept; save it as UTF-8")
	}
	return next, nil
}

// save replaces the file in one step, unless it was changed since it was read.
func (d *Document) save(edits []edit) error {
	next, err := d.edited(edits)
	if err != nil {
		return err
	}
	target, err := filepath.EvalSymlinks(d.path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", target)
	}
	now, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, d.raw) {
		return errors.New("it was changed meanwhile; run the command again")
	}
	return wholefile.WriteBytes(target, info.Mode(), next.raw)
}
