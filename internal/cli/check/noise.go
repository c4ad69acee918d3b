package check

import (
	"path"
	"strings"
)

var (
	// saysLine matches the forms that code and issue numbers do not share, as they do f.x(3), line32 and org/repo#12.
	saysLine = pattern(`\S[:：] ?\p{Nd}|[#:]L\d|(?i:line|стр)\D|行|^\p{Nd}`)
	// manPage matches resolv.conf(5).
	manPage = pattern(`\S\([1-8]\)?$`)
)

// isNoise reports whether an ordinary document hardly meant a citation. In a short answer, "line 3" belongs to
// the file that was named last, however long ago. In a manual it does not.
func isNoise(t text, c Citation, found match) bool {
	if c.Status == Moved || c.Status == Holds && c.Quoted {
		return false
	}
	span, name := c.mention.Spans[0], path.Base(slashed(c.mention.Written))
	written := t.string[span[0]:span[1]]
	switch {
	case found.foreign && !saysLine().MatchString(written), manPage().MatchString(written):
		return true
	case strings.Contains(written, name), strings.Contains(written, "]("):
		return false
	}
	sentence := sentenceAround(t, span)
	if strings.Contains(sentence, name) {
		return false
	}
	quote, _, _ := strings.Cut(c.Quote, "\n")
	leadsIn := strings.HasSuffix(strings.TrimSpace(t.line(t.lineAt(span[0]))), ":")
	return found.file == nil || !c.Quoted || !leadsIn && !strings.Contains(sentence, quote) || !namedAbove(t, span[1], name)
}

// sentenceAround looks only so far, which keeps a long paragraph's check linear.
func sentenceAround(t text, span [2]int) string {
	const reach = 400
	before, after := t.string[max(span[0]-reach, 0):span[0]], t.string[span[1]:min(span[1]+reach, len(t.string))]
	for _, end := range []string{". ", ".\n", ".\r", "。", "\n\n", "\n\r\n"} {
		if at := strings.LastIndex(before, end); at >= 0 {
			before = before[at+len(end):]
		}
		after, _, _ = strings.Cut(after, end)
	}
	return before + after
}

// namedAbove reports whether name is in the paragraph that ends at offset, or in the one before, which may be its heading.
func namedAbove(t text, offset int, name string) bool {
	const reach = 8000
	above := strings.ReplaceAll(t.string[max(offset-reach, 0):offset], "\r", "")
	at := strings.LastIndex(above, name)
	return at >= 0 && strings.Count(above[at:], "\n\n") <= 1
}
