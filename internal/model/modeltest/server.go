// Package modeltest is a scripted model server for tests. It streams the Ollama, OpenAI and Anthropic protocols.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// Model is the name of the model that a new server has.
const Model = "scripted:latest"

// Installed is a model as Ollama lists and shows it.
type Installed struct {
	Name          string
	Capabilities  []string
	ContextLength int
	ParameterSize string
	// Parameters is the text of the Modelfile's parameters, such as "num_ctx 8192".
	Parameters string
	RemoteHost string
}

// Server serves a script on a loopback port. URL is Ollama's and Anthropic's base; OpenAI's is URL+"/v1".
type Server struct {
	URL string
	// Disconnect breaks every open connection, as the death of a server does.
	Disconnect func()

	mu        sync.Mutex
	script    []Step
	requests  []Request
	installed []Installed
}

// New starts a server that ends with the test. It takes a testing.TB, or anything else with Cleanup.
func New(t interface{ Cleanup(func()) }) *Server {
	s := &Server{}
	s.Script(Say("No script was set."))
	s.Capabilities("completion", "tools")
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL, s.Disconnect = server.URL, server.CloseClientConnections
	return s
}

// Script replaces the script. Each chat request takes the next step, and the last step repeats.
func (s *Server) Script(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = steps
}

// Reset is Script, and forgets the requests so far.
func (s *Server) Reset(steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script, s.requests = steps, nil
}

// Install replaces the models that the Ollama protocol has. The other protocols take any name.
func (s *Server) Install(models ...Installed) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.installed = models
}

// Capabilities installs Model alone, with these capabilities. Without "tools", Ollama refuses requests that offer any.
func (s *Server) Capabilities(capabilities ...string) {
	s.Install(Installed{Name: Model, Capabilities: capabilities, ContextLength: 32768, ParameterSize: "4.0B"})
}

// Requests returns the chat requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	request, err := readRequest(r)
	if err != nil {
		send(w, http.StatusBadRequest, object{"error": err.Error()})
		return
	}
	switch request.Path {
	case "/v1/chat/completions":
		s.chat(w, r, request, openAIStream)
	case "/v1/responses":
		s.chat(w, r, request, responsesStream)
	case "/v1/messages":
		s.chat(w, r, request, anthropicStream)
	case "/api/version":
		send(w, http.StatusOK, object{"version": "0.24.0"})
	case "/api/tags":
		listed := []object{}
		for _, m := range s.models() {
			listed = append(listed, object{"name": m.Name, "size": 1 << 30, "remote_host": m.RemoteHost, "details": object{"parameter_size": m.ParameterSize}})
		}
		send(w, http.StatusOK, object{"models": listed})
	case "/api/show", "/api/chat":
		s.serveModel(w, r, request)
	default:
		http.NotFound(w, r)
	}
}

func (s *Server) models() []Installed {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.installed
}

func (s *Server) serveModel(w http.ResponseWriter, r *http.Request, request Request) {
	models := s.models()
	i := slices.IndexFunc(models, func(m Installed) bool { return m.Name == request.Model || m.Name == request.Model+":latest" })
	switch {
	case i < 0:
		send(w, http.StatusNotFound, object{"error": fmt.Sprintf("model '%s' not found", request.Model)})
	case request.Path == "/api/show":
		m := models[i]
		facts := object{"general.architecture": "llama", "llama.context_length": m.ContextLength}
		send(w, http.StatusOK, object{"capabilities": m.Capabilities, "parameters": m.Parameters, "remote_host": m.RemoteHost, "model_info": facts})
	case request.Tools != nil && !slices.Contains(models[i].Capabilities, "tools"):
		send(w, http.StatusBadRequest, object{"error": request.Model + " does not support tools"})
	default:
		s.chat(w, r, request, ollamaStream)
	}
}

func (s *Server) next(request Request) (step Step, number int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	step = s.script[0]
	if len(s.script) > 1 {
		s.script = s.script[1:]
	}
	return step, len(s.requests)
}

func (s *Server) chat(w http.ResponseWriter, r *http.Request, request Request, protocol func(exchange) stream) {
	step, number := s.next(request)
	reply := step.reply(request)
	wait := func(ms int) bool {
		select {
		case <-time.After(time.Duration(ms) * time.Millisecond):
			return true
		case <-r.Context().Done():
			return false
		}
	}
	if !wait(reply.DelayMs) {
		return
	}
	out := protocol(exchange{reply, number, len(request.Body) / 4})
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	if reply.Status != 0 && reply.Status != http.StatusOK {
		var body any = out.failure(reply.Text)
		if reply.Body != "" {
			body = json.RawMessage(reply.Body)
		}
		send(w, reply.Status, body)
		return
	}
	w.Header().Set("Content-Type", out.contentType)
	for i, piece := range out.play(reply) {
		if i > 0 && reply.GapMs > 0 && !wait(reply.GapMs) {
			return
		}
		_, _ = io.WriteString(w, piece)
		_ = http.NewResponseController(w).Flush()
	}
}

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
