// Package rank orders a few thousand short texts by how well they fit a query, in any language.
package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// The usual BM25 constants.
const (
	saturation   = 1.2
	lengthWeight = 0.75
)

// stemLetters is how much of a word is compared. It stands in for a stemmer in English and Russian alike.
const stemLetters = 5

// Best returns the positions of up to limit documents that share a word with the query, best first.
func Best(query string, documents []string, limit int) []int {
	wanted := terms(query)
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	counts, lengths := make([]map[string]int, len(documents)), make([]int, len(documents))
	holders, total := map[string]int{}, 0
	for i, document := range documents {
		counts[i] = map[string]int{}
		for _, term := range terms(document) {
			lengths[i]++
			if _, found := slices.BinarySearch(wanted, term); found {
				counts[i][term]++
				if counts[i][term] == 1 {
					holders[term]++
				}
			}
		}
		total += lengths[i]
	}
	scores := make([]float64, len(documents))
	var found []int
	for i := range documents {
		length := float64(lengths[i]*len(documents)) / float64(max(total, 1))
		for _, term := range wanted {
			rarity := math.Log(1 + (float64(len(documents)-holders[term])+0.5)/(float64(holders[term])+0.5))
			count := float64(counts[i][term])
			scores[i] += rarity * count / (count + saturation*(1-lengthWeight+lengthWeight*length))
		}
		if scores[i] > 0 {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(len(found), limit)]
}

// terms splits text at spaces, punctuation and camel case. Scripts without spaces give characters and their pairs.
func terms(text string) []string {
	var all []string
	var word []rune
	var previous rune
	flush := func() {
		if len(word) > 1 || len(word) == 1 && unicode.IsDigit(word[0]) {
			all = append(all, stem(word))
		}
		word = word[:0]
	}
	for _, r := range text {
		switch {
		case isUnspaced(r):
			flush()
			all = append(all, string(r))
			if isUnspaced(previous) {
				all = append(all, string([]rune{previous, r}))
			}
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if unicode.IsUpper(r) && unicode.IsLower(previous) {
				flush()
			}
			word = append(word, unicode.ToLower(r))
		default:
			flush()
		}
		previous = r
	}
	flush()
	return all
}

func isUnspaced(r rune) bool {
	return r >= 0x3040 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

func stem(word []rune) string {
	if unicode.IsDigit(word[len(word)-1]) {
		return string(word)
	}
	for _, ending := range []string{"ing", "ed", "es", "s", "e", "ами", "ов", "ы", "и", "а", "у", "е", "я"} {
		if root, found := strings.CutSuffix(string(word), ending); found && len([]rune(root)) >= 3 {
			word = []rune(root)
			break
		}
	}
	return string(word[:min(len(word), stemLetters)])
}
