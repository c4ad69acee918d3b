// Package nearest finds the name that someone probably meant, for use in a hint.
package nearest

import "strings"

// Name returns the candidate closest to a misspelt name, or "" when none is close.
func Name(name string, candidates []string) string {
	wanted := fold(name)
	best, bestDistance := "", max(len(wanted)/3, 1)+1
	for _, candidate := range candidates {
		if d := Distance(wanted, fold(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

func fold(name string) []rune {
	return []rune(strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name)))
}

// Distance counts insertions, deletions, substitutions and swaps of neighbours. A swap is the commonest typo, and
// Levenshtein libraries count it as two edits. If a is over twice as long as b, the result is only an upper bound.
func Distance[T byte | rune](a, b []T) int {
	if len(a) > 2*len(b)+2 {
		return len(a)
	}
	twoBack, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		twoBack, previous, row = previous, row, twoBack
		row[0] = i + 1
		for j := range b {
			substitution := previous[j]
			if a[i] != b[j] {
				substitution++
			}
			row[j+1] = min(substitution, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoBack[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
