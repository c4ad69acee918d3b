package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"spoor/internal/config/policy"
	"spoor/internal/config/safename"
	"spoor/internal/lib/json5"
)

// Server is one entry of mcp.servers.
type Server struct {
	Enabled  *bool  `json:"enabled,omitempty" doc:"False keeps the entry but never connects."`
	Builtin  string `json:"builtin,omitempty" enum:"devbench" doc:"A server that runs inside Spoor."`
	Root     string `json:"root,omitempty" doc:"The built-in server's folder. Default: the turn's root."`
	Encoding string `json:"encoding,omitempty" doc:"How the built-in server reads files that are not Unicode, such as big5."`
	History  bool   `json:"history,omitempty" doc:"Whether the built-in server offers git history. Default false."`

	Node   string `json:"node,omitempty" doc:"The node that runs the server."`
	Remote string `json:"server,omitempty" doc:"The server's name on that node. Default: its name here."`

	Command string            `json:"command,omitempty" doc:"The program of a server on stdio."`
	Args    []string          `json:"args,omitempty" doc:"Its arguments."`
	Env     map[string]Scalar `json:"env,omitempty" doc:"Added to a minimal environment."`
	Cwd     string            `json:"cwd,omitempty" doc:"Its working folder. Default: paths.root, else Spoor's own."`

	URL        string            `json:"url,omitempty" doc:"The address of a server on HTTP."`
	Transport  string            `json:"transport,omitempty" enum:"stdio sse streamable-http" doc:"Default: stdio with a command; with a url, whichever the server speaks."`
	Type       string            `json:"type,omitempty" enum:"stdio sse http streamable-http" doc:"Other hosts' name for transport."`
	Headers    map[string]Scalar `json:"headers,omitempty" doc:"Sent with every request."`
	Auth       string            `json:"auth,omitempty" enum:"oauth" doc:"oauth: sign in with spoor mcp login."`
	OAuth      OAuth             `json:"oauth,omitzero" doc:"Details of the sign-in."`
	SSLVerify  *bool             `json:"sslVerify,omitempty" doc:"False accepts any certificate."`
	ClientCert string            `json:"clientCert,omitempty" doc:"A PEM file with the client's certificate."`
	ClientKey  string            `json:"clientKey,omitempty" doc:"A PEM file with its key."`

	ConnectionTimeoutMs float64 `json:"connectionTimeoutMs,omitempty" min:"1" doc:"How long the start may take. Default 60000."`
	RequestTimeoutMs    float64 `json:"requestTimeoutMs,omitempty" min:"1" doc:"How long a call may take. Default 60000."`
	Parallel            bool    `json:"supportsParallelToolCalls,omitempty" doc:"Whether calls from several turns may overlap. Default false."`

	ToolFilter Filter                  `json:"toolFilter,omitzero" doc:"Which of the server's tools exist for Spoor, by their own names."`
	Paths      *Paths                  `json:"paths,omitempty" doc:"Where the path arguments of its calls may point."`
	Readers    []Reader                `json:"readers,omitempty" doc:"Tools that return a file, besides read_file and read_text_file."`
	Senders    map[string]SenderAccess `json:"senders,omitempty" doc:"Offer the server only to these senders, each on a connection of their own."`
}

// OAuth holds the optional details of a server's sign-in.
type OAuth struct {
	Scope             string     `json:"scope,omitempty" doc:"The scopes to ask for."`
	RedirectURL       string     `json:"redirectUrl,omitempty" doc:"A loopback address for the browser to come back to."`
	ClientMetadataURL string     `json:"clientMetadataUrl,omitempty" doc:"A client metadata document."`
	ClientID          string     `json:"clientId,omitempty" doc:"A client that was registered beforehand."`
	ClientSecret      Credential `json:"clientSecret,omitempty" doc:"Its secret."`
}

