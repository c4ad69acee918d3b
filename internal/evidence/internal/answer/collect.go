package answer

import (
	"cmp"
	"slices"
	"strings"

	"spoor/internal/evidence/internal/token"
)

// collect fills a sentence's exported fields, once every line reference has its file. It returns the folder named last.
func (s *Sentence) collect(folder string) string {
	s.LeadsIn = len(s.mentions) == 0 && presentsLines(s.text[s.start:s.end])
	var cited []extent
	for i, m := range s.mentions {
		folder = cmp.Or(m.folder, folder)
		if m.ranges != nil {
			cited = append(cited, s.addCitations(i, folder, cited))
		}
		if m.cited || m.ranges != nil {
			m.quote = nil
			continue
		}
		// "a.py:3: `conf/b.json`" gives a path as the line's text.
		if m.quote == nil && m.isFile() && m.literal != "" && i > 0 && s.mentions[i-1].ranges != nil && s.gap(i-1, i) == ":" {
			m.quote = &Quote{Text: m.literal}
		}
		if m.quote != nil {
			s.addQuote(i)
		}
		if m.literal != "" && s.text != nil {
			s.readValue(i)
		}
	}
	// Lines choose first: a span that could be theirs or a commit's is given as today's text.
	s.findBeside(cited, false)
	s.findBeside(cited, true)
	for i, e := range slices.Backward(cited) {
		closes := s.text != nil && s.end == len(s.text) && strings.Trim(string(s.text[s.mentions[e.last].end:]), " )]:") == ""
		for _, c := range e.citations {
			c.Closes = closes || c.Listed && i+1 < len(cited) && cited[i+1].citations[0].Listed && cited[i+1].citations[0].Closes
		}
	}
	return folder
}

// extent is the mentions that make up a reference, from first to last: its lines, and its file if that is beside them.
type extent struct {
	first, last int
	citations   []*Citation
}

func (s *Sentence) addCitations(i int, folder string, earlier []extent) extent {
	m, e := s.mentions[i], extent{first: i, last: i}
	isItsFile := func(j int) bool {
		return s.mentions[j].cited && s.mentions[j].ranges == nil && s.mentions[j].path == m.path
	}
	if i > 0 && isItsFile(i-1) && onlyWords(s.between(i-1, i), fileThenLinesWords) {
		e.first--
	} else if i+1 < len(s.mentions) && isItsFile(i+1) && onlyWords(s.between(i, i+1), linesThenFileWords) {
		e.last++
	}
	listed := len(m.ranges) > 1
	if n := len(earlier) - 1; n >= 0 && earlier[n].last+1 == e.first && s.lists(earlier[n].last, e.first) {
		listed, earlier[n].citations[0].Listed = true, true
	}
	for _, r := range m.ranges {
		c := &Citation{Path: m.path, Folder: folder, Range: r, Commit: m.commit, Position: Position{m.clause, i}, Spans: m.spans, Listed: listed, Contradicted: m.contradicted}
		e.citations, s.Citations = append(e.citations, c), append(s.Citations, c)
	}
	return e
}

func (s *Sentence) addQuote(i int) {
	m := s.mentions[i]
	m.quote.Position, m.literal = Position{m.clause, i}, m.quote.Text
	s.Quotes = append(s.Quotes, m.quote)
	if s.text == nil {
		return
	}
	m.quote.Word = s.wordAt(strings.Trim(m.quote.Text, `"'`), m.start, m.end)
	if i > 0 && s.lists(i-1, i) {
		m.quote.Previous = s.mentions[i-1].quote
	}
	if i+1 < len(s.mentions) && (s.mentions[i+1].ranges != nil || s.mentions[i+1].cited) {
		gap := s.between(i, i+1)
		m.quote.Joint = hasWord(gap, "are 都 заданы определены") &&
			onlyWords(gap, "are both all defined set declared at on in 都 定 義 义 設 设 在 於 于 位 заданы определены в на")
	}
}

// lists reports whether two mentions are items of one list.
func (s *Sentence) lists(i, j int) bool {
	gap := s.gap(i, j)
	return gap != "" && onlyWords(s.between(i, j), listWords) && !strings.ContainsAny(gap, "()|:\n")
}

// gap returns what stands between two mentions, without spaces.
func (s *Sentence) gap(i, j int) string {
	return strings.ReplaceAll(string(s.between(i, j)), " ", "")
}

// findBeside gives each citation the spans that only punctuation keeps from it. Where two citations could have a span,
// the closer tie wins: "`x` (a.py:1)", then "a.py:1: `x`", then "`x`: a.py:1", and last the same across a line break.
func (s *Sentence) findBeside(cited []extent, commits bool) {
	for _, tie := range []struct {
		after        bool
		marks, needs string
	}{
		{false, "([【", "([【"}, {true, ":—–-→=>(", ""}, {true, ")]】:—–→", ":—–→"}, {false, "[:—–-→<←@", ""},
		{true, ")]】:\n", "\n"}, {false, "(:\n", "\n"},
	} {
		for _, e := range cited {
			c, i, j := e.citations[0], e.first-1, e.first
			span := i
			if tie.after {
				i, j, span = e.last, e.last+1, e.last+1
			}
			if c.Commit != commits || c.Listed || i < 0 || j >= len(s.mentions) || tie.needs == "\n" && c.Beside != nil {
				continue
			}
			q, gap := s.mentions[span].quote, s.gap(i, j)
			if q == nil || q.Owned || strings.Trim(gap, tie.marks) != "" || tie.needs != "" && !strings.ContainsAny(gap, tie.needs) {
				continue
			}
			q.Owned, c.Beside = true, append(c.Beside, q)
			slices.SortFunc(c.Beside, func(a, b *Quote) int { return b.Index - a.Index })
		}
	}
}

// IsLabel reports whether the sentence has hardly a word besides its citations and spans, as "Source: a.py:3" has.
func (s *Sentence) IsLabel() bool {
	size := 0
	for _, word := range words(s.plain()) {
		size += 2
		if token.IsCJK([]rune(word)[0]) {
			size--
		}
	}
	return size <= 4
}

// Introduces reports whether the sentence ends with a colon.
func (s *Sentence) Introduces() bool {
	return strings.HasSuffix(strings.TrimSpace(string(s.text[s.start:s.end])), ":")
}

// plain returns the sentence's text with its citations blanked.
func (s *Sentence) plain() []rune {
	text := slices.Clone(s.text[s.start:s.end])
	for _, m := range s.mentions {
		for i := m.start; i < min(m.end, s.end) && (m.ranges != nil || m.cited); i++ {
			text[i-s.start] = taken
		}
	}
	return text
}
