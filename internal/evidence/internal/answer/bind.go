package answer

import "slices"

// Words that may stand between a file and its lines, in each order.
const (
	linesThenFileWords = "of in from inside within the file в из файла файле 位 於 于 在 檔 案 文 件"
	fileThenLinesWords = "at on in see around near specifically file в на файл 的 中 裡 里 內 内 之 在 位 於 于 檔 案 文 件"
)

// bindFiles gives each bare line reference the file named nearest to it: beside it, in its clause,
// in its sentence, before it, and last of all after it.
func (p *parser) bindFiles(blocks []*Block) {
	var latest *mention
	var waiting []*mention
	linesFirst := false // in this passage, "Line:" comes before "File:"
	passage, passageHasFile := -1, false
	for i, b := range blocks {
		if b.Passage != passage {
			passage, passageHasFile, linesFirst = b.Passage, false, false
		}
		for _, s := range b.Sentences {
			p.keepEchoesAsQuotes(s)
			p.dropCodeNames(s)
			s.bindWithin()
			for _, m := range s.mentions {
				switch {
				case m.isFile() && (m.likelihood == surelyFile || m.cited || m.likelihood == maybeFile && b.Kind != Paragraph):
					for _, w := range waiting {
						w.bindTo(m)
					}
					latest, waiting, passageHasFile = m, nil, true
				case m.ranges == nil || m.path != "":
				case latest == nil, m.labelled && (linesFirst || !passageHasFile && namesFileLater(b, blocks[i+1:])):
					linesFirst = m.labelled
					waiting = append(waiting, m)
				default:
					m.bindTo(latest)
				}
			}
		}
	}
}

// namesFileLater reports whether the block after b, in the same passage, names a file and no lines.
func namesFileLater(b *Block, later []*Block) bool {
	return len(later) > 0 && later[0].Passage == b.Passage && !later[0].citesInProse() &&
		slices.ContainsFunc(later[0].Sentences[0].mentions, (*mention).isFile)
}

func (m *mention) bindTo(file *mention) {
	m.path, m.contradicted, file.cited = file.path, m.contradicted || file.contradicted, true
}

func (s *Sentence) bindWithin() {
	// after[i] is the first likely file from mention i on.
	after := make([]*mention, len(s.mentions)+1)
	for i, m := range slices.Backward(s.mentions) {
		after[i] = after[i+1]
		if m.isFile() && m.likelihood >= maybeFile {
			after[i] = m
		}
	}
	var before *mention
	for i, m := range s.mentions {
		if m.isFile() && m.likelihood >= maybeFile {
			before = m
		}
		if m.ranges == nil || m.path != "" {
			continue
		}
		file := s.fileBeside(i)
		if file == nil {
			file = nearer(m, before, after[i])
		}
		if file != nil {
			m.bindTo(file)
			before = file
		}
	}
}

// keepEchoesAsQuotes settles a span such as `b.py:3` whose text a file really holds.
// Beside another citation it is a quote, and must then stand on the cited lines. Alone it is a citation.
func (p *parser) keepEchoesAsQuotes(s *Sentence) {
	cited := slices.DeleteFunc(slices.Clone(s.mentions), func(m *mention) bool { return m.ranges == nil })
	var echoes []*mention
	for _, m := range cited {
		if len(cited) > 1 && m.quote != nil && p.inFile(m.quote.Text) {
			echoes = append(echoes, m)
		} else {
			m.quote = nil
		}
	}
	for _, m := range echoes {
		if len(echoes) < len(cited) {
			m.path, m.ranges, m.likelihood = "", nil, notFile
		} else {
			m.quote = nil
		}
	}
}

// dropCodeNames keeps "os.environ (line 3)" from being read as a file and its line.
func (p *parser) dropCodeNames(s *Sentence) {
	for _, m := range s.mentions {
		if m.likelihood == maybeFile && m.ranges == nil && p.isCode(m.path) {
			m.likelihood = notFile
		}
	}
}

// fileBeside returns the file in "line 3 of a.py" or "a.py, line 3".
func (s *Sentence) fileBeside(i int) *mention {
	m := s.mentions[i]
	// In "lines 3-4 and line 9 of a.py", the file serves the whole list.
	last := i
	for last+1 < len(s.mentions) && last < i+maxGap && s.mentions[last+1].ranges != nil && !s.mentions[last+1].isFile() &&
		onlyWords(s.between(last, last+1), listWords) {
		last++
	}
	var earlier *mention
	if i > 0 && s.mentions[i-1].isFile() && onlyWords(s.between(i-1, i), fileThenLinesWords) {
		earlier = s.mentions[i-1]
	}
	if earlier != nil && earlier.ranges == nil && !earlier.cited && earlier.likelihood == surelyFile && last > i {
		return earlier
	}
	if last+1 < len(s.mentions) {
		later, gap := s.mentions[last+1], s.between(last, last+1)
		joined := later.isFile() && later.ranges == nil && later.clause == m.clause && onlyWords(gap, linesThenFileWords)
		if joined && (len(words(gap)) > 0 && later.likelihood >= maybeFile || earlier == nil || earlier.cited) {
			return later
		}
	}
	return earlier
}

func (s *Sentence) between(i, j int) []rune {
	return s.text[min(s.mentions[i].end, s.mentions[j].start):s.mentions[j].start]
}

func nearer(m, before, after *mention) *mention {
	switch {
	case before == nil:
		if after != nil && after.ranges != nil && after.clause != m.clause {
			return nil // that file has lines of its own; an earlier sentence may name this one's
		}
		return after
	case after == nil || after.clause != m.clause || after.ranges != nil:
		return before
	case before.clause != m.clause || after.start-m.end < m.start-before.end:
		return after
	}
	return before
}
