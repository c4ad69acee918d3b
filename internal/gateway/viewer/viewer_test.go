package viewer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"spoor/internal/lib/plainjson"
	"spoor/internal/record"
	"spoor/internal/record/event"
)

func sessionOf(count int, text string) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		var data event.Data = &event.SessionStarted{Root: text}
		args, _ := plainjson.Marshal(map[string]string{"query": text})
		for seq := 1; seq <= count && yield(event.Event{Seq: int64(seq), Time: time.Unix(0, 0), Data: data}, nil); seq++ {
			data = &event.ToolCall{Name: "search", Args: args}
		}
	}
}

// elements returns what the elements with such a start tag hold, each ending where a browser would end it.
func elements(page, start, name string) (texts []string) {
	for _, match := range regexp.MustCompile(`(?is)<`+start+`>(.*?)</`+name).FindAllStringSubmatch(page, -1) {
		texts = append(texts, match[1])
	}
	return texts
}

func TestAPageHoldsEveryEventWhateverItsText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"</script>", "</SCRIPT ", "<!--", "<script>", "</title>", "\n", "\r", "\u2028", `"`, "%s", "设置"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "text"), "")
		count := rapid.SampledFrom([]int{1, 2, eventsPerBlock, eventsPerBlock + 1}).Draw(t, "count")
		var page strings.Builder
		if err := WritePage(&page, text, sessionOf(count, text)); err != nil {
			t.Fatal(err)
		}
		_, body, _ := strings.Cut(page.String(), "<body>")
		blocks := elements(body, `script type="application/jsonl" data-first="\d+"`, "script")
		seq := 0
		for line := range strings.Lines(strings.Join(blocks, "")) {
			var e struct {
				Seq  int
				Data struct {
					Root string
					Args struct{ Query string }
				}
			}
			if seq++; json.Unmarshal([]byte(line), &e) != nil || e.Seq != seq || e.Data.Root+e.Data.Args.Query != text {
				t.Fatalf("event %d reads %s", seq, line)
			}
		}
		if seq != count || strings.Contains(page.String(), "<!--") || strings.Count(page.String(), "<script") != len(blocks)+2 {
			t.Fatalf("%d of %d events are there, or text became markup", seq, count)
		}
	})
}

func TestAPageAllowsOnlyItsOwnScriptAndStyle(t *testing.T) {
	var out strings.Builder
	if err := WritePage(&out, "key", sessionOf(1, "")); err != nil {
		t.Fatal(err)
	}
	page := out.String()
	script, style := elements(page, `script type="module"`, "script")[0], elements(page, "style", "style")[0]
	if want := fmt.Sprintf(`%s; script-src '%s'; style-src '%s'"`, lockdown, hashSource(script), hashSource(style)); !strings.Contains(page, want) {
		t.Errorf("the policy is not %s", want)
	}
	if !strings.Contains(page[:200], Mark) {
		t.Error("the mark is not at the start")
	}
}

func TestTheModulesOfEachPageFitInOneScript(t *testing.T) {
	for _, name := range []string{"app.js", "exported.js"} {
		script, err := load(name)
		if left := regexp.MustCompile(`(?m)^(import|export) .*`).FindString(script); err != nil || left != "" {
			t.Errorf("%s: %v; not linked: %s", name, err, left)
		}
		declared := map[string]bool{}
		for _, match := range regexp.MustCompile(`(?m)^(?:async )?(?:function\*?|const|let|class) (\w+)`).FindAllStringSubmatch(script, -1) {
			if declared[match[1]] {
				t.Errorf("%s: two modules declare %s", name, match[1])
			}
			declared[match[1]] = true
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAPageThatCannotBeWholeIsAnError(t *testing.T) {
	unreadable := func(yield func(event.Event, error) bool) { yield(event.Event{}, io.ErrUnexpectedEOF) }
	for want, err := range map[error]error{
		record.ErrNoSession: WritePage(io.Discard, "key", sessionOf(0, "")),
		io.ErrUnexpectedEOF: WritePage(io.Discard, "key", unreadable),
		io.ErrShortWrite:    WritePage(fullDisk{}, "key", sessionOf(1, "")),
	} {
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestNoFileMakesMarkupFromTextOrNamesAnotherHost(t *testing.T) {
	banned := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|\beval\(|new Function|@import|https?://[^"\s]*`)
	names, _ := fs.Glob(web, "web/*")
	for _, name := range names {
		w := httptest.NewRecorder()
		if !Serve(w, strings.TrimPrefix(name, "web/")) || w.Header().Get("Content-Security-Policy") != servedPolicy {
			t.Errorf("%s is not served under the policy", name)
		}
		for _, found := range banned.FindAllString(w.Body.String(), -1) {
			if found != "http://www.w3.org/2000/svg" {
				t.Errorf("%s has %s", name, found)
			}
		}
	}
}

// heapWatcher discards a page, and notes the most memory that was in use meanwhile.
type heapWatcher struct {
	writes int
	most   uint64
}

func (w *heapWatcher) Write(p []byte) (int, error) {
	if w.writes++; w.writes%50 == 0 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		w.most = max(w.most, stats.HeapInuse)
	}
	return len(p), nil
}

func BenchmarkWritePage(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var heap heapWatcher
			for b.Loop() {
				if err := WritePage(&heap, "key", sessionOf(count, strings.Repeat("if a < b { return }\n", 50))); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(heap.most)/(1<<20), "peak-heap-MiB")
		})
	}
}
