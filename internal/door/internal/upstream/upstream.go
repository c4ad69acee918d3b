// Package upstream is Spoor's MCP client. It knows nothing of policy: only the door may import it.
//
// A [Spec] says how to reach one MCP server, and a [Server] supervises that server: it connects on first use,
// reconnects with back-off and keeps its [Listing] of tools. [Server.Do] sends a [Request] and returns the
// [Result] as text. [Login] and [Logout] manage a server's OAuth tokens.
//
//	Server → connection (one MCP session) → the SDK's client → link (inProcess, stdio or httpLink)
//
// A request that the server may have acted on is never sent twice. The SDK does not say whether a request was
// sent, so each link notes that, and the raw response, in the request's exchange. A new transport implements link.
package upstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/values"
)

// Spec says how to reach one server. Set InProcess, Command or URL.
type Spec struct {
	// Name is the server's name in the config. Version is Spoor's, for the handshake.
	Name, Version string

	InProcess *mcp.Server

	Command string
	Args    []string
	Env     map[string]string
	Cwd     string

	// Transport is "sse", "streamable-http", or "" to try streamable HTTP and then legacy SSE.
	URL, Transport        string
	Headers               map[string]string
	SkipTLSVerify         bool
	ClientCert, ClientKey string
	OAuth                 *OAuth

	// Zero means a minute.
	ConnectTimeout, RequestTimeout time.Duration
	// Parallel lets requests overlap.
	Parallel bool
}

// OAuth says how to sign in to a server. Only Tokens and Name, which is the login's among them, are required.
type OAuth struct {
	Tokens                                                              values.Store `json:"-"`
	Name, Scope, RedirectURL, ClientMetadataURL, ClientID, ClientSecret string
}

// Tool is a tool as its server describes it. Schema holds the server's own bytes.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage `json:",omitempty"`
	ReadOnly          bool
	// NeedsTask marks a tool that may be called only as a task, which Spoor does not start.
	NeedsTask bool
}

// Listing is what a server offers. It is shared, so it must not be changed. Its JSON is a part of the node protocol.
type Listing struct {
	Tools                           []Tool
	Resources, Prompts, ListChanged bool
	Protocol, Instructions          string
}

// Method is a kind of request, named as in the protocol.
type Method string

// The requests that Do can make.
const (
	CallTool      Method = "tools/call"
	ListResources Method = "resources/list"
	ReadResource  Method = "resources/read"
	ListPrompts   Method = "prompts/list"
	GetPrompt     Method = "prompts/get"
)

// Request is one thing to ask of a server.
type Request struct {
	Method Method
	// Name is the tool of a CallTool.
	Name string
	// Args is the tool's arguments, {uri} for ReadResource or {name, arguments?} for GetPrompt.
	Args json.RawMessage
	// Proceed, if set, is called after each wait for the server, just before sending. False gives ErrWithdrawn.
	Proceed func() bool
}

// Result is a server's answer, as text.
type Result struct {
	Text    string
	IsError bool
	// Bare says that Text is exactly one text block, untouched.
	Bare bool
	// Beside is the structured content, where it says more than Text.
	Beside string
	// Files is the server's list of the file lines in Text. It is set only when Bare.
	Files []excerpt.File
	// Echo is the part of Text that the server says it only repeats from the call.
	Echo string
	// Search is the server's account of the search that gave Text, if it gave one.
	Search *excerpt.Search
}

// The ways in which a request fails, for errors.Is.
var (
	ErrUnavailable = errors.New("the request was not sent")
	ErrWithdrawn   = errors.New("the request was withdrawn before it was sent")
	ErrLost        = errors.New("the request was sent and its outcome is unknown")
	ErrTimeout     = errors.New("the request was sent and not answered in time")
)

const (
	maxMessage = 16 << 20
	maxPages   = 1000
	// progressFactor times the request timeout is the most that reports of progress can extend a call to.
	progressFactor = 10
	// maxRounds is how often a server may ask for the same request again with its requestState.
	maxRounds = 10
)

var (
	errTooLarge = errors.New("the server's answer is larger than 16 MiB; ask for less")
	errClosed   = errors.New("its connection was closed")
)

// failure is one of the Err values above, with a message for the user.
type failure struct {
	kind    error
	message string
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.kind }

func (s *Spec) fail(kind error, format string, args ...any) error {
	return &failure{kind, fmt.Sprintf("MCP server %q ", s.Name) + fmt.Sprintf(format, args...)}
}
