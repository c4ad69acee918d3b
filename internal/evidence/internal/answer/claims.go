package answer

import "slices"

// collect fills a sentence's exported fields, once every line reference has its file.
func (s *Sentence) collect() {
	seen := map[Citation]bool{}
	for i, m := range s.mentions {
		for _, r := range m.ranges {
			c := Citation{Path: m.path, Range: r, Contradicted: m.contradicted}
			if !seen[c] {
				seen[c] = true
				c.Clause = m.clause
				s.Citations = append(s.Citations, &c)
			}
		}
		if m.number != "" {
			s.Numbers = append(s.Numbers, m.number)
		}
		if m.cited || m.ranges != nil {
			m.quote = nil
			continue
		}
		if m.quote != nil {
			m.quote.Clause, m.literal = m.clause, m.quote.Text
			s.Quotes = append(s.Quotes, m.quote)
		}
		if m.literal != "" && s.text != nil {
			s.readValue(i)
			s.readJointSubject(i)
		}
	}
}

// readValue notes mention i if the words before it give it as a value.
func (s *Sentence) readValue(i int) {
	value := s.mentions[i]
	if i == 0 {
		lead := s.text[s.start:value.start]
		if onlyWords(lead, "its it s the current currently default is to value set equals "+
			"它 的 其 目 前 預 設 默 认 值 是 為 为 его её ее значение равно") && hasWord(lead, "value set equals 值 значение") {
			s.Values = append(s.Values, Value{Text: value.literal})
		}
		return
	}
	k, gap := i-1, s.between(i-1, i)
	// The citation may come between: "`a` at a.py:3 is `b`".
	for k > 0 && k > i-3 && (s.mentions[k].ranges != nil || s.mentions[k].cited) && onlyWords(s.between(k-1, k), fileThenLinesWords+" of") {
		k--
	}
	key := s.mentions[k]
	if key.quote == nil || key.clause != value.clause || !onlyWords(gap, "is are equal equals set defaults default to "+
		"currently has the value of with a 的 值 被 設 设 定 置 是 為 为 成 等 於 于 равно равен равна имеет значение") {
		return
	}
	lead := s.text[max(s.start, key.start-maxGap):key.start]
	if hasWord(gap, "is equals set defaults value 是 為 为 成 等 равно равен равна значение") || slices.Contains(gap, '=') ||
		hasWord(gap, "to") && hasWord(lead, "sets set setting") {
		s.Values = append(s.Values, Value{Key: key.quote.Text, Text: value.literal})
	}
}

// readJointSubject links the quotes of "`a` and `b` are at ...", which claims the lines for both.
func (s *Sentence) readJointSubject(i int) {
	if i+1 == len(s.mentions) || s.mentions[i].quote == nil {
		return
	}
	if next := s.mentions[i+1]; next.ranges == nil && !next.cited {
		return
	}
	gap := s.between(i, i+1)
	if !hasWord(gap, "are 都 заданы определены") ||
		!onlyWords(gap, "are both all defined set declared at on in 都 定 義 义 設 设 在 於 于 位 заданы определены в на") {
		return
	}
	for ; i > 0 && s.mentions[i-1].quote != nil && onlyWords(s.between(i-1, i), listWords); i-- {
		s.mentions[i].quote.With = s.mentions[i-1].quote
	}
}

func hasWord(text []rune, list string) bool {
	return slices.ContainsFunc(words(text), func(w string) bool { return among(w, list) })
}
