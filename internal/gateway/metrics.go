package gateway

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"runtime"

	"spoor/internal/lib/measure"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// metrics have labels from fixed sets, never from a request.
type metrics struct {
	requests, turns, calls, tokens measure.Counter
	duration                       measure.Histogram
}

func newMetrics() *metrics {
	return &metrics{
		requests: measure.Counter{Name: "spoor_http_requests_total", Help: "Requests that were answered.", Labels: []string{"route", "status"}},
		turns:    measure.Counter{Name: "spoor_turns_total", Help: "Turns that ended.", Labels: []string{"stop", "verdict"}},
		calls:    measure.Counter{Name: "spoor_tool_calls_total", Help: "Calls that were attempted.", Labels: []string{"outcome"}},
		tokens:   measure.Counter{Name: "spoor_tokens_total", Help: "Tokens, as the model's server counts them.", Labels: []string{"direction"}},
		duration: measure.Histogram{
			Name: "spoor_turn_duration_seconds", Help: "How long turns took, without their wait in the queue.", Bounds: []float64{0.1, 1, 5, 15, 60, 300},
		},
	}
}

// observe counts and logs from committed events, so that children and their reports count like any other turn.
func (g *Gateway) observe(s *session.Session, e event.Event) {
	switch data := e.Data.(type) {
	case *event.ToolResult:
		g.metrics.calls.Add(1, string(cmp.Or(data.Error, "ok")))
	case *event.Reply:
		g.metrics.tokens.Add(data.Usage.InputTokens, "input")
		g.metrics.tokens.Add(data.Usage.OutputTokens, "output")
	case *event.TurnEnded:
		t := session.Describe(s.Key, s.Started, s.Events())
		g.metrics.turns.Add(1, string(t.Stop), string(t.Verdict))
		g.metrics.duration.Observe(float64(t.Millis) / 1000)
		level, facts := slog.LevelInfo, []any{
			"session", t.Session, "sender", s.Started.Sender, "agent", t.Agent, "model", t.Model,
			"verdict", string(t.Verdict), "stop", string(t.Stop), "calls", len(t.Calls), "ms", t.Millis,
		}
		if t.Error != nil {
			level, facts = slog.LevelError, append(facts, "error", t.Error.Message)
		}
		g.logger.Log(context.Background(), level, "turn", facts...)
	}
}

func (g *Gateway) getMetrics(w http.ResponseWriter, _ *http.Request, who caller) error {
	if !who.IsOwner() {
		return refuse(http.StatusForbidden, "only the gateway's owner may read its metrics")
	}
	var out bytes.Buffer // a slow reader must not hold the counters
	m, broken := g.metrics, 0
	if g.host.Config.Broken() != nil {
		broken = 1
	}
	measure.PrintGauge(&out, "go_goroutines", "Goroutines that exist.", runtime.NumGoroutine())
	measure.PrintGauge(&out, "spoor_config_broken", "1 while the config's last edit is broken.", broken)
	measure.PrintGauge(&out, "spoor_requests_in_progress", "Turns, children, direct calls and streams that are running or waiting.", g.scheduler.Requests())
	for _, counter := range []*measure.Counter{&m.requests, &m.turns, &m.calls, &m.tokens} {
		counter.Print(&out)
	}
	m.duration.Print(&out)
	w.Header().Set("Content-Type", measure.ContentType)
	_, _ = out.WriteTo(w) // the client has gone
	return nil
}
