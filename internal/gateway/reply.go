package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"spoor/internal/lib/fail"
	"spoor/internal/lib/plainjson"
	"spoor/internal/record"
	"spoor/internal/record/event"
)

type object = map[string]any

// refusal is an error that is worded for whoever asked.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func (r *refusal) kind() fail.Type {
	switch r.status {
	case http.StatusUnauthorized:
		return fail.Unauthorized
	case http.StatusForbidden:
		return fail.Forbidden
	case http.StatusNotFound:
		return fail.NotFound
	case http.StatusConflict:
		return fail.Busy
	case http.StatusServiceUnavailable:
		return fail.Stopping
	}
	return fail.Usage
}

// explain gives an error its status, and the words that the caller may see.
func (g *Gateway) explain(who caller, err error) (int, *fail.Error) {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status, &fail.Error{Type: refused.kind(), Message: refused.message}
	}
	failure, status := g.host.Failure(err), http.StatusInternalServerError
	switch failure.Type {
	case fail.Usage:
		status = http.StatusBadRequest
	case fail.NotFound:
		status = http.StatusNotFound
	case fail.Cancelled:
		status = http.StatusConflict
	case fail.Busy:
		status = http.StatusTooManyRequests
	case fail.Stopping:
		status = http.StatusServiceUnavailable
	case fail.Model, fail.Server:
		status = http.StatusBadGateway
	}
	if errors.Is(err, record.Away) {
		status = http.StatusServiceUnavailable
	}
	if status >= http.StatusInternalServerError && failure.Type != fail.Stopping {
		g.logger.Error("request failed", "sender", who.Name(), "type", string(failure.Type), "error", failure.Message)
	}
	return status, who.failure(failure)
}

func (g *Gateway) fail(w http.ResponseWriter, who caller, err error) {
	status, failure := g.explain(who, err)
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "2")
	}
	writeJSON(w, status, object{"ok": false, "error": failure})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	body, err := plainjson.Marshal(value)
	if err != nil {
		status, body = http.StatusInternalServerError, []byte(`{"ok":false,"error":{"type":"error","message":"the answer cannot be written as JSON"}}`)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // a client that has gone cannot be told
}

// Event is an event on the wire.
type Event struct {
	Seq     int64      `json:"seq"`
	Time    time.Time  `json:"ts"`
	Type    event.Type `json:"type"`
	Session string     `json:"sessionKey"`
	Data    event.Data `json:"data"`
}

func (c caller) event(key string, e event.Event) Event {
	return Event{Seq: e.Seq, Time: e.Time.Truncate(time.Millisecond), Type: e.Data.Type(), Session: c.shown(key), Data: c.data(e.Data)}
}

// stream writes server-sent events. Its headers go with the first, so until then a request can still fail with a status.
type stream struct {
	w     http.ResponseWriter
	begun bool
	// err is the first failed write. Nothing is sent after it.
	err error
}

func (s *stream) write(text string) {
	if !s.begun {
		s.begun = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	if s.err == nil {
		_, s.err = s.w.Write([]byte(text))
	}
	if s.err == nil {
		s.err = http.NewResponseController(s.w).Flush()
	}
}

// send writes value as the data of an event, after its other fields. Compact JSON has no line breaks.
func (s *stream) send(fields string, value any) {
	data, err := plainjson.Marshal(value)
	if err != nil {
		s.err = err
	}
	s.write(fields + "data: " + string(data) + "\n\n")
}

func (s *stream) named(name string, value any) { s.send("event: "+name+"\n", value) }

func (s *stream) event(e Event) { s.send(fmt.Sprintf("id: %d\nevent: %s\n", e.Seq, e.Type), e) }

func (s *stream) ping() { s.write(": waiting\n\n") }
