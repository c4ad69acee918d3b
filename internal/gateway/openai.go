package gateway

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"spoor/internal/model"
	"spoor/internal/record/event"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

const (
	modelPrefix = "spoor/"
	// sessionHeader lets a client go on with one session, and so keep its evidence from one request to the next.
	sessionHeader = "X-Spoor-Session"
	// The newest messages within these limits are taken from a client's history.
	maxHistoryMessages = 200
	maxHistoryBytes    = 1 << 20
)

// completionBody is what Spoor reads of OpenAI's request. The protocol is not ours, so other fields are let pass.
type completionBody struct {
	Model         string        `json:"model"`
	Messages      []chatMessage `json:"messages"`
	N             int           `json:"n"`
	Stream        bool          `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	ToolChoice any                   `json:"tool_choice"`
	Format     struct{ Type string } `json:"response_format"`
}

func (b completionBody) wantsJSON() bool { return b.Format.Type == "json_object" }

type chatMessage struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
}

// text joins the parts of a message, and reports whether it has nothing else.
func (m chatMessage) text() (text string, whole bool) {
	if len(m.Content) == 0 || json.Unmarshal(m.Content, &text) == nil {
		return text, true
	}
	var parts []struct{ Type, Text string }
	whole = json.Unmarshal(m.Content, &parts) == nil
	var texts []string
	for _, part := range parts {
		if part.Type == "text" || part.Type == "input_text" || part.Type == "output_text" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n"), whole && len(texts) == len(parts)
}

func (b completionBody) request() (turn.Request, error) {
	request, last := turn.Request{Conversational: true}, len(b.Messages)-1
	for last >= 0 && (b.Messages[last].Role == "system" || b.Messages[last].Role == "developer") {
		last--
	}
	var instructions []string
	for i, message := range b.Messages {
		switch text, _ := message.text(); message.Role {
		case "system", "developer":
			instructions = append(instructions, text)
		case "user", "assistant":
			if message.Role == "assistant" {
				text = withoutNotice(text)
			}
			if i < last && strings.TrimSpace(text) != "" {
				request.History = append(request.History, event.Imported{Role: model.Role(message.Role), Text: text})
			}
		case "tool", "function": // what a client's own tools gave is not in the record
		default:
			return request, refuse(http.StatusBadRequest, "messages[%d].role must be system, developer, user, assistant or tool", i)
		}
	}
	if last < 0 || b.Messages[last].Role != "user" {
		return request, refuse(http.StatusBadRequest, `messages must end with the question, as {"role": "user", "content": "..."}`)
	}
	if b.wantsJSON() {
		instructions = append(instructions, "Give your answer as one JSON object.")
	}
	question, whole := b.Messages[last].text()
	request.Question, request.History, request.Instructions = question, newest(request.History), strings.Join(instructions, "\n\n")
	switch {
	case !whole:
		return request, refuse(http.StatusBadRequest, "the question must be text alone; Spoor takes no images, audio or files")
	case len(request.Instructions) > turn.MaxQuestionBytes:
		return request, refuse(http.StatusBadRequest, "the system messages are over the limit of 1 MiB; shorten them")
	case b.Format.Type != "" && b.Format.Type != "text" && !b.wantsJSON():
		return request, refuse(http.StatusBadRequest, "the format must be text or json_object: Spoor cannot hold an answer to a schema")
	case b.N > 1:
		return request, refuse(http.StatusBadRequest, "n must be 1, since a turn has one answer")
	case b.ToolChoice != nil && b.ToolChoice != "auto" && b.ToolChoice != "none":
		return request, refuse(http.StatusBadRequest, "tool_choice must be auto or none: Spoor runs its own tools, and never calls the client's")
	}
	return request, request.Check()
}

func newest(history []event.Imported) []event.Imported {
	size := 0
	for i, message := range slices.Backward(history) {
		size += len(message.Text)
		if size > maxHistoryBytes || len(history)-i > maxHistoryMessages {
			return history[i+1:]
		}
	}
	return history
}

// agentOfModel returns "" for the default agent.
func agentOfModel(name string) (string, error) {
	agent, named := strings.CutPrefix(name, modelPrefix)
	switch {
	case name == "" || name == "spoor":
		return "", nil
	case named && agent != "":
		return agent, nil
	}
	return "", refuse(http.StatusNotFound, "there is no model %.80q; write spoor/AGENT, as /v1/models lists them", name)
}

func readForeign(w http.ResponseWriter, r *http.Request, body any) error {
	text, err := readBody(w, r)
	if err != nil {
		return err
	}
	return decode(text, body)
}

// submitForeign starts the turn that one of OpenAI's requests asks for, in the session with that key or in a new one.
// The turn is tied to its request even when it streams: hanging up is how these clients say stop.
func (g *Gateway) submitForeign(w http.ResponseWriter, r *http.Request, who caller, body completionBody, key string) (request scheduler.Request, _ *scheduler.Ticket, err error) {
	request.WaitForChildren = true // such a client cannot come back for a later turn
	if request.Request, err = body.request(); err != nil {
		return request, nil, err
	}
	if request.Session, err = who.writable(key); err != nil {
		return request, nil, err
	}
	if request.Agent, err = agentOfModel(body.Model); err != nil {
		return request, nil, err
	}
	if request.Agent, err = who.agent(g.host.Config.Current(), request.Agent); err != nil {
		return request, nil, err
	}
	ticket, err := g.submit(r.Context(), who, request)
	if err == nil {
		w.Header().Set(sessionHeader, who.shown(request.Session))
		w.Header().Set("X-Should-Retry", "false") // OpenAI's clients would ask again by themselves, and calls would run twice
	}
	return request, ticket, err
}

func (g *Gateway) modelEntry(agent string) object {
	return object{"id": modelPrefix + agent, "object": "model", "created": g.started.Unix(), "owned_by": "spoor"}
}

func (g *Gateway) listModels(w http.ResponseWriter, _ *http.Request, who caller) error {
	models := []object{}
	for _, agent := range g.host.Config.Current().AgentsOf(who.Principal) {
		models = append(models, g.modelEntry(agent))
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": models})
	return nil
}

func (g *Gateway) getModel(w http.ResponseWriter, r *http.Request, who caller) error {
	agent, err := agentOfModel(r.PathValue("model"))
	if err != nil {
		return err
	}
	if agent, err = who.agent(g.host.Config.Current(), agent); err == nil {
		writeJSON(w, http.StatusOK, g.modelEntry(agent))
	}
	return err
}
