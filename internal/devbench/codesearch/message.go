package codesearch

import (
	"bytes"
	"regexp"
	"strings"

	"spoor/internal/lib/words"
)

// minMessageBytes keeps a turn of phrase, such as "by default", from passing for a message.
const minMessageBytes = 14

// message is a query that may hold a pasted line of a log, with values where the code has placeholders.
type message struct {
	text        []byte
	placeholder *regexp.Regexp
}

func newMessage(text string) message {
	return message{
		text:        []byte(strings.ToLower(strings.Join(strings.Fields(text), " "))),
		placeholder: regexp.MustCompile(`%(\(\w+\))?[-+#\d.]*[a-z]+|[$#]?\{[^{}]*\}|\$\w+|\\.|["'` + "`]"),
	}
}

// spelledBy returns how many bytes of the query the strings on a line spell out, in order, or 0 if too few do.
func (m message) spelledBy(line []byte) int {
	open := bytes.IndexAny(line, "\"'`")
	if open < 0 {
		return 0
	}
	spelled, spaces, rest := 0, 0, m.text
	for _, piece := range m.placeholder.Split(strings.ToLower(string(line[open:])), -1) {
		trimmed := strings.Trim(piece, " .")
		if _, after, found := bytes.Cut(rest, []byte(trimmed)); found && len(trimmed) > 2 {
			spelled, spaces, rest = spelled+len(piece), spaces+strings.Count(piece, " "), after
		}
	}
	// Chinese has no spaces, and takes three bytes for a character.
	if spelled < minMessageBytes || spaces < 2 && !bytes.ContainsFunc(line[open:], words.IsUnspaced) {
		return 0
	}
	return spelled
}

// mayHoldMessage is false for a plain question, whose words a string may share by chance. A pasted message is set off, or stands alone.
func mayHoldMessage(text string) bool {
	return containsAny(text, ":", "：", `"`, " '", "`", "“", "«", "「") || !hasAnySuffix(text, "?", "？")
}
