package textfile

import (
	"bytes"
	"io"
	"iter"
	"unicode/utf8"
)

// surveyLimit is how far past its first non-ASCII text a file is examined before it is read.
// Bytes that turn out wrong beyond it are still replaced and reported.
const surveyLimit = 1 << 20

// detect chooses the encoding of text that has no byte-order mark and is not all ASCII.
// It ranges over parts twice; they must not split characters.
func detect(parts iter.Seq[[]byte], setting Encoding) Encoding {
	if allValidUTF8(parts) {
		return Encoding{Name: "UTF-8"}
	}
	var tally utf8Tally
	var words sample
	for part := range parts {
		tally.add(part)
		words.add(part)
	}
	damaged := Encoding{Name: "UTF-8", Basis: DamagedUTF8}
	if tally.mostlyValid() {
		return damaged
	}
	usable := setting.Basis == Configured && !setting.wide()
	if usable && words.decodesIn(setting.codec) {
		return setting
	}
	if tally.partlyValid() {
		return damaged
	}
	if guessed, ok := guess(words.words); ok {
		return guessed
	}
	if usable {
		return setting
	}
	return Encoding{Basis: Unknown}
}

func allValidUTF8(parts iter.Seq[[]byte]) bool {
	for part := range parts {
		if !utf8.Valid(part) {
			return false
		}
	}
	return true
}

// survey yields the file from offset on in parts that end between characters. A read error
// only ends it early, since the scan that follows meets the same error and reports it.
func survey(file io.ReaderAt, offset, size int64, buffer []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at := offset; at < min(size, offset+surveyLimit); {
			n, err := file.ReadAt(buffer[:min(int64(len(buffer)), size-at)], at)
			part := buffer[:n]
			if err == nil && at+int64(n) < size {
				if end := bytes.LastIndexAny(part, "\n\r "); end >= 0 {
					part = part[:end+1]
				} else {
					part = part[:wholeRunes(part)]
				}
			}
			if !yield(part) || err != nil {
				return
			}
			at += int64(len(part))
		}
	}
}
