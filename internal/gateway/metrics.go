package gateway

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// metrics have labels from fixed sets, never from a request.
type metrics struct {
	registry                       *prometheus.Registry
	requests, turns, calls, tokens *prometheus.CounterVec
	duration                       prometheus.Histogram
}

func (g *Gateway) newMetrics() metrics {
	registry := prometheus.NewRegistry()
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
		registry.MustRegister(vector)
		return vector
	}
	gauge := func(name, help string, value func() int) {
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) }))
	}
	gauge("go_goroutines", "Goroutines that exist.", runtime.NumGoroutine)
	gauge("spoor_requests_in_progress", "Turns, children, direct calls and streams that are running or waiting.", g.scheduler.Requests)
	gauge("spoor_config_broken", "1 while the config's last edit is broken.", func() int {
		if g.host.Config.Broken() != nil {
			return 1
		}
		return 0
	})
	duration := prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "spoor_turn_duration_seconds", Help: "How long turns took, without their wait in the queue.", Buckets: []float64{0.1, 1, 5, 15, 60, 300},
	})
	registry.MustRegister(duration)
	return metrics{
		registry: registry, duration: duration,
		requests: counter("spoor_http_requests_total", "Requests that were answered.", "route", "status"),
		turns:    counter("spoor_turns_total", "Turns that ended.", "verdict", "stop"),
		calls:    counter("spoor_tool_calls_total", "Calls that were attempted.", "outcome"),
		tokens:   counter("spoor_tokens_total", "Tokens, as the model's server counts them.", "direction"),
	}
}

// observe counts and logs from committed events, so that children and their reports count like any other turn.
func (g *Gateway) observe(s *session.Session, e event.Event) {
	switch data := e.Data.(type) {
	case *event.ToolResult:
		g.metrics.calls.WithLabelValues(string(cmp.Or(data.Error, "ok"))).Inc()
	case *event.Reply: // a counter refuses the negative number that a faulty server could send
		g.metrics.tokens.WithLabelValues("input").Add(float64(max(data.Usage.InputTokens, 0)))
		g.metrics.tokens.WithLabelValues("output").Add(float64(max(data.Usage.OutputTokens, 0)))
	case *event.TurnEnded:
		t := session.Describe(s.Key, s.Started, s.Events())
		g.metrics.turns.WithLabelValues(string(t.Verdict), string(t.Stop)).Inc()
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

func (g *Gateway) getMetrics(w http.ResponseWriter, r *http.Request, who caller) error {
	if !who.IsOwner() {
		return refuse(http.StatusForbidden, "only the gateway's owner may read its metrics")
	}
	promhttp.HandlerFor(g.metrics.registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
	return nil
}
