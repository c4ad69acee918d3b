package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptrace"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

var errExpired = errors.New("its session has expired")

// statusError is an HTTP refusal with no JSON-RPC answer in it.
type statusError struct {
	code int
	hint string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("it answered HTTP %d %s; %s", e.code, http.StatusText(e.code), e.hint)
}

func (l *httpLink) RoundTrip(req *http.Request) (*http.Response, error) {
	if !l.legacy && req.Method == http.MethodGet && req.Header.Get("Last-Event-ID") == "" && req.Response == nil {
		return l.listen(req), nil
	}
	resp, err := l.sendToOrigin(req)
	if err != nil {
		return nil, err
	}
	x, _ := exchangeOf(req.Context())
	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		return l.handleErrorStatus(req, resp, x)
	case isEventStream(resp) && l.legacy: // one stream carries all answers, and the tap hands them out
		resp.Body = newSSEFilter(resp.Body, new(exchange), nil)
	case isEventStream(resp):
		resp.Body = newSSEFilter(resp.Body, x, l.conn)
	case resp.StatusCode == http.StatusOK && req.Method == http.MethodPost && !l.legacy:
		return readJSONResponse(resp, x)
	}
	return resp, nil
}

func closeBody(req *http.Request) {
	if req.Body != nil {
		_ = req.Body.Close()
	}
}

func isEventStream(resp *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return resp.StatusCode == http.StatusOK && kind == "text/event-stream"
}

// sendToOrigin sends to the server alone, with the OAuth token, if any.
// After a 401 it renews the token and tries once more.
func (l *httpLink) sendToOrigin(req *http.Request) (*http.Response, error) {
	if !sameOrigin(req.URL, l.origin) {
		closeBody(req)
		// Neither the headers nor the arguments of a call are meant for anyone else.
		return nil, fmt.Errorf("it points to another origin, %s://%s; if you trust that, make it the server's url", req.URL.Scheme, req.URL.Host)
	}
	if l.conn.spec.OAuth == nil {
		return l.send(req, "")
	}
	token, err := l.auth.token(req.Context(), "")
	if err != nil {
		closeBody(req)
		return nil, err
	}
	resp, err := l.send(req, token)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	_ = resp.Body.Close()
	if token, err = l.auth.token(req.Context(), token); err != nil {
		return nil, err
	}
	if req.GetBody != nil {
		req = req.Clone(req.Context())
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return l.send(req, token)
}

// send makes one request with the configured headers, and notes whether the server may have acted on it.
func (l *httpLink) send(req *http.Request, token string) (*http.Response, error) {
	x := new(exchange)
	if req.Method == http.MethodPost {
		x, _ = exchangeOf(req.Context())
	}
	ctx, cancel := context.WithCancel(req.Context())
	unbind := context.AfterFunc(l.requests, cancel)
	release := func() { unbind(); cancel() }
	req = req.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { x.sent.Store(true) }}))
	for name, value := range l.conn.spec.Headers {
		if strings.EqualFold(name, "Host") {
			req.Host = value
		} else if req.Header.Get(name) == "" { // the protocol's own headers win
			req.Header.Set(name, value)
		}
	}
	if req.Header.Get("User-Agent") == "" {
		req.Header.Set("User-Agent", "spoor/"+l.conn.spec.Version)
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := l.base.RoundTrip(req)
	if err != nil {
		release()
		return nil, err
	}
	if resp.StatusCode >= http.StatusTemporaryRedirect && resp.StatusCode < http.StatusInternalServerError {
		x.sent.Store(false)
	}
	resp.Body = &releasingBody{resp.Body, release}
	return resp, nil
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b *releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

// readJSONResponse reads a JSON body, which the SDK would do without limit.
func readJSONResponse(resp *http.Response, x *exchange) (*http.Response, error) {
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxMessage+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxMessage {
		x.response.Store(&jsonrpc.Response{Error: errTooLarge})
		return nil, errTooLarge
	}
	if response := responseIn(body); response != nil {
		x.response.Store(response)
	}
	return withBody(resp, body), nil
}

func responseIn(body []byte) *jsonrpc.Response {
	response, _ := (&bounded{text: body}).decode().(*jsonrpc.Response)
	return response
}

func withBody(resp *http.Response, body []byte) *http.Response {
	replaced := *resp
	replaced.Body = io.NopCloser(bytes.NewReader(body))
	return &replaced
}

// handleErrorStatus turns a status of 400 or above into an error, unless the body is a JSON-RPC error response.
func (l *httpLink) handleErrorStatus(req *http.Request, resp *http.Response, x *exchange) (*http.Response, error) {
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	code, post := resp.StatusCode, req.Method == http.MethodPost
	inSession := l.legacy || req.Header.Get("Mcp-Session-Id") != ""
	switch {
	case post && inSession && expired(code, body):
		l.conn.end(errExpired)
		return nil, errExpired
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return nil, &statusError{code, l.auth.recordChallenge(resp)}
	case code == http.StatusTooManyRequests:
		return nil, &statusError{code, "try again later"}
	}
	l.maybeLegacy.Store(post && !inSession && code < http.StatusInternalServerError)
	if response := responseIn(body); post && response != nil && response.Error != nil {
		x.response.Store(response)
		return withBody(resp, body), nil
	}
	if code >= http.StatusInternalServerError {
		return nil, &statusError{code, "see the server's log"}
	}
	return nil, &statusError{code, "check the server's url and transport"}
}

// expired reports whether a refusal means that the server does not know our session.
// The protocol says 404, but many servers answer 400 with a message.
func expired(code int, body []byte) bool {
	message := strings.ToLower(string(body))
	return code == http.StatusNotFound || code == http.StatusGone ||
		code == http.StatusBadRequest && (strings.Contains(message, "session") || strings.Contains(message, "not initialized"))
}
