package record_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/postgres"
)

// fill adds sessions of one turn, from 20 senders. Each has a word of its own, and one that a tenth of them share.
func fill(b *testing.B, store record.Store, from, to int) {
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for n := from + writer; n < to; n += 4 {
				at, sender := time.Unix(int64(n), 0), fmt.Sprint("s", n%20)
				lease := must(store.TryAcquire(b.Context(), fmt.Sprint("sender:", sender, ":k", n)))
				must(0, lease.Append(b.Context(), 0, event.Event{Time: at, Data: &event.SessionStarted{ID: fmt.Sprint("id-", n), Sender: sender}},
					event.Event{Time: at, Data: &event.TurnStarted{Question: fmt.Sprintf("Where is the timeout of service%d in group%d? 超时在哪里", n, n%10)}},
					event.Event{Time: at, Data: &event.TurnEnded{Answer: "It is set at src/config.py:4: `TIMEOUT_SECONDS = 30`.", Verdict: "verified"}}))
				lease.Release()
			}
		})
	}
	writers.Wait()
	if shared, ok := store.(*postgres.Store); ok {
		must(0, shared.Analyze(b.Context()))
	}
}

// BenchmarkFindingASession logs the median time of a page of 100, among 10,000 and among 100,000 sessions.
func BenchmarkFindingASession(b *testing.B) {
	for kind, start := range backends {
		b.Run(kind, func(b *testing.B) {
			store, times := must(start(b)(b).open()), map[string][]time.Duration{}
			defer store.Close()
			asked := []string{"", "service7", "group3", "timeout", "超时 group3", "s3:", "s3:timeout", "s7:service7"}
			for _, span := range [][2]int{{0, 10_000}, {10_000, 100_000}} {
				fill(b, store, span[0], span[1])
				for _, text := range asked {
					q := record.Query{Words: strings.Fields(text), Limit: 100}
					if sender, words, own := strings.Cut(text, ":"); own {
						q.Sender, q.Prefix, q.Words = sender, "sender:"+sender+":", strings.Fields(words)
					}
					var took []time.Duration
					for range 101 {
						started := time.Now()
						if len(must(store.Sessions(b.Context(), q))) == 0 {
							b.Fatalf("%q found nothing", text)
						}
						took = append(took, time.Since(started).Round(10*time.Microsecond))
					}
					slices.Sort(took)
					times[text] = append(times[text], took[len(took)/2])
				}
			}
			for _, text := range asked {
				b.Logf("%q: %v, ratio %.1f", text, times[text], float64(times[text][1])/float64(times[text][0]))
			}
		})
	}
}
