package answer

import (
	"path"
	"slices"
	"strings"

	"spoor/internal/evidence/internal/token"
)

// readSpans pairs each run of backticks with the next run of the same length.
func (r *prose) readSpans() {
	type run struct{ start, end, closer int }
	var runs []run
	latest := map[int]int{}
	for i := 0; i < len(r.text); i++ {
		start := i
		for i < len(r.text) && r.text[i] == '`' {
			i++
		}
		if i > start {
			if opener, ok := latest[i-start]; ok {
				runs[opener].closer = len(runs)
			}
			latest[i-start] = len(runs)
			runs = append(runs, run{start: start, end: i})
		}
	}
	for i := 0; i < len(runs); i++ {
		opener := runs[i]
		r.fill(opener.start, opener.end, ' ')
		if opener.closer == 0 {
			continue
		}
		i = opener.closer
		r.fill(runs[i].start, runs[i].end, ' ')
		start, end := opener.end, runs[i].start
		for start < end && r.text[start] == ' ' {
			start++
		}
		for start < end && r.text[end-1] == ' ' {
			end--
		}
		r.readSpan(start, end)
	}
}

// readSpan decides whether a code span is a quote, a path, a citation, or a citation and then a quote.
func (r *prose) readSpan(start, end int) {
	content := string(r.original[start:end])
	if r.inRow {
		content = strings.ReplaceAll(content, `\|`, "|") // a table needs the escape even in a code span
	}
	if !token.HasWord(content) || r.isTool(content) {
		r.fill(start, end, taken)
		return
	}
	if r.isLineNumber(start, end) || r.readCommitSpan(content, start, end) {
		return
	}
	quote := &Quote{Text: content}
	inside := r.scan(r.text[:end], start)
	if m := r.wholeSpanFile(inside, start, end); m != nil {
		r.readFileSpan(m, quote, start, end)
		return
	}
	if n, rest, ok := cutNumberPrefix(content, false); ok && token.HasWord(rest) && !r.inFile(content) {
		digits, _, _ := cursor{r.text, start}.number()
		r.add(&mention{ranges: []Range{{n, n}}}, start, digits.at)
		r.add(&mention{quote: &Quote{Text: rest}}, digits.at, end)
		return
	}
	if r.readCitingSpan(inside, content, start, end) {
		return
	}
	r.add(&mention{quote: quote}, start, end)
}

// isLineNumber reports whether the span is the number in "line `12`" or "第 `12` 行".
func (r *prose) isLineNumber(start, end int) bool {
	if after, _, ok := (cursor{r.text[:end], start}).ranges(plural); !ok || after.at != end {
		return false
	}
	from := max(0, start-maxGap)
	nearby := slices.Clone(r.text[from:min(end+maxGap, len(r.text))])
	for i, c := range nearby {
		if c == '*' || c == '`' {
			nearby[i] = ' '
		}
	}
	for _, m := range r.scan(nearby, 0) {
		if m.ranges != nil && m.path == "" && m.start <= start-from && end-from <= m.end {
			return true
		}
	}
	return false
}

// wholeSpanFile returns the file that fills a span, with or without lines. Its name may have spaces.
func (r *prose) wholeSpanFile(inside []*mention, start, end int) *mention {
	if len(inside) == 0 {
		return nil
	}
	m := inside[len(inside)-1]
	if !m.isFile() && m.folder == "" || m.end != end {
		return nil
	}
	if m.start == start {
		return m
	}
	before := string(r.text[start:m.start])
	spacedName := !strings.ContainsFunc(before, func(c rune) bool { return !inPath(c) && !token.IsCJK(c) && c != ' ' })
	if !spacedName || m.ranges == nil && strings.Contains(before, " ") && !strings.Contains(before, "/") ||
		m.likelihood != surelyFile || r.inFile(string(r.original[start:end])) {
		return nil
	}
	m.path = before + strings.TrimLeftFunc(m.path, token.IsCJK)
	return m
}

func (r *prose) readFileSpan(m *mention, quote *Quote, start, end int) {
	observed := r.record.IsFile(m.path)
	extension := strings.TrimPrefix(path.Ext(m.path), ".")
	switch {
	case m.folder != "":
	case m.ranges != nil:
		m.quote = quote // until keepEchoesAsQuotes settles it
	case m.likelihood == surelyFile:
		if !observed && !strings.Contains(m.path, "/") && among(extension, memberExtensions) && r.inFile(quote.Text) {
			m.likelihood, m.quote = ifCited, quote
		}
	case m.likelihood == maybeFile && r.isCode(quote.Text), !observed && r.inFile(quote.Text):
		m = &mention{quote: quote}
	case m.likelihood == ifCited && !observed && (r.record.IsFolder(m.path) || strings.HasSuffix(m.path, "/") || r.shown(quote.Text)):
		m = &mention{folder: m.path}
	default:
		m.likelihood, m.quote = ifCited, quote
	}
	m.literal = quote.Text
	// Lines may follow outside the backticks: `a.py`:12.
	if m.isFile() && m.ranges == nil {
		after, ranges, _ := (cursor{r.text, end}).skip(" *").linesAfterPath(m.likelihood == surelyFile)
		if ranges != nil {
			m.ranges, m.likelihood, m.quote, end = ranges, surelyFile, nil, after.at
		}
	}
	r.add(m, start, end)
}

// readCitingSpan reads a span with a citation and more in it, such as a row of search output.
// Text that a file really holds stays a quote, whatever it looks like.
func (r *prose) readCitingSpan(inside []*mention, content string, start, end int) bool {
	at := slices.IndexFunc(inside, func(m *mention) bool { return m.ranges != nil })
	if at < 0 || r.inFile(content) {
		return false
	}
	rest := slices.Clone(r.text[start:end])
	for _, m := range inside {
		if m.ranges != nil || m.likelihood == surelyFile {
			clear(rest[m.start-start : m.end-start])
		}
	}
	if onlyWords(slices.DeleteFunc(rest, func(c rune) bool { return c == 0 }), "of in at on 的 в") {
		return true // nothing but a citation, which the scan of the prose will find
	}
	m := inside[at]
	if !m.isFile() || !r.record.IsFile(m.path) && r.shown(content) {
		return false
	}
	if m.start == start {
		text := strings.TrimLeft(string(r.original[m.end:end]), ":：| ")
		r.add(&mention{quote: &Quote{Text: text}}, m.end, end)
		r.add(m, start, m.end)
		return true
	}
	// A stray backtick must not hide a citation.
	for _, m := range inside {
		if m.isFile() && m.ranges != nil {
			r.add(m, m.start, m.end)
		}
	}
	r.add(&mention{quote: &Quote{Text: content}}, start, end)
	return true
}
