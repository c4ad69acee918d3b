// Package wire is what the model protocols share: sending a request, classifying failures and assembling a reply.
package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
)

// drainTimeout is how long the end of a body is waited for after its last piece.
const drainTimeout = 100 * time.Millisecond

// Wording is what messages call a server, and the next step that they give for each cause.
type Wording struct{ Name, Start, Address, Missing, Key string }

// Server sends requests to one address. It is safe for concurrent use.
type Server struct {
	base     string
	header   http.Header
	timeouts model.Timeouts
	wording  Wording
	http     *http.Client
}

// NewServer does no I/O. The header goes with every request.
func NewServer(base string, header http.Header, timeouts model.Timeouts, wording Wording) *Server {
	return &Server{base: base, header: header, timeouts: timeouts, wording: wording, http: timeouts.HTTPClient()}
}

// Base returns the address without a password or a query, which may hold a key.
func (s *Server) Base() string {
	base, _, _ := strings.Cut(s.base, "?")
	if address, err := url.Parse(base); err == nil {
		return address.Redacted()
	}
	return base
}

func (s *Server) String() string { return s.wording.Name + " at " + s.Base() }

// Close drops idle connections.
func (s *Server) Close() { s.http.CloseIdleConnections() }

// Send posts body as JSON, or as it is if it is a reader, or gets when it is nil. It returns the body of a response that succeeded.
func (s *Server) Send(ctx context.Context, path string, body any) (io.ReadCloser, error) {
	method := http.MethodPost
	payload, isRaw := body.(io.Reader)
	if body == nil {
		method = http.MethodGet
	} else if !isRaw {
		var encoded bytes.Buffer
		if err := plainjson.NewEncoder(&encoded).Encode(body); err != nil {
			return nil, model.Faultf(model.Refused, "the request cannot be written as JSON (%v). Check the model's params", err)
		}
		payload = &encoded
	}
	base, query, _ := strings.Cut(s.base, "?")
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(base, "/")+path, payload)
	if err != nil || request.URL.Host == "" {
		return nil, model.Faultf(model.Unreachable, "%q is no address that starts with http:// or https://. %s", s.Base(), s.wording.Address)
	}
	request.URL.RawQuery = query
	if s.header != nil {
		request.Header = s.header.Clone()
	}
	request.Header.Set("Content-Type", "application/json")
	// llama-server closes a connection after a stream without saying so. This header, which is
	// not sent, lets net/http take a new connection when an old one turns out to be dead.
	request.Header["Idempotency-Key"] = nil
	response, err := s.http.Do(request)
	if err != nil {
		return nil, s.transportFault(ctx, err)
	}
	if response.StatusCode == http.StatusOK || isRaw && response.StatusCode == http.StatusCreated {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, s.responseFault(response)
}

// Lookup sends a request that runs no model, and reads its JSON.
func (s *Server) Lookup(ctx context.Context, path string, body, into any) error {
	response, err := s.Send(ctx, path, body)
	if err != nil {
		return err
	}
	defer response.Close()
	document, err := io.ReadAll(io.LimitReader(response, maxEventBytes))
	if err != nil {
		return s.ReadFault(ctx, err)
	}
	if json.Unmarshal(document, into) != nil {
		return s.ProtocolFault()
	}
	return nil
}

// Drain reads a finished stream to its end, which lets the connection be used again.
func Drain(body io.ReadCloser) {
	timer := time.AfterFunc(drainTimeout, func() { _ = body.Close() })
	defer timer.Stop()
	_, _ = io.CopyN(io.Discard, body, 1024)
}
