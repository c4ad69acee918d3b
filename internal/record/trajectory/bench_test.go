package trajectory

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"spoor/internal/record/event"
	"spoor/internal/record/sqlite"
)

// long is a session whose every turn reads 44 lines, and whose every eighth trims.
func long(events int) *record {
	r, text := newRecord(), configText+strings.Repeat("\nOTHER_SETTING = os.environ.get(\"OTHER\")", 40)
	for turn := 1; len(r.all) < events; turn++ {
		if r.ask("Where is the timeout?"); turn%8 == 0 {
			r.trim()
		}
		r.read("src/config.py", text).answer(rightAnswer)
	}
	return r
}

// callsAlone is a session as an MCP host makes it.
func callsAlone(events int) *record {
	r := newRecord()
	for n := 1; len(r.all) < events; n++ {
		id := fmt.Sprint("c", n)
		r.add(&event.ToolCall{ID: id, Name: "add", Args: json.RawMessage(`{}`)}, &event.ToolResult{ID: id, Name: "add", Success: true})
	}
	return r
}

func BenchmarkSession(b *testing.B) {
	for _, events := range []int{10_000, 100_000} {
		log, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "spoor.db"))
		check(b, err)
		b.Cleanup(func() { check(b, log.Close()) })
		lease, err := log.TryAcquire(b.Context(), "k")
		check(b, err)
		check(b, lease.Append(b.Context(), 0, long(events).all...))
		lease.Release()
		dir, s := b.TempDir(), Session{Key: "k", Events: log.Snapshot(b.Context(), "k")}
		bundle := func(b *testing.B) {
			_, err := WriteBundle(dir, s, testKey(1))
			check(b, err)
		}
		bundle(b)
		measure(b, fmt.Sprint("export/", events), bundle)
		measure(b, fmt.Sprint("atif/", events), func(b *testing.B) {
			_, err := WriteATIF(dir, s)
			check(b, err)
		})
		measure(b, fmt.Sprint("verify/", events), func(b *testing.B) {
			if report := verified(b, dir, Options{}); !report.OK {
				b.Fatal(report.Fault)
			}
		})
	}
}

// measure adds the peak of the heap, garbage included, to a benchmark.
func measure(b *testing.B, name string, work func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		runtime.GC()
		peak := make(chan uint64)
		defer func() { b.ReportMetric(float64(<-peak)/(1<<20), "peak-heap-MiB") }()
		done := make(chan struct{})
		defer close(done)
		go func() {
			sample, most := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
			for tick := time.Tick(time.Millisecond); ; {
				select {
				case <-tick:
					metrics.Read(sample)
					most = max(most, sample[0].Value.Uint64())
				case <-done:
					peak <- most
					return
				}
			}
		}()
		for b.Loop() {
			work(b)
		}
	})
}
