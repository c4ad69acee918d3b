package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"spoor/internal/evidence"
	"spoor/internal/lib/plainjson"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
)

// noticeMark begins what Spoor adds to an answer, for clients that show only the text.
const noticeMark = "\n\n---\nSpoor: "

// withNotice returns the answer, and after it the verdict, unless that is verified and the turn is in order.
func withNotice(t session.TurnResult) string {
	reason := "The record does not back this up."
	switch {
	case t.OK && t.Verdict == evidence.Verified:
		return t.Answer
	case t.Stop != event.StopAnswered && !t.OK:
		reason = fmt.Sprintf("The turn was stopped (%s).", t.Stop)
	case t.Verdict == evidence.NotFound:
		reason = "The model looked, and claims nothing."
	case t.Verdict == evidence.Observed:
		reason = "A tool ran, but the answer has no quoted line to check."
	case len(t.Calls) == 0 && len(t.Citations) == 0:
		reason = "No tools were run."
	}
	return strings.TrimLeft(t.Answer+noticeMark, "\n") + reason + " Verdict: " + string(t.Verdict) + "."
}

// withoutNotice takes the notice off an earlier answer, or else a model learns to write one itself.
func withoutNotice(text string) string {
	if at := strings.LastIndex(text, noticeMark); at >= 0 && !strings.Contains(strings.TrimSpace(text[at+len(noticeMark):]), "\n") {
		return text[:at]
	}
	return text
}

// completion writes one turn in OpenAI's forms.
type completion struct {
	id, model string
	created   int64
	asJSON    bool
}

// text leaves the notice out of JSON, which has to parse. An answer that is no object is put in one.
func (c completion) text(t session.TurnResult) string {
	if !c.asJSON {
		return withNotice(t)
	}
	text := strings.TrimSpace(strings.TrimPrefix(strings.Trim(t.Answer, "`"), "json"))
	if strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
		return text
	}
	return string(plainjson.Of(object{"answer": t.Answer, "verdict": t.Verdict}))
}

func (c completion) document(kind string, choices ...object) object {
	return object{"id": c.id, "object": kind, "created": c.created, "model": c.model, "choices": append([]object{}, choices...)}
}

func (c completion) chunk(delta object, finish any) object {
	return c.document("chat.completion.chunk", object{"index": 0, "delta": delta, "finish_reason": finish})
}

func usageOf(t session.TurnResult) object {
	return object{"prompt_tokens": t.Usage.InputTokens, "completion_tokens": t.Usage.OutputTokens, "total_tokens": t.Usage.InputTokens + t.Usage.OutputTokens}
}

// awaitAnswer is await, but a recorded failure is an error too. OpenAI's protocol has no place for a turn that failed.
func awaitAnswer(who caller, ticket *scheduler.Ticket) (session.TurnResult, error) {
	t, err := await(who, ticket)
	if t.Error != nil {
		return t, t.Error
	}
	return t, err
}

func (g *Gateway) postCompletion(w http.ResponseWriter, r *http.Request, who caller) error {
	var body completionBody
	if err := readForeign(w, r, &body); err != nil {
		return err
	}
	request, ticket, err := g.submitForeign(w, r, who, body, r.Header.Get(sessionHeader))
	if err != nil {
		return err
	}
	c := completion{id: "chatcmpl-" + uuid.NewString(), model: modelPrefix + request.Agent, created: time.Now().Unix(), asJSON: body.wantsJSON()}
	if body.Stream {
		return g.streamCompletion(&stream{w: w}, who, ticket, c, body.StreamOptions.IncludeUsage)
	}
	t, err := awaitAnswer(who, ticket)
	if err != nil {
		return err
	}
	reply := c.document("chat.completion", object{"index": 0, "message": object{"role": "assistant", "content": c.text(t)}, "finish_reason": "stop"})
	reply["usage"], reply["spoor"] = usageOf(t), t
	writeJSON(w, http.StatusOK, reply)
	return nil
}

// pingUntilDone sends signs of life in the place of text, since a draft may yet be turned down.
func (g *Gateway) pingUntilDone(out *stream, ticket *scheduler.Ticket) {
	for tick := time.Tick(g.keepAlive); ; {
		select {
		case <-tick:
			out.ping()
		case <-ticket.Done:
			return
		}
	}
}

func (g *Gateway) streamCompletion(out *stream, who caller, ticket *scheduler.Ticket, c completion, withUsage bool) error {
	g.pingUntilDone(out, ticket)
	if t, err := awaitAnswer(who, ticket); err != nil && !out.begun {
		return err
	} else if err != nil {
		_, failure := g.explain(who, err)
		out.send("", object{"error": failure})
	} else {
		out.send("", c.chunk(object{"role": "assistant", "content": c.text(t)}, nil))
		last := c.chunk(object{}, "stop")
		last["spoor"] = t
		out.send("", last)
		if withUsage {
			usage := c.document("chat.completion.chunk")
			usage["usage"] = usageOf(t)
			out.send("", usage)
		}
	}
	out.write("data: [DONE]\n\n")
	return nil
}
