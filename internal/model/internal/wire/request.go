package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	"spoor/internal/model"
)

// DefaultWindow is assumed when neither the config nor the server names a window.
const DefaultWindow = 32768

// Options configure one model of a server that is not Ollama's native one. Zero values leave the choice to Spoor.
type Options struct {
	BaseURL, APIKey string
	// Header goes with every request, and wins over what the protocol would send.
	Header           http.Header
	Timeouts         model.Timeouts
	Model            string
	Window, MaxReply int
	// AssumedWindow is that of a service that is not asked for one.
	AssumedWindow int
	// Thinking is "off", "on" or a level such as "low".
	Thinking string
	// Params go into every request, such as temperature.
	Params map[string]any
}

// Open makes the model, with the protocol's own header. Unless the options have a window, it asks the server at
// modelsPath, and takes the given one if the server names none.
func (o Options) Open(ctx context.Context, protocol Protocol, header http.Header, modelsPath string, window int) (*Chat, model.Info) {
	for name, values := range o.Header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	wording := Wording{
		Name:    "the model server",
		Start:   "Start it, or check the provider's baseUrl",
		Address: "Check the provider's baseUrl, which often ends in /v1, and its api",
		Missing: "Check the model's name, and the provider's baseUrl",
		Key:     "Check the provider's apiKey",
	}
	server := NewServer(o.BaseURL, header, o.Timeouts, wording)
	info := model.Info{Window: max(o.AssumedWindow, window), WindowSource: "Spoor's default", NativeTools: true}
	if o.Window > 0 {
		info.Window, info.WindowSource = o.Window, "set in the config"
	} else if o.AssumedWindow == 0 {
		if reported := server.reportedWindow(ctx, modelsPath, o.Model); reported > 0 {
			info.Window, info.WindowSource = reported, "reported by the server"
		}
	}
	info.MaxReply = ReplyTokens(o.MaxReply, info.Window)
	return &Chat{Server: server, options: o, protocol: protocol, info: info}, info
}

// Bearer returns the header that OpenAI's protocols take a key in.
func (o Options) Bearer() http.Header {
	if o.APIKey == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + o.APIKey}}
}

// Effort returns Thinking as OpenAI's protocols spell it, or "" to leave it to the server.
func (o Options) Effort() string {
	if effort, special := map[string]string{"off": "none", "on": ""}[o.Thinking]; special {
		return effort
	}
	return o.Thinking
}

// Body starts a streaming request. Params cannot replace what the prompt decides.
func (o Options) Body() Body {
	body := Body{}
	maps.Copy(body, o.Params)
	delete(body, "tools")
	body["model"], body["stream"] = o.Model, true
	return body
}

// SetIn sets a field of an object in the body, and keeps what the params have put there.
func SetIn(body Body, object, field string, value any) {
	given, _ := body[object].(Body)
	merged := Body{}
	maps.Copy(merged, given)
	merged[field], body[object] = value, merged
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

// callID rewrites an id as nine letters and digits, the only form that Mistral's templates take.
func callID(id string) string {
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
