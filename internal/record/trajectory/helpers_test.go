package trajectory

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"spoor/internal/evidence"
	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop")) }

const (
	configText  = "import os\n\nTIMEOUT = 30\nNAME = \"逾時\""
	rightAnswer = "It is set at src/config.py:3: `TIMEOUT = 30`."
	wrongAnswer = "It is set at src/config.py:3: `TIMEOUT = 60`."
)

func testKey(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

// check ends a test or a benchmark on an error.
func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// record makes a session as a turn would, holding in window what a turn would have loaded.
type record struct {
	all, window session.Events
	calls       int
}

func newRecord() *record {
	return new(record).add(&event.SessionStarted{ID: "id-1", Agent: "main", Root: "/srv/lab", Version: "0.1.0"})
}

func (r *record) add(data ...event.Data) *record {
	for _, d := range data {
		e := event.Event{Seq: r.all.LastSeq() + 1, Time: time.UnixMilli(1_790_000_000_000 + r.all.LastSeq()), Data: d}
		r.all, r.window = append(r.all, e), append(r.window, e)
	}
	return r
}

func (r *record) ask(question string) *record {
	if trim := session.Last[*event.Trimmed](r.window); trim != nil {
		r.window = r.all[trim.ReadFrom-1 : len(r.all) : len(r.all)]
	}
	r.add(&event.TurnStarted{Question: question, Agent: "main", Model: "ollama/small", Require: "auto", MaxSteps: 12})
	if session.Last[*event.Context](r.window) == nil {
		r.add(&event.Context{Model: "ollama/small", System: "Cite lines.", Tools: []model.Tool{{Name: "devbench__read_file", Parameters: json.RawMessage(`{"type":"object"}`)}}})
	}
	return r
}

func (r *record) call(args string) *record {
	r.calls++
	call := model.Call{ID: fmt.Sprint("c", r.calls), Name: "devbench__read_file", Args: json.RawMessage(args)}
	return r.add(&event.Reply{Calls: []model.Call{call}, Usage: event.Usage{Requests: 1, InputTokens: 10, OutputTokens: 2}},
		&event.ToolCall{ID: call.ID, Name: call.Name, Args: call.Args})
}

func (r *record) read(path, text string) *record {
	var shown excerpt.Builder
	for i, line := range strings.Split(text, "\n") {
		fmt.Fprintf(&shown, "%d: ", i+1)
		line, clipped := strings.CutSuffix(line, clipMark)
		if shown.WriteLine(path, "v1", i+1, line); clipped {
			shown.WriteString(clipMark)
		}
		shown.WriteByte('\n')
	}
	return r.call(fmt.Sprintf(`{"path":%q}`, path)).add(&event.ToolResult{
		ID: fmt.Sprint("c", r.calls), Name: "devbench__read_file", Success: true, Executed: true, Server: "devbench",
		Observation: shown.String(), Source: &event.Source{Server: "devbench", Root: "/srv/lab", Files: shown.Files()},
	})
}

func (r *record) reject(draft string) *record {
	report := r.add(&event.Reply{Text: draft}).window.Check(draft)
	return r.add(&event.Rejected{Draft: draft, Verdict: report.Verdict, Problems: report.Problems, Feedback: report.Feedback(), Rules: evidence.Rules})
}

func (r *record) answer(text string) *record {
	r.add(&event.Reply{Text: text})
	if earlier := r.window.EarlierFiles(); len(earlier) > 0 {
		r.add(&event.Rechecked{Unchanged: earlier})
	}
	return r.add(r.window.Outcome(event.StopAnswered))
}

// trim drops all before the running turn.
func (r *record) trim() *record {
	start := r.window.LastTurn()[0].Seq
	return r.add(&event.Trimmed{ReadFrom: start, KeepFrom: start, Calls: r.calls})
}

func (r *record) stored() []event.Stored {
	stored := make([]event.Stored, len(r.all))
	for i, e := range r.all {
		body, _ := plainjson.Marshal(e.Data)
		stored[i] = event.Stored{Seq: e.Seq, Time: e.Time, Type: e.Data.Type(), Body: body}
	}
	return stored
}

// repaired is a session of ten events, with one turn whose first draft was wrong.
func repaired() *record {
	return newRecord().ask("Where is the timeout?").read("src/config.py", configText).reject(wrongAnswer).answer(rightAnswer)
}

func sessionOf(stored []event.Stored) Session {
	return Session{Key: "k", Version: "0.1.0", Events: func(yield func(event.Stored, error) bool) {
		for _, e := range stored {
			if !yield(e, nil) {
				return
			}
		}
	}}
}

func export(t testing.TB, stored []event.Stored) string {
	t.Helper()
	written, err := WriteBundle(filepath.Join(t.TempDir(), "bundle"), sessionOf(stored), testKey(1))
	check(t, err)
	return written.Dir
}

func verified(t testing.TB, dir string, options Options) Verification {
	t.Helper()
	report, err := Verify(t.Context(), dir, options)
	check(t, err)
	return report
}

func verdicts(report Verification) string {
	if report.Fault != nil {
		return report.Fault.Message
	}
	var words []string
	for _, turn := range report.Turns {
		words = append(words, string(turn.Verdict))
	}
	return strings.Join(words, " ")
}

func readFile(t testing.TB, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(text)
}

func writeFile(t testing.TB, text string, path ...string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o700))
	check(t, os.WriteFile(filepath.Join(path...), []byte(text), 0o600))
}

// edited replaces text in the body of the last event of a type.
func edited(t testing.TB, stored []event.Stored, of event.Type, old, replacement string) []event.Stored {
	t.Helper()
	for i := range slices.Backward(stored) {
		if stored[i].Type == of && bytes.Contains(stored[i].Body, []byte(old)) {
			stored[i].Body = bytes.ReplaceAll(stored[i].Body, []byte(old), []byte(replacement))
			return stored
		}
	}
	t.Fatalf("no %s holds %s", of, old)
	return nil
}
