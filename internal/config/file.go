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
	"spoor/internal/lib/textfile"
)

const (
	maxFileBytes = 2 << 20
	maxLinks     = 40
)

// file is the config or one that it includes. All share one range of offsets, in which this one begins at base.
type file struct {
	path string
	// source is UTF-8 without a byte-order mark. raw is the file as it is stored.
	source, raw []byte
	base        int
}

// readFile returns non-nil bytes for an empty file, since nil means to Parse that there is none.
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

// encode gives edited text the byte-order mark that the file has, and the encoding that goes with it.
func (f file) encode(text []byte) []byte {
	for _, codec := range []encoding.Encoding{
		unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		encoded, _ := codec.NewEncoder().Bytes(text) // these encodings have every character
		if bytes.HasPrefix(f.raw, encoded[:2]) {     // two bytes tell the marks apart
			return encoded
		}
	}
	return text
}

// parseFile parses a file and adds it to o.files, so that the offsets of its values identify it.
func (o *origin) parseFile(path string, source []byte) (*json5.Value, error) {
	f := file{path: path, source: textfile.Decode(source), raw: source}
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
		if len(bytes.TrimSpace(f.source)) == 0 {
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
