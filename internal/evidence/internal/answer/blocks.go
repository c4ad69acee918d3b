package answer

import (
	"slices"
	"strings"
)

// splitter cuts Markdown into blocks. It is more forgiving than CommonMark, as models are careless.
type splitter struct {
	blocks     []*Block
	afterBlank bool
	fence      string // the marker that closes the open fence
	lineColumn []bool
}

const codeIndent = 4

func splitBlocks(text string) []*Block {
	var s splitter
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		if s.fence != "" {
			s.addFenced(line)
		} else {
			s.add(line)
		}
	}
	at := 0
	for _, b := range s.blocks {
		for _, line := range append([]string{strings.Trim(b.info, ">\n")}, b.lines...) {
			at += max(strings.Index(text[at:], line), 0)
			b.offsets = append(b.offsets, at)
			at += len(line)
		}
	}
	return s.blocks
}

// locate gives each mention of lines its bytes in the text.
func (b *Block) locate(mentions []*mention) {
	var offsets []int // of each character, and of each line's end
	for i, line := range b.lines {
		for at := range line + "\n" {
			offsets = append(offsets, b.offsets[i+1]+at)
		}
	}
	for _, m := range mentions {
		if m.ranges != nil {
			m.spans = [][2]int{{offsets[m.start], offsets[m.end]}}
		}
	}
}

func (s *splitter) last() *Block {
	if len(s.blocks) == 0 {
		return &Block{Kind: Heading}
	}
	return s.blocks[len(s.blocks)-1]
}

func (s *splitter) addFenced(line string) {
	b := s.last()
	if strings.HasPrefix(b.info, ">") {
		line = strings.TrimPrefix(strings.TrimLeft(line, " "), ">")
	}
	if strings.HasSuffix(line, s.fence) {
		line = strings.TrimRight(line, s.fence[:1])
		s.fence = ""
	}
	b.lines = append(b.lines, line)
}

func (s *splitter) add(line string) {
	text := strings.TrimLeft(line, " \t>")
	margin := line[:len(line)-len(text)]
	indent := len(margin) + (codeIndent-1)*strings.Count(margin, "\t")
	if strings.Trim(text, "-*_=\t ") == "" {
		s.afterBlank, s.lineColumn = true, nil
		return
	}
	before, marker, info := cutFenceOpening(text)
	switch {
	case marker != "":
		if before != "" {
			s.add(margin + before)
		}
		if strings.Contains(margin, ">") {
			info = ">" + info
		}
		s.start(&Block{Kind: Fence, Indent: indent, info: info})
		s.fence = marker
	case s.continuesIndentedCode(indent):
		s.last().lines = append(s.last().lines, text)
	case s.startsIndentedCode(indent, text):
		s.start(&Block{Kind: Fence, Indent: indent, info: indentedInfo, lines: []string{text}})
	default:
		s.addProse(text, indent)
	}
	s.afterBlank = false
}

// indentedInfo marks code that is set off by indentation alone. No real info string has a newline.
const indentedInfo = "\n"

func (s *splitter) continuesIndentedCode(indent int) bool {
	return indent >= codeIndent && s.last().info == indentedInfo
}

func (s *splitter) startsIndentedCode(indent int, text string) bool {
	_, isItem := cutListMarker(text)
	last := s.last()
	return indent >= codeIndent && s.afterBlank && last.Kind == Paragraph && last.Indent == 0 &&
		!isItem && !strings.Contains(text, "`")
}

