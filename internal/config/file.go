package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"spoor/internal/lib/json5"
)

const (
	maxFileBytes = 2 << 20
	maxLinks     = 40
)

// file is the config or one that it includes. All share one range of offsets, in which this one begins at base.
type file struct {
	path string
	// source is UTF-8. utf16 is set when the file itself is not.
	source []byte
	utf16  encoding.Encoding
	base   int
}

// readFile never returns nil bytes without an error.
func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 { // it could not be read a second time
		return nil, fmt.Errorf("%s is a pipe, and a config has to be a file", path)
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	source, err := io.ReadAll(io.LimitReader(opened, maxFileBytes+1))
	if len(source) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of 2 MiB", path)
	}
	return source, err
}

// newFile also reads what Windows saved as "Unicode".
func newFile(path string, source []byte) file {
	f := file{path: path, source: source}
	switch {
	case bytes.HasPrefix(source, []byte("\xff\xfe")):
		f.utf16 = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(source, []byte("\xfe\xff")):
		f.utf16 = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	default:
		return f
	}
	f.source, _ = f.utf16.NewDecoder().Bytes(source) // what it cannot read becomes U+FFFD
	return f
}

// encode turns edited text back into the file's own encoding.
func (f file) encode(text []byte) []byte {
	if f.utf16 != nil {
		text, _ = f.utf16.NewEncoder().Bytes(text) // UTF-16 has every character
	}
	return text
}

// parseFile adds a file to those that offsets can point into.
func (o *origin) parseFile(path string, source []byte) (*json5.Value, error) {
	f := newFile(path, source)
	if len(o.files) > 0 {
		last := o.files[len(o.files)-1]
		f.base = last.base + len(last.source) + 1
	}
	o.files = append(o.files, f)
	for at := 0; at < len(f.source); {
		r, size := utf8.DecodeRune(f.source[at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return nil, o.errorAt(f.base+at, "this is not UTF-8 text; save the file as UTF-8")
		}
		at += size
	}
	root, err := json5.Parse(f.source)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		if len(bytes.Trim(f.source, " \t\r\n\ufeff")) == 0 {
			return nil, o.errorAt(f.base, "the file is empty; write {} in it, or delete it")
		}
		return nil, o.errorAt(f.base+syntax.Offset, "%s", syntax.Message)
	}
	root.Walk(func(v *json5.Value) {
		v.Start, v.End = v.Start+f.base, v.End+f.base
		for i := range v.Members {
			v.Members[i].KeyStart += f.base
		}
	})
	return root, nil
}

// followLinks gives the file that a path leads to, even if that does not exist yet.
func followLinks(path string) string {
	for range maxLinks {
		folder, name := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			path = filepath.Join(resolved, name)
		}
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(path), target)
		}
		path = target
	}
	return path
}
