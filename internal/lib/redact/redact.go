// Package redact blanks secrets out of text: those that it is given, and those that show what they are by their form.
package redact

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"spoor/internal/lib/excerpt"
)

// Mark stands where a secret stood.
const Mark = "[redacted]"

// minPartBytes is the shortest line of a secret that is recognised alone.
const minPartBytes = 6

// Secrets is a set of secrets in each spelling that they are likely to come back in. The zero value is empty.
type Secrets struct {
	spellings []string
	byForm    bool
}

// Known is the secrets that are known by their form: private keys, passwords in URLs, and tokens with well-known prefixes.
var Known = Secrets{byForm: true}

// New prepares secrets. One of several lines is matched line by line, so that redaction never renumbers a file.
func New(secrets ...string) Secrets {
	var s Secrets
	for _, secret := range secrets {
		for part := range strings.Lines(secret) {
			if part = strings.TrimSpace(part); len(part) >= minPartBytes {
				quoted, _ := json.Marshal(part) // a string always marshals
				plainlyQuoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(part)
				s.spellings = append(s.spellings, part, string(quoted[1:len(quoted)-1]), plainlyQuoted, url.QueryEscape(part), url.PathEscape(part))
				// Python writes JSON in ASCII, and PHP escapes slashes besides.
				ascii := inASCII(plainlyQuoted)
				s.spellings = append(s.spellings, ascii, strings.ReplaceAll(ascii, "/", `\/`))
			}
		}
	}
	slices.Sort(s.spellings)
	s.spellings = slices.Compact(s.spellings)
	return s
}

func inASCII(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

// IsEmpty reports whether there is nothing to redact.
func (s Secrets) IsEmpty() bool { return len(s.spellings) == 0 && !s.byForm }

// Text returns text without the secrets.
func (s Secrets) Text(text string) string {
	text, _ = s.Excerpt(text, nil)
	return text
}

// JSON redacts inside a document. If that breaks it, as in a number, all of it goes.
func (s Secrets) JSON(document json.RawMessage) json.RawMessage {
	clean := s.Text(string(document))
	if clean != string(document) && !json.Valid([]byte(clean)) {
		clean = `"` + Mark + `"`
	}
	return json.RawMessage(clean)
}

// Excerpt redacts a tool's result and moves the spans of its lines along. It changes files in place.
func (s Secrets) Excerpt(text string, files []excerpt.File) (string, []excerpt.File) {
	found := s.find(text)
	if found == nil {
		return text, files
	}
	var out strings.Builder
	from := 0
	for i, secret := range found {
		out.WriteString(text[from:secret.start] + Mark)
		from, found[i].newEnd = secret.end, out.Len()
	}
	out.WriteString(text[from:])
	for _, file := range files {
		for i := range file.Lines {
			file.Lines[i].Start, file.Lines[i].End = found.move(file.Lines[i].Start), found.move(file.Lines[i].End)
		}
	}
	return out.String(), files
}

type occurrence struct{ start, end, newEnd int }

type occurrences []occurrence

// find returns where secrets stand, in order, with overlapping ones joined.
func (s Secrets) find(text string) occurrences {
	var all, joined occurrences
	if s.byForm {
		all = slices.Concat(privateKeys(text), passwords(text), tokens(text))
	}
	for _, spelling := range s.spellings {
		for from := 0; ; {
			at := strings.Index(text[from:], spelling)
			if at < 0 {
				break
			}
			from += at + len(spelling)
			all = append(all, occurrence{start: from - len(spelling), end: from})
		}
	}
	slices.SortFunc(all, func(a, b occurrence) int { return a.start - b.start })
	for _, next := range all {
		if last := len(joined) - 1; last >= 0 && next.start < joined[last].end {
			joined[last].end = max(joined[last].end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

func (found occurrences) move(offset int) int {
	after, _ := slices.BinarySearchFunc(found, offset, func(o occurrence, offset int) int { return o.start - offset })
	if after == 0 {
		return offset
	}
	before := found[after-1]
	return before.newEnd + max(offset-before.end, 0)
}
