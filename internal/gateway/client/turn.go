package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/tmaxmax/go-sse"

	"spoor/internal/gateway/api"
	"spoor/internal/lib/plainjson"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

func bodyOf(request turn.Request) api.TurnBody {
	body := api.TurnBody{
		Message: request.Question, Attachments: request.Attachments, Agent: request.Agent, Session: request.Session, Tools: request.Cap,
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

// Run is scheduler.Ask through the gateway, and waits for children. The watcher's Waiting and Event must be set.
// When ctx ends, the client's turn is cancelled there.
func (c *Client) Run(ctx context.Context, request turn.Request) session.TurnResult {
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

func (c *Client) run(ctx context.Context, request turn.Request) (session.TurnResult, error) {
	body, err := plainjson.Marshal(bodyOf(request))
	if err != nil {
		return session.TurnResult{}, err
	}
	// The stream outlasts an interruption for a moment, to bring the turn as it was recorded.
	listening, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer hangUp(nil)
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(cancelWait, func() { hangUp(nil) })
		if request.Side || c.exchange(listening, http.MethodPost, api.SessionPath(request.Session)+"/cancel?request="+c.id, new(any)) != nil {
			hangUp(nil)
		}
	})()
	silence := time.AfterFunc(maxSilence, func() { hangUp(errors.New("it has been silent for a minute")) })
	defer silence.Stop()

	response, err := c.send(listening, http.MethodPost, "/v1/turns", "text/event-stream", body)
	if err != nil {
		return session.TurnResult{}, err
	}
	defer response.Body.Close()
	return c.readTurn(listening, idleReader{response.Body, silence}, request)
}

func (c *Client) readTurn(ctx context.Context, stream io.Reader, request turn.Request) (session.TurnResult, error) {
	t, cut := session.TurnResult{Session: request.Session}, io.ErrUnexpectedEOF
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

// readEvent passes over what it cannot read, since events only show progress.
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
	e, err := event.Stored{Seq: sent.Seq, Time: sent.Time, Type: sent.Type, Body: sent.Data}.Decode()
	return e, err == nil
}

// idleReader puts off a timer whenever bytes arrive.
type idleReader struct {
	io.Reader
	silence *time.Timer
}

func (h idleReader) Read(p []byte) (int, error) {
	h.silence.Reset(maxSilence)
	return h.Reader.Read(p)
}
