package codesearch

import "strings"

// Only the query is stemmed. Its stems are then given every ending, so that a word of the project
// costs one comparison and no stemming.
const (
	inflections = "s es ed ing"
	derivations = "er ers or ors ion ions ation ations ment ments able al ly ity ive ure"
)

// baseForms returns word and what it may be an inflection of: parsing gives pars and parse.
// A wrong guess is harmless, as no project contains it.
func baseForms(word string) []string {
	forms := []string{word}
	for _, rule := range [][2]string{{"ies", "y"}, {"ied", "y"}, {"es", ""}, {"s", ""}, {"ed", ""}, {"ing", ""}} {
		stem, ok := strings.CutSuffix(word, rule[0])
		if !ok || len(stem+rule[1]) < 2 || rule[0] == "s" && (len(stem) < 3 && stem != "id" || hasAnySuffix(stem, "s", "u", "http")) {
			continue
		}
		switch {
		case rule[0] == "es" && !hasAnySuffix(stem, "s", "x", "ch", "sh"):
		case rule[0] == "ed" || rule[0] == "ing":
			forms = append(forms, restored(stem)...)
		default:
			forms = append(forms, stem+rule[1])
		}
	}
	return forms
}

// restored undoes what spelling does to a stem before a vowel: a dropped e, a doubled consonant.
func restored(stem string) []string {
	n := len(stem)
	switch {
	case n < 2 || !strings.ContainsAny(stem, "aeiouy"):
		return nil
	case n == 2, n == 3 && !isVowel(stem[0]) && isVowel(stem[1]) && !strings.ContainsAny(stem[2:], "xwy"):
		return []string{stem + "e"}
	case n > 3 && stem[n-1] == stem[n-2]:
		return []string{stem, stem[:n-1]}
	}
	return []string{stem, stem + "e"}
}

func isVowel(b byte) bool { return strings.IndexByte("aeiou", b) >= 0 }

// roots returns what word may be derived from: rotation gives rotate.
func roots(word string) []string {
	var found []string
	if stem, ok := strings.CutSuffix(word, "ication"); ok {
		found = append(found, stem+"y")
	}
	for ending := range strings.FieldsSeq(derivations) {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= 4 {
			found = append(found, restored(stem)...)
		}
	}
	return found
}

// withEndings spells base with each of the endings.
func withEndings(base, endings string) []string {
	if len(base) < 2 || isDigit(base[0]) {
		return nil
	}
	var forms []string
	stem, last := base[:len(base)-1], base[len(base)-1]
	for ending := range strings.FieldsSeq(endings) {
		switch {
		case ending == "s":
			if base != "http" {
				forms = append(forms, base+ending)
			}
		case len(base) < 3:
		case last == 'e' && isVowel(ending[0]):
			forms = append(forms, stem+ending)
		case last == 'y' && ending == "ation":
			forms = append(forms, stem+"ication")
		case last == 'y' && ending[0] == 'e':
			forms = append(forms, stem+"i"+ending, base+ending)
		case ending == "es" && !hasAnySuffix(base, "s", "x", "ch", "sh"):
		default:
			forms = append(forms, base+ending, base+string(last)+ending)
		}
	}
	return forms
}
