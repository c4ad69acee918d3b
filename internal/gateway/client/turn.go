package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/tmaxmax/go-sse"

	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

func bodyOf(request turn.Request) turnBody {
	body := turnBody{
		Message: request.Question, Agent: request.Agent, Session: request.Session, Tools: request.Cap,
		Require: request.Require, DefaultRequire: request.DefaultRequire, Side: request.Side, Step: request.OneStep,
		Model: request.Model, ToolMode: request.ToolMode, WaitForChildren: true,
	}
	if request.MaxSteps > 0 {
		body.MaxSteps = &request.MaxSteps
	}
	if request.Timeout != nil {
		body.TimeoutSeconds = new(request.Timeout.Seconds())
	}
	return body
}

// Run is turn.Host.RunAndSettle through the gateway. The watcher's Waiting and Event must be set.
// When ctx ends, the client's turn is cancelled there.
func (c *Client) Run(ctx context.Context, request turn.Request) session.Turn {
	named := request.Session
	if !request.Side {
		request.Session = cmp.Or(request.Session, session.NewKey())
	}
	t, err := c.run(ctx, request)
	if err != nil {
		return turn.Failed(cmp.Or(t.Session, named), err)
	}
	return t
}

func (c *Client) run(ctx context.Context, request turn.Request) (session.Turn, error) {
	body, err := event.Marshal(bodyOf(request))
	if err != nil {
		return session.Turn{}, err
	}
	// The stream outlasts an interruption for a moment, to bring the turn as it was recorded.
	listening, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer hangUp(nil)
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(cancelWait, func() { hangUp(nil) })
		if request.Side || c.exchange(listening, http.MethodPost, sessionPath(request.Session)+"/cancel?request="+c.id, &object{}) != nil {
			hangUp(nil)
		}
	})()
	silence := time.AfterFunc(maxSilence, func() { hangUp(errors.New("it has been silent for a minute")) })
	defer silence.Stop()

	response, err := c.send(listening, http.MethodPost, "/v1/turns", "text/event-stream", body)
	if err != nil {
		return session.Turn{}, err
	}
	defer response.Body.Close()
	return c.readTurn(listening, heard{response.Body, silence}, request)
}

func (c *Client) readTurn(ctx context.Context, stream io.Reader, request turn.Request) (session.Turn, error) {
	t, cut := session.Turn{Session: request.Session}, io.ErrUnexpectedEOF
	for sent, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxAnswerBytes}) {
		switch {
		case err != nil:
			cut = err
		case sent.Type == "turn":
			err = json.Unmarshal([]byte(sent.Data), &t)
			return t, err
		case sent.Type == "error":
			return t, c.failureIn([]byte(sent.Data), "an error without a type")
		case sent.Type == "waiting":
			request.Watcher.Waiting()
		default:
			if e, known := readEvent([]byte(sent.Data)); known {
				request.Watcher.Event(request.Session, e)
			}
		}
	}
	return t, c.broken(ctx, "lost the gateway at %s before the turn ended: %v. The session keeps what was recorded", cut)
}

// readEvent passes over the events of a newer gateway, since they only show progress.
func readEvent(text []byte) (_ event.Event, known bool) {
	var sent struct {
		Seq  int64
		Time time.Time `json:"ts"`
		Type event.Type
		Data json.RawMessage
	}
	if json.Unmarshal(text, &sent) != nil {
		return event.Event{}, false
	}
	data, err := event.Unmarshal(sent.Type, sent.Data)
	return event.Event{Seq: sent.Seq, Time: sent.Time, Data: data}, err == nil
}

// heard puts off a timer whenever bytes arrive.
type heard struct {
	io.Reader
	silence *time.Timer
}

func (h heard) Read(p []byte) (int, error) {
	h.silence.Reset(maxSilence)
	return h.Reader.Read(p)
}
