package record

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"spoor/internal/lib/clip"
	"spoor/internal/lib/words"
	"spoor/internal/record/event"
)

const (
	// recentSessions are also searched for any part of a word, which no index of words can do.
	recentSessions  = 500
	maxIndexedBytes = 16 << 10
	maxSoughtTerms  = 32
)

// Search answers a query that has Words. They must each occur as a word in the session's key, questions or answers,
// or in a recent session as any part of its key or latest question. A single word may also be the session's id.
// list returns what the rest of a query selects among the sessions that have all of some terms.
func Search(q Query, list func(q Query, terms []string) ([]Summary, error)) ([]Summary, error) {
	sought, rest := q.Words, q
	rest.Words, rest.Offset, rest.Limit = nil, 0, recentSessions
	found, err := list(rest, nil)
	found = slices.DeleteFunc(found, func(s Summary) bool {
		text := strings.ToLower(strings.TrimPrefix(s.Key, q.Prefix) + "\n" + s.Question)
		return slices.ContainsFunc(sought, func(word string) bool {
			return !strings.Contains(text, strings.ToLower(word)) && !strings.EqualFold(word, s.ID)
		})
	})
	add := func(q Query, terms []string) {
		more, failure := list(q, terms)
		found, err = append(found, more...), cmp.Or(err, failure)
	}
	if rest.Limit = 0; q.Limit > 0 {
		rest.Limit = q.Offset + q.Limit
	}
	if terms := termsOf(strings.Join(sought, " "), false); terms != nil {
		add(rest, terms[:min(len(terms), maxSoughtTerms)])
	}
	if len(sought) == 1 && q.ID == "" {
		rest.ID = strings.ToLower(sought[0])
		add(rest, nil)
	}
	seen := map[string]bool{}
	found = slices.DeleteFunc(found, func(s Summary) (again bool) {
		again, seen[s.Key] = seen[s.Key], true
		return again
	})
	slices.SortFunc(found, func(a, b Summary) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(b.Key, a.Key)) })
	found = found[min(q.Offset, len(found)):]
	return found[:min(cmp.Or(q.Limit, len(found)), len(found))], err
}

// Terms returns what a store's index holds for an event of the session with that key. They are stored, so they never change.
func Terms(key string, kind event.Type, body []byte) []string {
	var said struct{ Sender, Question, Follows, Answer string }
	if kind != event.TypeSessionStarted && kind != event.TypeTurnStarted && kind != event.TypeTurnEnded || json.Unmarshal(body, &said) != nil {
		return nil
	}
	if kind == event.TypeSessionStarted {
		return termsOf(strings.TrimPrefix(key, "sender:"+said.Sender+":"), true)
	}
	return termsOf(clip.Bytes(cmp.Or(said.Follows, said.Question, said.Answer), maxIndexedBytes), true)
}

// termsOf hashes the stem of each word, so that an index keeps no text of a deleted session. Chinese has a term for each pair
// of characters. With parts, it has one for each character too, and a name such as maxRetries one for each of its words.
func termsOf(text string, withParts bool) (terms []string) {
	add := func(word string) {
		hash := fnv.New64a()
		hash.Write([]byte(words.WholeStem(words.WholeStem(word)))) // the stem of лимита is лимит, and its stem is лим
		terms = append(terms, "t"+strconv.FormatUint(hash.Sum64()>>12, 36))
	}
	inWord := func(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) || words.IsUnspaced(r) }) {
		add(word)
		if parts := words.Split(word); withParts && len(parts) > 1 {
			for _, part := range slices.DeleteFunc(parts, func(part string) bool { return len(part) < 3 || part[0] <= '9' }) {
				add(part)
			}
		}
	}
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) || !words.IsUnspaced(r) }) {
		for _, part := range words.Split(run) {
			if withParts || part == run || utf8.RuneCountInString(part) == 2 {
				add(part)
			}
		}
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}
