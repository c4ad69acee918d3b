package gateway

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"

	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// metrics are counters in Prometheus's text format. Labels come from fixed sets, never from a request.
type metrics struct {
	mu sync.Mutex
	// counters are by name, and then by labels.
	counters map[string]map[string]int
	// within counts the turns that took no longer than each of turnBuckets.
	within  [len(turnBuckets)]int
	turns   int
	seconds float64
}

var turnBuckets = [...]float64{0.1, 1, 5, 15, 60, 300}

// add needs m.mu.
func (m *metrics) add(name, labels string, n int) {
	if m.counters == nil {
		m.counters = map[string]map[string]int{}
	}
	if m.counters[name] == nil {
		m.counters[name] = map[string]int{}
	}
	m.counters[name][labels] += n
}

func (m *metrics) countRequest(route string, status int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add("spoor_http_requests_total", fmt.Sprintf(`route=%q,status="%d"`, route, status), 1)
}

func (m *metrics) countCall(failure event.CallError) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add("spoor_tool_calls_total", fmt.Sprintf("outcome=%q", cmp.Or(failure, "ok")), 1)
}

func (m *metrics) countTurn(t session.Turn) {
	for _, call := range t.Calls {
		m.countCall(call.Error)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.add("spoor_turns_total", fmt.Sprintf("verdict=%q,stop=%q", t.Verdict, t.Stop), 1)
	m.add("spoor_tokens_total", `direction="input"`, t.Usage.InputTokens)
	m.add("spoor_tokens_total", `direction="output"`, t.Usage.OutputTokens)
	seconds := float64(t.Millis) / 1000
	m.turns, m.seconds = m.turns+1, m.seconds+seconds
	for i, bound := range turnBuckets {
		if seconds <= bound {
			m.within[i]++
		}
	}
}

func (m *metrics) write(out io.Writer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	counter := func(name, help string) {
		describeMetric(out, name, "counter", help)
		for _, labels := range slices.Sorted(maps.Keys(m.counters[name])) {
			fmt.Fprintf(out, "%s{%s} %d\n", name, labels, m.counters[name][labels])
		}
	}
	counter("spoor_http_requests_total", "Requests that were answered.")
	counter("spoor_turns_total", "Turns that ended.")
	counter("spoor_tool_calls_total", "Calls that were attempted.")
	counter("spoor_tokens_total", "Tokens, as the model's server counts them.")
	const name = "spoor_turn_duration_seconds"
	describeMetric(out, name, "histogram", "How long turns took, without their wait in the queue.")
	for i, bound := range turnBuckets {
		fmt.Fprintf(out, "%s_bucket{le=\"%g\"} %d\n", name, bound, m.within[i])
	}
	fmt.Fprintf(out, "%[1]s_bucket{le=\"+Inf\"} %[2]d\n%[1]s_sum %[3]g\n%[1]s_count %[2]d\n", name, m.turns, m.seconds)
}

func describeMetric(out io.Writer, name, kind, help string) {
	fmt.Fprintf(out, "# HELP %[1]s %[3]s\n# TYPE %[1]s %[2]s\n", name, kind, help)
}

func (g *Gateway) getMetrics(w http.ResponseWriter, _ *http.Request, who caller) error {
	if !who.isOwner() {
		return refuse(http.StatusForbidden, "only the gateway's owner may read its metrics")
	}
	var out strings.Builder
	g.metrics.write(&out)
	gauge := func(name, help string, value int) {
		describeMetric(&out, name, "gauge", help)
		fmt.Fprintln(&out, name, value)
	}
	broken := 0
	if g.host.Config.Broken() != nil {
		broken = 1
	}
	gauge("spoor_requests_in_progress", "Turns and direct calls that are running or waiting.", g.work.count())
	gauge("spoor_config_broken", "1 while the config's last edit is broken.", broken)
	gauge("go_goroutines", "Goroutines that exist.", runtime.NumGoroutine())
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, out.String()) // a client that has gone cannot be told
	return nil
}