// Filter selects a server's tools. Case matters, and * is the only wildcard.
type Filter struct {
	Include []string `json:"include,omitempty" min:"1" doc:"Only these."`
	Exclude []string `json:"exclude,omitempty" min:"1" doc:"Not these."`
}

// Paths confines a server that is not trusted to confine itself.
type Paths struct {
	Root      string   `json:"root,omitempty" doc:"The folder that paths must stay in. Default: the turn's root."`
	Deny      []string `json:"deny,omitempty" doc:"Globs under the root that are refused."`
	Arguments []string `json:"arguments,omitempty" doc:"Further names of arguments that hold paths."`
}

// Reader says how a tool's result maps to the lines of a file.
type Reader struct {
	Tool      string `json:"tool" short:"true" doc:"The server's own name for the tool."`
	Path      string `json:"pathArgument,omitempty" doc:"The argument that names the file. Default path."`
	FirstLine string `json:"firstLineArgument,omitempty" doc:"The argument that gives the first line returned, counted from 1."`
	Numbered  bool   `json:"numbered,omitempty" doc:"Each line of the result begins with its number."`
}

// SenderAccess is one sender's own credentials for a server.
type SenderAccess struct {
	Env     map[string]Scalar `json:"env,omitempty" doc:"Over the server's env."`
	Headers map[string]Scalar `json:"headers,omitempty" doc:"Over the server's headers."`
}

func (c *Config) writtenServers() *json5.Value { return c.origin.tree.Get("mcp").Get("servers") }

// ServerNames returns the servers in the order of the file, which decides who keeps a clashing name.
func (c *Config) ServerNames() []string {
	position := map[string]int{} // negative, so that servers which the file lacks come last
	if written := c.writtenServers(); written != nil {
		for i, member := range written.Members {
			position[member.Key] = i - len(written.Members)
		}
	}
	return slices.SortedFunc(maps.Keys(c.MCP.Servers), func(a, b string) int {
		return cmp.Or(cmp.Compare(position[a], position[b]), cmp.Compare(a, b))
	})
}

// NeedServer fails if the server, as a sender would use it, has an environment variable that is not set.
func (c *Config) NeedServer(name, sender string) error {
	server := keyPath{"mcp", "servers", name}
	for _, variable := range c.origin.unset {
		if variable.path.under(server) && (!variable.path.under(server.with("senders")) || variable.path.under(server.with("senders", sender))) {
			return Errorf("%s", c.origin.describe(variable))
		}
	}
	return nil
}

// IsEnabled reports whether the server may be connected.
func (s Server) IsEnabled() bool { return s.Enabled == nil || *s.Enabled }

// ConnectionTimeout is how long the start may take. A first run of npx has a download in it.
func (s Server) ConnectionTimeout() time.Duration {
	return Seconds(cmp.Or(s.ConnectionTimeoutMs, 60000) / 1000)
}

// RequestTimeout is how long one call may take.
func (s Server) RequestTimeout() time.Duration {
	return Seconds(cmp.Or(s.RequestTimeoutMs, 60000) / 1000)
}

// Passes reports whether the filter keeps a tool, by the name that its server gives it.
func (f Filter) Passes(tool string) bool {
	names := func(pattern string) bool { return policy.Glob(pattern, tool) }
	return (f.Include == nil || slices.ContainsFunc(f.Include, names)) && !slices.ContainsFunc(f.Exclude, names)
}

// NeedEnabledServers fails if a server that any turn may start has an environment variable that is not set.
func (c *Config) NeedEnabledServers() error {
	for _, name := range c.ServerNames() {
		if server := c.MCP.Servers[name]; server.IsEnabled() && server.Senders == nil {
			if err := c.NeedServer(name, ""); err != nil {
				return err
			}
		}
	}
	return nil
}

// PublishedName returns the name that a server's tools begin with. The server must exist.
func (c *Config) PublishedName(server string) string {
	names := c.ServerNames()
	return safename.Servers(names)[slices.Index(names, server)].Text
}
