// Package ollama speaks Ollama's native API.
package ollama

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

// CloudHost serves the models that Ollama runs on its own machines.
const CloudHost = "ollama.com"

// lookupTimeout is for requests that Ollama answers without running a model.
const lookupTimeout = 30 * time.Second

// Client talks to one Ollama server.
type Client struct{ *wire.Server }

// NewClient makes a client for a base URL from Address. The header goes with every request.
func NewClient(base string, header http.Header, timeouts model.Timeouts) *Client {
	return &Client{wire.NewServer(base, header, timeouts, wire.Wording{
		Name:    "Ollama",
		Start:   "`spoor setup` installs and starts it. Or run `ollama serve`, or set OLLAMA_HOST to where it runs",
		Address: "Check OLLAMA_HOST or the provider's baseUrl",
		Missing: "`ollama list` shows what is installed",
		Key:     "Address a local server as 127.0.0.1; a remote one may need the provider's apiKey",
	})}
}

func (c *Client) lookup(ctx context.Context, path string, body, into any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, lookupTimeout,
		model.Faultf(model.Unreachable, "%s did not answer within %s. Restart it, or set OLLAMA_HOST", c.Server, lookupTimeout))
	defer cancel()
	return c.Lookup(ctx, path, body, into)
}

// Address turns a value of OLLAMA_HOST or baseUrl into a base URL, as Ollama's own client does.
// The variable is also the server's bind address, so a wildcard means this machine.
func Address(value string) (string, error) {
	text := strings.Trim(strings.TrimSpace(value), `"'`)
	scheme, rest, hasScheme := strings.Cut(text, "://")
	scheme = strings.ToLower(scheme)
	port := map[string]string{"http": "80", "https": "443"}[scheme]
	if !hasScheme {
		scheme, rest, port = "http", text, "11434"
	}
	if strings.EqualFold(strings.TrimRight(text, "/"), CloudHost) {
		scheme, port = "https", "443"
	}
	hostPort, path, _ := strings.Cut(rest, "/")
	login := hostPort[:strings.LastIndexByte(hostPort, '@')+1] // for a proxy in front of the server
	hostPort = hostPort[len(login):]
	host, given, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	} else if number, err := strconv.Atoi(given); err == nil && number > 0 && number <= 65535 {
		port = given
	}
	if ip := net.ParseIP(host); host == "" || ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	path = strings.TrimRight("/"+path, "/")
	path = strings.TrimSuffix(strings.TrimSuffix(path, "/v1"), "/api")
	address := scheme + "://" + login + net.JoinHostPort(host, port) + path
	if _, err := url.Parse(address); err != nil || scheme != "http" && scheme != "https" {
		return "", fmt.Errorf("%q is no address for Ollama; write it like http://127.0.0.1:11434", strings.Replace(value, login, "", 1))
	}
	return address, nil
}
