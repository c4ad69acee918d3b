package wire

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"
)

const (
	// windowTimeout is short, since a model can be used without knowing its window.
	windowTimeout = 3 * time.Second
	leastWindow   = 1024
)

// listedModel has the fields in which servers give the window that they serve. The trained length is none of them.
type listedModel struct {
	ID        string
	Owner     string `json:"owned_by"`
	VLLM      int    `json:"max_model_len"`
	LMStudio  int    `json:"loaded_context_length"`
	Anthropic int    `json:"max_input_tokens"`
	Router    int    `json:"context_length"`
	Groq      int    `json:"context_window"`
	Llama     struct {
		Window int `json:"n_ctx"`
	} `json:"default_generation_settings"`
}

func (m listedModel) window() int {
	return cmp.Or(m.VLLM, m.LMStudio, m.Llama.Window, m.Anthropic, m.Router, m.Groq)
}

// reportedWindow returns the window that the server gives for a model, or 0.
func (s *Server) reportedWindow(ctx context.Context, modelsPath, id string) int {
	ctx, cancel := context.WithTimeout(ctx, windowTimeout)
	defer cancel()
	var list struct{ Data []listedModel }
	_ = s.Lookup(ctx, modelsPath, nil, &list) // the first request will name the cause of a failure
	var found listedModel
	for _, m := range list.Data {
		if m.ID == id || len(list.Data) == 1 && m.Owner == "llamacpp" { // llama-server takes any name
			found = m
		}
	}
	// These two give the window on a route of their own, beside /v1.
	path := map[string]string{"llamacpp": "/props", "organization_owner": "/api/v0/models/" + url.PathEscape(id)}[found.Owner]
	if path != "" && found.window() == 0 {
		root := *s
		root.base = strings.TrimSuffix(strings.TrimRight(s.base, "/"), "/v1")
		_ = root.Lookup(ctx, path, nil, &found)
	}
	if found.window() < leastWindow {
		return 0
	}
	return found.window()
}
