// Package ollama speaks Ollama's native API.
package ollama

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"spoor/internal/model"
)

const (
	maxDocumentBytes = 16 << 20
	// lookupTimeout is for requests that Ollama answers without running a model.
	lookupTimeout = 30 * time.Second
)

// Client talks to one Ollama server.
type Client struct {
	base     string
	header   http.Header
	timeouts model.Timeouts
	http     *http.Client
}

// NewClient makes a client for a base URL from Address. The header goes with every request.
func NewClient(base string, header http.Header, timeouts model.Timeouts) *Client {
	return &Client{base: base, header: header, timeouts: timeouts, http: timeouts.HTTPClient()}
}

// Base returns the server's address.
func (c *Client) Base() string { return c.base }

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// send posts body, or gets when it is nil, and returns the body of a 200 response.
func (c *Client) send(ctx context.Context, path string, body any) (io.ReadCloser, error) {
	method, payload := http.MethodGet, &bytes.Buffer{}
	if body != nil {
		method = http.MethodPost
		encoder := json.NewEncoder(payload)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, payload)
	if err != nil {
		return nil, err
	}
	if c.header != nil {
		request.Header = c.header.Clone()
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.transportFault(ctx, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	var failure struct{ Error string }
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&failure) != nil || failure.Error == "" {
		return nil, c.statusFault(response.StatusCode, path)
	}
	return nil, c.reportedFault(response.StatusCode, failure.Error)
}

func (c *Client) lookup(ctx context.Context, path string, body, into any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, lookupTimeout,
		model.Faultf(model.Unreachable, "Ollama at %s did not answer within %s. Restart it, or set OLLAMA_HOST", c.base, lookupTimeout))
	defer cancel()
	response, err := c.send(ctx, path, body)
	if err != nil {
		return err
	}
	defer response.Close()
	document, err := io.ReadAll(io.LimitReader(response, maxDocumentBytes))
	if err != nil {
		return c.transportFault(ctx, err)
	}
	if json.Unmarshal(document, into) != nil {
		return model.Faultf(model.Unreachable, "%s does not answer as Ollama does. Check OLLAMA_HOST or the provider's baseUrl", c.base)
	}
	return nil
}

func (c *Client) transportFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	failure, isNetwork := errors.AsType[*net.OpError](err)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || isNetwork && (failure.Op == "read" || failure.Op == "write") ||
		strings.Contains(err.Error(), "server closed idle connection") {
		return model.Faultf(model.Passing, "the connection to Ollama at %s broke: %v", c.base, err)
	}
	if isNetwork {
		err = failure.Err
	}
	return model.Faultf(model.Unreachable, "cannot reach Ollama at %s (%v). Start it with `ollama serve`, or set OLLAMA_HOST to where it runs", c.base, err)
}

// statusFault is for a response that does not hold one of Ollama's own errors.
func (c *Client) statusFault(status int, path string) error {
	switch {
	case status == http.StatusTooManyRequests || status >= 500:
		return model.Faultf(model.Passing, "Ollama at %s answered HTTP %d", c.base, status)
	case status == http.StatusForbidden || status == http.StatusUnauthorized:
		return model.Faultf(model.Refused, "Ollama at %s answered HTTP %d. Address a local server as 127.0.0.1; a remote one may need the provider's apiKey", c.base, status)
	}
	return model.Faultf(model.Unreachable, "%s%s answered HTTP %d, which Ollama would not. Check OLLAMA_HOST or the provider's baseUrl", c.base, path, status)
}

// reportedFault sorts one of Ollama's errors by its wording, since the status alone does not tell.
// The status is 200 for an error at the end of a stream.
func (c *Client) reportedFault(status int, message string) error {
	says := func(phrases ...string) bool {
		for _, phrase := range phrases {
			if strings.Contains(strings.ToLower(message), phrase) {
				return true
			}
		}
		return false
	}
	kind, advice := model.Refused, ". Check the model and its params, and see Ollama's log"
	switch {
	case status == http.StatusNotFound:
		kind, advice = model.Missing, ". `ollama list` shows what is installed"
	case says("context length", "context size", "context window", "prompt too long", "prompt is too long"):
		kind, advice = model.Overflow, ""
	case says("does not support tools"):
		kind, advice = model.NoTools, ". Use --tool-mode constrained, or another model"
	case says("template", "jinja", "must alternate", "must be of type", "invalid format", "invalid json schema"):
	case says("xml syntax error", "error parsing tool call", "tool call parsing", "failed to parse", "unexpected end of json", "invalid character") && status != http.StatusBadRequest:
		kind, advice = model.Malformed, ""
	case says("more system memory", "out of memory", "unable to load model", "unable to allocate"):
		advice = ". Use a smaller model, or lower its contextTokens"
	case status == http.StatusOK || status == http.StatusTooManyRequests || status >= 500:
		kind, advice = model.Passing, ""
	}
	return model.Faultf(kind, "Ollama at %s says: %s%s", c.base, message, advice)
}
