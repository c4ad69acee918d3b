// Package rank has the BM25 formula, and orders a few thousand short texts by it.
package rank

import (
	"cmp"
	"math"
	"slices"

	"spoor/internal/lib/words"
)

// The usual BM25 constants.
const (
	saturation   = 1.2
	lengthWeight = 0.75
)

// Rarity is the weight of a term that some of the documents hold.
func Rarity(holders, documents float64) float64 {
	return math.Log(1 + (documents-holders+0.5)/(holders+0.5))
}

// Frequency is the share of its Rarity that a term earns in one document, whose length is 1 if it is the average.
func Frequency(count, length float64) float64 {
	return count / (count + saturation*(1-lengthWeight+lengthWeight*length))
}

// Best returns the positions of up to limit documents that share a word with the query, best first.
func Best(query string, documents []string, limit int) []int {
	wanted := words.Sought(query)
	counts, lengths := make([]map[string]float64, len(documents)), make([]float64, len(documents))
	holders, total := map[string]float64{}, 0.0
	for i, document := range documents {
		counts[i] = map[string]float64{}
		for _, term := range words.Terms(document) {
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
	scores, n := make([]float64, len(documents)), float64(len(documents))
	var found []int
	for i := range documents {
		for _, term := range wanted {
			scores[i] += Rarity(holders[term], n) * Frequency(counts[i][term], lengths[i]*n/max(total, 1))
		}
		if scores[i] > 0 {
			found = append(found, i)
		}
	}
	slices.SortStableFunc(found, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return found[:min(len(found), limit)]
}
