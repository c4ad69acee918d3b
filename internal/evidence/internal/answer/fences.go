package answer

import (
	"slices"
	"strings"

	"spoor/internal/evidence/internal/seen"
	"spoor/internal/evidence/internal/token"
)

// excerpt is the part of a fence that comes from one place.
type excerpt struct {
	quote    Quote
	mentions []*mention
	// rowsNameFile is set for "path:12: text" rows, which are citations whatever comes before them.
	rowsNameFile bool
	// numbers has the bytes that hold each line's number.
	numbers [][2]int
}

// readFence returns one block for each place that the fence quotes from.
func (p *parser) readFence(b *Block, earlier []*Block) []*Block {
	info := strings.TrimPrefix(b.info, ">")
	current := &excerpt{mentions: spanning(p.infoMentions(info), b.offsets[0], info)}
	current.quote.Diff, current.quote.Language = strings.HasPrefix(info, "diff") || info == "patch" || len(b.lines) > 0 && strings.HasPrefix(b.lines[0], "--- a/"), strings.ToLower(strings.TrimSpace(info))
	excerpts, gap := []*excerpt{current}, false
	begin := func(next *excerpt) {
		if current.quote.Lines == nil {
			next.mentions = append(current.mentions, next.mentions...)
			excerpts = excerpts[:len(excerpts)-1]
		}
		next.quote.Diff = current.quote.Diff
		current, excerpts = next, append(excerpts, next)
	}
	for i, raw := range b.lines {
		text, at := strings.TrimSpace(raw), b.offsets[i+1]
		if old, isHeader := strings.CutPrefix(text, "--- "); current.quote.Diff && isHeader {
			begin(&excerpt{quote: Quote{Path: strings.TrimPrefix(strings.Fields(old)[0], "a/")}})
		}
		if current.quote.Diff {
			text = current.readDiffLine(raw[min(b.Indent, len(raw)-len(strings.TrimLeft(raw, " "))):])
		}
		if text == "" || isEllipsis(text) {
			gap = gap || text != ""
			continue
		}
		inside := p.scan(fold(text), 0)
		if p.isCaption(text, inside) {
			begin(&excerpt{mentions: spanning(inside, at, raw)})
			continue
		}
		line, file := p.readFenceLine(text, inside)
		if file != "" && file != current.quote.Path {
			begin(&excerpt{quote: Quote{Path: file}, rowsNameFile: true})
		}
		if line.Text == text {
			current.mentions = append(current.mentions, spanning(p.hiddenCitations(text, inside), at, raw)...)
		}
		if line.Text != "" {
			line.AfterGap, gap = gap, false
			number := [2]int{at, at + strings.LastIndex(raw, line.Text)}
			if strings.HasPrefix(text, line.Text) { // the number is in a comment at the end
				number = [2]int{at + strings.Index(raw, line.Text) + len(line.Text), at + len(raw)}
			}
			current.quote.Lines, current.numbers = append(current.quote.Lines, line), append(current.numbers, number)
		}
	}
	introduced := len(earlier) > 0 && earlier[len(earlier)-1].Passage == b.Passage && earlier[len(earlier)-1].citesInProse()
	var blocks []*Block
	for _, e := range excerpts {
		blocks = append(blocks, &Block{Kind: Fence, Passage: b.Passage, Indent: b.Indent, Sentences: e.sentences(introduced)})
	}
	return blocks
}

// readDiffLine keeps a line that is no header with its sign, and returns what it says that the file has now.
func (e *excerpt) readDiffLine(line string) string {
	text := beforeChange(line)
	if text != "" && !isEllipsis(text) || strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++ ") {
		e.quote.Signed = append(e.quote.Signed, line)
	}
	return text
}

// beforeChange returns what a line of a diff says that the file has now.
func beforeChange(line string) string {
	switch first, _, _ := strings.Cut(line, " "); {
	case first == "@@":
		return "..."
	case among(first, "--- diff index"), strings.HasPrefix(line, "+"):
		return ""
	}
	return strings.TrimSpace(strings.TrimPrefix(line, "-"))
}

func spanning(mentions []*mention, at int, line string) []*mention {
	for _, m := range mentions {
		m.start, m.end, m.spans = 0, 0, [][2]int{{at, at + len(line)}}
	}
	return mentions
}

func (b *Block) citesInProse() bool {
	return b.Kind != Fence && slices.ContainsFunc(b.Sentences, func(s *Sentence) bool {
		return slices.ContainsFunc(s.mentions, func(m *mention) bool { return m.ranges != nil })
	})
}

