package codesearch

import (
	"context"
	"sync"

	"spoor/internal/lib/nearest"
)

const (
	minTypoBytes = 5
	maxTypoBytes = 64
)

// nearestName returns the name in the project that word is most likely a typo of, or "".
func nearestName(ctx context.Context, project Project, word string) (string, error) {
	want := squash(word)
	if len(want) < minTypoBytes || len(want) > maxTypoBytes || !isLetter(want[0]) {
		return "", nil
	}
	allowed := 1 + min(len(want)/10, 1)
	var (
		mu   sync.Mutex
		best place // the path holds the name
	)
	err := project.Walk(ctx, func(chunk Chunk) {
		weight := fileOf(chunk).weight
		for at := 0; at < len(chunk.Text); at++ {
			name := chunk.Text[at:skipName(chunk.Text, at)]
			at += len(name)
			if distance := typoDistance(name, want, allowed); distance > 0 && distance <= allowed {
				found := place{score: float64(allowed-distance) + weight, path: string(name)}
				mu.Lock()
				if found.compare(best) < 0 {
					best = found
				}
				mu.Unlock()
			}
		}
	})
	return best.path, err
}

// typoDistance counts the edits, a swap being one, between name, squashed, and want. Beyond allowed it is not exact.
func typoDistance(name []byte, want string, allowed int) int {
	if len(name) < len(want)-allowed || len(name) > 2*len(want) {
		return allowed + 1
	}
	var buffer [2 * maxTypoBytes]byte
	have := buffer[:0]
	for _, b := range name {
		if b != '_' {
			have = append(have, lower(b))
		}
	}
	// Typos rarely hit the first letter, while different words often differ only there.
	if len(have) == 0 || have[0] != want[0] || max(len(have)-len(want), len(want)-len(have)) > allowed {
		return allowed + 1
	}
	return nearest.Distance(have, []byte(want))
}