func (s *splitter) addProse(text string, indent int) {
	last := s.last()
	item, isItem := cutListMarker(text)
	switch {
	case isTableRule(text):
		if len(last.lines) > 0 && last.Kind != Fence {
			s.lineColumn = lineColumns(last.lines[len(last.lines)-1])
		}
	case text[0] == '|' || s.lineColumn != nil && strings.Contains(text, "|"):
		s.start(&Block{Kind: Row, Indent: indent, lines: []string{strings.TrimPrefix(text, "|")}, lineColumn: s.lineColumn})
	case text[0] == '#' && strings.HasPrefix(strings.TrimLeft(text, "#"), " "):
		s.start(&Block{Kind: Heading, lines: []string{strings.TrimLeft(text, "# ")}})
	case isItem:
		s.start(&Block{Kind: Item, Indent: indent, lines: []string{item}})
	case !s.afterBlank && (last.Kind == Paragraph || last.Kind == Item):
		last.lines = append(last.lines, text)
	default:
		s.start(&Block{Kind: Paragraph, Indent: indent, lines: []string{text}})
	}
}

func (s *splitter) start(b *Block) {
	b.Passage = s.last().Passage
	if !s.continuesPassage(b) {
		b.Passage++
	}
	s.blocks = append(s.blocks, b)
}

func (s *splitter) continuesPassage(b *Block) bool {
	last := s.last()
	switch {
	case b.Kind == Heading:
		return false
	case b.Kind == Fence, last.Kind == Heading, b.Indent > 0:
		return true
	case last.Kind == Fence:
		return len(s.blocks) == 1 // a fence that opens the answer is explained by what follows
	case !s.afterBlank:
		return true
	}
	lead := strings.TrimRight(last.lines[len(last.lines)-1], "*_")
	text := strings.TrimRight(b.lines[0], ".。")
	onlyCode := strings.HasPrefix(text, "`") && strings.HasSuffix(text, "`") && strings.Count(text, "`") == 2
	return strings.HasSuffix(lead, ":") || strings.HasSuffix(lead, "：") || onlyCode && last.Kind == Paragraph
}

// cutFenceOpening finds a fence that opens at the start of a line, or after its prose.
func cutFenceOpening(text string) (before, marker, info string) {
	at := strings.Index(text, "```")
	if strings.HasPrefix(text, "~~~") {
		at = 0
	}
	if at < 0 {
		return "", "", ""
	}
	info = strings.TrimLeft(text[at:], text[at:at+1])
	if strings.Contains(info, "`") || at > 0 && strings.Contains(info, " ") {
		return "", "", ""
	}
	return text[:at], text[at : len(text)-len(info)], strings.TrimSpace(info)
}

func cutListMarker(text string) (string, bool) {
	markers := []string{"- ", "* ", "+ ", "• "}
	rest := strings.TrimLeft(text, "0123456789")
	if digits := len(text) - len(rest); digits > 3 {
		return text, false
	} else if digits > 0 {
		markers = []string{". ", ") ", "、", "．"}
	}
	for _, marker := range markers {
		if item, ok := strings.CutPrefix(rest, marker); ok {
			return item, true
		}
	}
	return text, false
}

func isTableRule(text string) bool {
	return strings.Trim(text, "|-: ") == "" && strings.Contains(text, "|") && strings.Contains(text, "-")
}

// lineColumns marks the columns whose heading says that they hold line numbers.
func lineColumns(header string) []bool {
	var columns []bool
	for cell := range strings.SplitSeq(strings.TrimPrefix(header, "|"), "|") {
		words := strings.FieldsFunc(strings.ToLower(cell), func(r rune) bool { return strings.ContainsRune(" *_`#№.()/:", r) })
		words = slices.DeleteFunc(words, func(w string) bool {
			return among(w, "no number numbers num range s at source номер номера")
		})
		columns = append(columns, len(words) == 1 &&
			among(words[0], "line lines ln lineno location 行 行號 行号 行數 行数 所在行 位置 строка строки строк стр"))
	}
	return columns
}

// among reports whether word is in a space-separated list. Lists in this form cost nothing at start-up.
func among(word, list string) bool {
	if word == "" || strings.Contains(word, " ") {
		return false
	}
	for at := 0; ; at++ {
		i := strings.Index(list[at:], word)
		if i < 0 {
			return false
		}
		at += i
		if end := at + len(word); (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
	}
}
