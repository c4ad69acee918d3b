package devbench

import (
	"context"
	"maps"
	"strings"
	"sync"

	"spoor/internal/devbench/codesearch"
)

// LookUp runs each test on the names and the text of the files that a search would read, and says which ones passed.
// It shows no line. If it could not read all of those files, it leaves out the tests that did not pass.
func (b *Bench) LookUp(ctx context.Context, tests map[string]func(text string) bool) map[string]bool {
	opened, err := b.open()
	if err != nil {
		return nil
	}
	defer opened.close()
	start, err := opened.find(ctx, "")
	if err != nil {
		return nil
	}
	defer start.release()
	ctx, allFound := context.WithCancel(ctx)
	defer allFound()
	var passed sync.Map
	s := &search{walker: walker{bench: opened}, start: start}
	err = s.Walk(ctx, func(chunk codesearch.Chunk) {
		text, left := strings.ToLower(chunk.Path+"\n"+string(chunk.Text)), 0
		for name, test := range tests {
			if _, done := passed.Load(name); !done && test(text) {
				passed.Store(name, true)
			} else if !done {
				left++
			}
		}
		if left == 0 {
			allFound()
		}
	})
	found := map[string]bool{}
	for name := range tests {
		_, found[name] = passed.Load(name)
	}
	maps.DeleteFunc(found, func(_ string, is bool) bool { return !is && (err != nil || s.gaps.outOfTime.Load()) })
	return found
}
