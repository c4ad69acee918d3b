package redact

import (
	"slices"
	"strings"
)

const (
	// maxKeyBytes is how far a key reaches from the line that begins or ends it.
	maxKeyBytes = 32 << 10
	// maxGapBytes allows for headers, indents, quotes and the path that a search puts before each line.
	maxGapBytes = 300
	minRowBytes = 16
)

// privateKeys finds the rows of each key, from whichever of its two marks the text has. The marks stay,
// so code that only names them is unchanged.
func privateKeys(text string) (found occurrences) {
	marks := keyMarks(text)
	for i, mark := range marks {
		from, to := max(0, mark.start-maxKeyBytes), min(len(text), mark.end+maxKeyBytes)
		if i > 0 {
			from = max(from, marks[i-1].end)
		}
		if i+1 < len(marks) {
			to = min(to, marks[i+1].start)
		}
		if mark.begins {
			closed := i+1 < len(marks) && !marks[i+1].begins && to == marks[i+1].start
			found = append(found, rows(text, words(text, mark.end, to), mark.end, closed, to)...)
		} else if i == 0 {
			before := words(text, from, mark.start)
			slices.Reverse(before)
			found = append(found, rows(text, before, mark.start, true, mark.start)...)
		}
	}
	return found
}

type keyMark struct {
	start, end int
	begins     bool
}

func keyMarks(text string) (marks []keyMark) {
	for _, label := range []string{"PRIVATE KEY", "OpenVPN Static key"} {
		for at := range places(text, label) {
			from := max(0, at-40)
			begin, end := strings.LastIndex(text[from:at], "BEGIN "), strings.LastIndex(text[from:at], "END ")
			if start := max(begin, end); start >= 0 && strings.HasSuffix(strings.TrimSuffix(text[:from+start], " "), "-") {
				marks = append(marks, keyMark{start: from + start, end: at + len(label), begins: begin > end})
			}
		}
	}
	slices.SortFunc(marks, func(a, b keyMark) int { return a.start - b.start })
	return marks
}

// words returns the runs of base64 that are no part of a name, a path or a header.
func words(text string, from, to int) (found occurrences) {
	for at := from; at < to; at++ {
		if text[at] == '\\' && at+1 < to && text[at+1] != '/' { // an escape, such as \n
			at++
			continue
		}
		end := runEnd(text[:to], at, "+/=")
		if end > at && (at == 0 || !strings.ContainsRune("._(", rune(text[at-1]))) && (end == len(text) || !strings.ContainsRune(".:_(", rune(text[end]))) {
			found = append(found, occurrence{start: at, end: end})
		}
		at = max(at, end-1)
	}
	return found
}

// rows takes words, going away from a mark, for as long as rows of a key follow closely.
// If the key is closed, the short row before its end counts too.
func rows(text string, words occurrences, mark int, closed bool, end int) (found occurrences) {
	reached, last := occurrence{start: mark, end: mark}, -1
	for _, word := range words {
		if max(word.start-reached.end, reached.start-word.end) > maxGapBytes {
			break
		}
		if row := text[word.start:word.end]; len(row) >= minRowBytes && (len(row) >= 40 || strings.ContainsAny(row, "0123456789+/=")) {
			found, reached, last = append(found, word), word, max(last, word.end)
		}
	}
	if !closed || last < 0 || end-last > maxGapBytes {
		return found
	}
	for _, word := range words {
		if word.start >= last && word.end-word.start >= 4 && strings.Trim(text[word.start:word.end], "0123456789") != "" {
			found = append(found, word)
		}
	}
	return found
}