// sentences turns an excerpt into its one sentence. Numbered rows are its citation when nothing else is.
func (e *excerpt) sentences(introduced bool) []*Sentence {
	q, mentions, captioned := &e.quote, e.mentions, false
	for _, m := range mentions {
		captioned = captioned || m.ranges != nil
		if q.Path == "" && m.likelihood == surelyFile {
			q.Path = m.path
		}
	}
	var rows *mention
	var text []string
	for i, l := range q.Lines {
		text = append(text, l.Text)
		switch {
		case l.Number == 0 || !e.rowsNameFile && (captioned || introduced):
		case rows != nil && rows.ranges[0].End+1 == l.Number:
			rows.ranges[0].End, rows.spans = l.Number, append(rows.spans, e.numbers[i])
		case token.HasWord(l.Text):
			rows = &mention{path: q.Path, likelihood: surelyFile, ranges: []Range{{max(l.Number, 0), max(l.Number, 0)}}, spans: [][2]int{e.numbers[i]}}
			mentions = append(mentions, rows)
		}
	}
	q.Text = strings.Join(text, "\n")
	if token.HasWord(q.Text) {
		mentions = append(mentions, &mention{quote: q})
	}
	return []*Sentence{{mentions: mentions}}
}

// infoMentions reads "python title=a.py", "python:a.py:12" and "12:14:a.py".
func (p *parser) infoMentions(info string) []*mention {
	text := fold(info)
	c, start, ok := cursor{text, 0}.number()
	if c, end, ok2 := c.move(1).number(); ok && ok2 && c.peek(0) == ':' {
		return []*mention{{path: string(text[c.at+1:]), likelihood: surelyFile, ranges: []Range{{start, end}}}}
	}
	return slices.DeleteFunc(p.scan(text, 0), func(m *mention) bool { return m.ranges == nil && m.likelihood < maybeFile })
}

// isCaption reports whether a line only says where the code is from, as "# a.py:12" does.
func (p *parser) isCaption(text string, inside []*mention) bool {
	rest, places := fold(text), 0
	for _, m := range inside {
		if m.ranges != nil || m.likelihood == surelyFile {
			places++
			for i := m.start; i < m.end; i++ {
				rest[i] = ' '
			}
		}
	}
	if places == 0 || strings.ContainsAny(string(rest), `"'=`) {
		return false
	}
	// The file tool's own header ends in "(lines 1-23 of 23)".
	rest = slices.DeleteFunc(rest, isDigit)
	return onlyWords(rest, "file filename filepath path from in of at source see 檔 案 文 件 的 來 来 自 файл из в") && !p.inFile(text)
}

// readFenceLine removes the numbering that a model copies from tool output or adds as a comment.
func (p *parser) readFenceLine(text string, inside []*mention) (line seen.BlockLine, file string) {
	line.Text = text
	runes := []rune(text)
	if n, rest, ok := cutNumberPrefix(text, true); ok {
		line = seen.BlockLine{Text: rest, Number: n}
	} else if len(inside) == 0 {
		return line, ""
	} else if first := inside[0]; first.start == 0 && first.ranges != nil {
		rest := strings.TrimLeft(string(runes[first.end:]), ":：|")
		line, file = seen.BlockLine{Text: strings.TrimSpace(rest), Number: first.ranges[0].Start}, first.path
	} else if last := inside[len(inside)-1]; last.end == len(runes) && last.ranges != nil {
		code := strings.TrimRight(string(runes[:last.start]), " <-←")
		bare := strings.TrimSuffix(strings.TrimSuffix(code, "#"), "//")
		if bare == code {
			return line, ""
		}
		line, file = seen.BlockLine{Text: strings.TrimSpace(bare), Number: last.ranges[0].Start}, last.path
	}
	if line.Text == text || p.inFile(text) || file != "" && !p.record.IsFile(file) && p.shown(text) {
		return seen.BlockLine{Text: text}, ""
	}
	if line.Number == 0 {
		line.Number = -1 // line 0 must fail, not pass as unnumbered
	}
	return line, file
}

// hiddenCitations returns the citations in a fenced line that the model wrote itself.
func (p *parser) hiddenCitations(text string, inside []*mention) []*mention {
	inside = slices.DeleteFunc(inside, func(m *mention) bool { return m.ranges == nil || !m.isFile() })
	if len(inside) == 0 || p.shown(text) {
		return nil
	}
	return inside
}

// cutNumberPrefix splits "12: text" and "12 | text". In a fence, spaces alone may follow the number.
func cutNumberPrefix(text string, fenced bool) (number int, rest string, ok bool) {
	runes := []rune(text)
	digits, number, ok := cursor{runes, 0}.number()
	c := digits.skipSpace()
	switch {
	case !ok:
		return 0, "", false
	case c.on(":：|│→") && !isDigit(c.peek(1)) && c.peek(1) != '|':
		c = c.move(1)
	case !fenced || c.at == digits.at && c.at < len(runes) || c.at == len(runes):
		return 0, "", false
	}
	return number, strings.TrimSpace(string(runes[c.at:])), true
}

// isEllipsis accepts "...", "# ..." and "// ... more fields ...".
func isEllipsis(text string) bool {
	bare := strings.Trim(text, "#/*<!->;[]() ")
	if !strings.HasPrefix(bare, "...") && !strings.HasPrefix(bare, "…") && bare != "⋮" {
		return false
	}
	isComment := strings.HasPrefix(text, "#") || strings.HasPrefix(text, "/")
	return !token.HasWord(bare) || isComment && !strings.ContainsAny(bare, `=:"'0123456789`)
}
