package answer

import (
	"slices"
	"strings"

	"spoor/internal/evidence/internal/token"
)

// Words that may stand before a value. Only the telling ones show that it is one.
const (
	valueWords   = "value set equals defaults 值 значение значением равно равен равна"
	valueFillers = valueWords + " is are equal default to current currently has the of with a as string its it s which and " +
		"它 的 其 目 前 預 設 设 默 认 被 定 置 是 為 为 成 等 於 于 имеет его её ее со и"
)

// readValue notes mention i if the words around it give it as a value.
func (s *Sentence) readValue(i int) {
	value := s.mentions[i]
	lead := s.text[s.start:value.start]
	if i > 0 {
		lead = s.between(i-1, i)
	}
	switch key := s.keyBefore(i); {
	case key != nil && s.assigns(key, lead, value):
		s.Values = append(s.Values, Value{Key: key.quote.Text, Text: value.literal})
	case i > 0 && s.mentions[i-1].quote != nil && onlyWords(lead, valueFillers) && slices.Equal(words(lead), []string{"is", "the", "value", "of"}):
		s.Values = append(s.Values, Value{Key: value.literal, Text: s.mentions[i-1].literal})
	case onlyWords(lead, valueFillers) && !hasWord(lead, "of") &&
		(hasWord(lead, valueWords) || hasWord(lead, "it which 它") && hasWord(lead, "is s 是") && s.closes(value)):
		s.Values = append(s.Values, Value{Text: value.literal})
	case i == 0 && value.quote != nil && presentsLines(lead):
		s.Values = append(s.Values, Value{Text: value.literal, Verbatim: true})
	}
}

// keyBefore returns the quote before mention i in its clause. A citation may come between: "`a` at a.py:3 is `b`".
func (s *Sentence) keyBefore(i int) *mention {
	k := i - 1
	for k > 0 && k > i-3 && (s.mentions[k].ranges != nil || s.mentions[k].cited) && onlyWords(s.between(k-1, k), fileThenLinesWords+" of") {
		k--
	}
	if k < 0 || s.mentions[k].quote == nil || s.mentions[k].clause != s.mentions[i].clause {
		return nil
	}
	return s.mentions[k]
}

// assigns reports whether the gap between two quotes makes the second the value of the first.
func (s *Sentence) assigns(key *mention, gap []rune, value *mention) bool {
	if !onlyWords(gap, valueFillers) || hasWord(gap, "which") {
		return false
	}
	verbs := s.text[max(s.start, key.start-maxGap):key.start]
	switch {
	case hasWord(gap, "of") && hasWord(gap, "is are") && hasWord(gap, "value default") && !hasWord(gap, "to"), hasWord(gap, "a") && !hasWord(gap, "value"):
		return false // "is the default of", "is a"
	case onlyWords(gap, "is 是") && s.owns(value):
		return false // "is `b`'s default"
	case hasWord(gap, valueWords+" is 是 為 为 成 等"), hasWord(gap, "to as") && hasWord(verbs, "sets set setting defines"):
		return true
	}
	marks := strings.TrimSpace(string(gap))
	return len(words(gap)) == 0 &&
		(strings.ContainsAny(marks, "=:|—→") || marks == "(" && cursor{s.text, value.end}.skipSpace().on(")"))
}

// owns reports whether m is in the possessive.
func (s *Sentence) owns(m *mention) bool {
	after := cursor{s.text, m.end}.skipSpace()
	return after.on("'’") && after.peek(1) == 's' || after.peek(0) == '的' && token.IsCJK(after.peek(1))
}

// closes reports whether no word follows m in its sentence.
func (s *Sentence) closes(m *mention) bool {
	return m == s.mentions[len(s.mentions)-1] && !token.HasWord(string(s.text[min(m.end, s.end):s.end]))
}

// presentsLines reports whether text says no more than "here is what that line holds".
func presentsLines(text []rune) bool {
	const telling = "line lines code content contents snippet quote reads says has contains here 行 碼 码 容 文 строка код содержимое"
	return onlyWords(text, telling+" it its that this the is are s exact relevant text of on as follows "+
		"該 该 這 这 那 此 一 的 程 式 代 內 内 原 如 下 是 為 为 эта вот сама строки") && hasWord(text, telling)
}

func hasWord(text []rune, list string) bool {
	return slices.ContainsFunc(words(text), func(w string) bool { return among(w, list) })
}
