package wire

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	"spoor/internal/model"
)

// DefaultWindow is assumed for protocols in which a client can neither set the window nor ask for it.
const DefaultWindow = 32768

// Options configure one model of a server that is not Ollama's native one. Zero values leave the choice to Spoor.
type Options struct {
	BaseURL, APIKey string
	// Header goes with every request, and wins over what the protocol would send.
	Header           http.Header
	Timeouts         model.Timeouts
	Model            string
	Window, MaxReply int
	// Params go into every request, such as temperature.
	Params map[string]any
}

// Open makes the model, with the protocol's own header. The window is the one assumed when the options set none.
func (o Options) Open(protocol Protocol, header http.Header, window int) (model.Model, model.Info) {
	info := model.Info{Window: o.Window, WindowSource: "set in the config", NativeTools: true}
	if o.Window == 0 {
		info.Window, info.WindowSource = window, "Spoor's default"
	}
	o.MaxReply = ReplyTokens(o.MaxReply, info.Window)
	info.MaxReply = o.MaxReply
	for name, values := range o.Header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	server := NewServer(o.BaseURL, header, o.Timeouts, Wording{
		Name:    "the model server",
		Start:   "Start it, or check the provider's baseUrl",
		Address: "Check the provider's baseUrl and api",
		Missing: "Check the model's name, and the provider's baseUrl",
		Key:     "Check the provider's apiKey",
	})
	return &Chat{Server: server, options: o, protocol: protocol}, info
}

// Body starts a streaming request. Params cannot replace what the prompt decides.
func (o Options) Body(messages any) map[string]any {
	body := map[string]any{}
	maps.Copy(body, o.Params)
	delete(body, "tools")
	body["model"], body["stream"], body["messages"] = o.Model, true, messages
	return body
}

// ReplyTokens returns the part of a window that is kept for the reply.
func ReplyTokens(wanted, window int) int { return min(cmp.Or(wanted, min(window/4, 8192)), window/2) }

// Arguments returns an earlier call's arguments as an object, since anything else fails a whole request.
func Arguments(call model.Call) json.RawMessage {
	if args := bytes.TrimSpace(call.Args); json.Valid(args) && args[0] == '{' {
		return args
	}
	return json.RawMessage("{}")
}

// CallID rewrites an id as nine letters and digits, the one form that every server and template takes.
func CallID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return base32.StdEncoding.EncodeToString(sum[:])[:9]
}

// CallName sanitises a name that a model made up, because servers also validate the names in earlier calls.
func CallName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, cmp.Or(name, "_"))
	return name[:min(len(name), 64)]
}

// NonBlank replaces blank text, which some servers refuse.
func NonBlank(text string) string {
	if strings.TrimSpace(text) == "" {
		return "(empty)"
	}
	return text
}
