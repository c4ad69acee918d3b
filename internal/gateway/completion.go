package gateway

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"spoor/internal/evidence"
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

// postCompletion ties the turn to its request even when it streams: hanging up is how these clients say stop.
func (g *Gateway) postCompletion(w http.ResponseWriter, r *http.Request, who caller) error {
	body, request, err := g.readCompletion(w, r, who)
	if err != nil {
		return err
	}
	ticket, err := g.submit(r.Context(), who, request)
	if err != nil {
		return err
	}
	w.Header().Set(sessionHeader, who.shown(request.Session))
	w.Header().Set("X-Should-Retry", "false") // OpenAI's clients would ask again by themselves, and calls would run twice
	c := completion{id: "chatcmpl-" + uuid.NewString(), model: modelPrefix + request.Agent, created: time.Now().Unix()}
	if body.Stream {
		return g.streamCompletion(&stream{w: w}, who, ticket, c, body.StreamOptions.IncludeUsage)
	}
	t, err := awaitAnswer(who, ticket)
	if err != nil {
		return err
	}
	reply := c.document("chat.completion", object{"index": 0, "message": object{"role": "assistant", "content": withNotice(t)}, "finish_reason": "stop"})
	reply["usage"], reply["spoor"] = usageOf(t), t
	writeJSON(w, http.StatusOK, reply)
	return nil
}

// streamCompletion sends signs of life until the turn ends, and only then its text, since a draft may yet be turned down.
func (g *Gateway) streamCompletion(out *stream, who caller, ticket *scheduler.Ticket, c completion, withUsage bool) error {
	ticker := time.NewTicker(g.keepAlive)
	defer ticker.Stop()
	for ended := false; !ended; {
		select {
		case <-ticker.C:
			out.ping()
		case <-ticket.Done:
			ended = true
		}
	}
	if t, err := awaitAnswer(who, ticket); err != nil && !out.begun {
		return err
	} else if err != nil {
		_, failure := g.explain(who, err)
		out.send("", object{"error": failure})
	} else {
		out.send("", c.chunk(object{"role": "assistant", "content": withNotice(t)}, nil))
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
