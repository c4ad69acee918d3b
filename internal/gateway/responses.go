package gateway

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"time"

	"spoor/internal/lib/plainjson"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
)

// responseBody is what Spoor reads of a request in OpenAI's Responses protocol.
type responseBody struct {
	Model        string          `json:"model"`
	Input        json.RawMessage `json:"input"`
	Instructions string          `json:"instructions"`
	Previous     string          `json:"previous_response_id"`
	Conversation any             `json:"conversation"`
	Background   bool            `json:"background"`
	Stream       bool            `json:"stream"`
	ToolChoice   any             `json:"tool_choice"`
	Text         struct {
		Format struct{ Type string }
	} `json:"text"`
}

// asCompletion says the same in the older protocol.
func (b responseBody) asCompletion() (completionBody, error) {
	body := completionBody{Model: b.Model, ToolChoice: b.ToolChoice, Format: b.Text.Format}
	var items []struct {
		Type string
		chatMessage
	}
	switch {
	case b.Background || b.Conversation != nil:
		return body, refuse(http.StatusBadRequest, "Spoor has no background responses or conversations; wait for the response, and go on with previous_response_id")
	case strings.HasPrefix(string(b.Input), `"`):
		body.Messages = []chatMessage{{Role: "user", Content: b.Input}}
	case json.Unmarshal(b.Input, &items) != nil || len(items) == 0:
		return body, refuse(http.StatusBadRequest, "input must be the question, or a list of messages that ends with it")
	}
	for _, item := range items {
		if item.Type != "" && item.Type != "message" { // a call, its output or reasoning
			item.chatMessage = chatMessage{Role: "tool"}
		}
		body.Messages = append(body.Messages, item.chatMessage)
	}
	if b.Instructions != "" {
		body.Messages = append(body.Messages, chatMessage{Role: "system", Content: plainjson.Of(b.Instructions)})
	}
	return body, nil
}

// responseID holds the session's key, so that previous_response_id needs no table of its own.
func responseID(key string) string {
	return "resp_" + rand.Text() + "_" + base64.RawURLEncoding.EncodeToString([]byte(key))
}

func (g *Gateway) sessionOfResponse(r *http.Request, who caller, id string) (string, error) {
	_, encoded, _ := strings.Cut(strings.TrimPrefix(id, "resp_"), "_")
	key, undecodable := base64.RawURLEncoding.DecodeString(encoded)
	if own, err := who.writable(string(key)); undecodable == nil && err == nil && len(key) > 0 {
		if started, err := g.store.Last(r.Context(), own, event.TypeSessionStarted); err != nil {
			return "", recordFault(err)
		} else if started.Seq > 0 {
			return string(key), nil
		}
	}
	return "", refuse(http.StatusNotFound, "there is no response %.80q of yours; leave out previous_response_id to start anew", id)
}

func (g *Gateway) postResponse(w http.ResponseWriter, r *http.Request, who caller) error {
	var body responseBody
	if err := readForeign(w, r, &body); err != nil {
		return err
	}
	asked, err := body.asCompletion()
	key := r.Header.Get(sessionHeader)
	if err == nil && body.Previous != "" {
		key, err = g.sessionOfResponse(r, who, body.Previous)
	}
	if err != nil {
		return err
	}
	request, ticket, err := g.submitForeign(w, r, who, asked, key)
	if err != nil {
		return err
	}
	c := completion{id: responseID(who.shown(request.Session)), model: modelPrefix + request.Agent, created: time.Now().Unix(), asJSON: asked.wantsJSON()}
	if body.Stream {
		return g.streamResponse(&stream{w: w}, who, ticket, c)
	}
	t, err := awaitAnswer(who, ticket)
	if err == nil {
		writeJSON(w, http.StatusOK, c.completed(t, outputMessage(c.text(t))))
	}
	return err
}

func (c completion) response(status string, output ...object) object {
	return object{
		"id": c.id, "object": "response", "created_at": c.created, "model": c.model, "status": status, "output": append([]object{}, output...),
		"error": nil, "incomplete_details": nil, "tools": []object{}, "tool_choice": "auto", "parallel_tool_calls": false,
	}
}

func (c completion) completed(t session.TurnResult, message object) object {
	response := c.response("completed", message)
	response["spoor"], response["usage"] = t, object{
		"input_tokens": t.Usage.InputTokens, "output_tokens": t.Usage.OutputTokens, "total_tokens": t.Usage.InputTokens + t.Usage.OutputTokens,
		"input_tokens_details": object{"cached_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
	}
	return response
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

func outputMessage(text string) object {
	return object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "status": "completed", "content": []object{outputText(text)}}
}

func (g *Gateway) streamResponse(out *stream, who caller, ticket *scheduler.Ticket, c completion) error {
	g.pingUntilDone(out, ticket)
	t, err := awaitAnswer(who, ticket)
	if err != nil && !out.begun {
		return err
	}
	sent := 0
	send := func(kind string, parts ...object) {
		data := object{"type": "response." + kind, "sequence_number": sent}
		for _, part := range parts {
			maps.Copy(data, part)
		}
		out.named("response."+kind, data)
		sent++
	}
	send("created", object{"response": c.response("in_progress")})
	if err != nil {
		_, failure := g.explain(who, err)
		failed := c.response("failed")
		failed["error"] = object{"code": "server_error", "message": failure.Message}
		send("failed", object{"response": failed})
		return nil
	}
	text := c.text(t)
	message := outputMessage(text)
	begun, place := maps.Clone(message), object{"item_id": message["id"], "output_index": 0, "content_index": 0}
	begun["status"], begun["content"] = "in_progress", []object{}
	send("in_progress", object{"response": c.response("in_progress")})
	send("output_item.added", object{"output_index": 0, "item": begun})
	send("content_part.added", place, object{"part": outputText("")})
	send("output_text.delta", place, object{"delta": text, "logprobs": []object{}})
	send("output_text.done", place, object{"text": text, "logprobs": []object{}})
	send("content_part.done", place, object{"part": outputText(text)})
	send("output_item.done", object{"output_index": 0, "item": message})
	send("completed", object{"response": c.completed(t, message)})
	return nil
}
