package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"spoor/internal/model"
)

const (
	maxErrorBytes = 64 << 10
	// shortestSecret keeps a placeholder key, such as "x", from garbling messages.
	shortestSecret = 12
)

func (s *Server) transportFault(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return model.Faultf(model.Unreachable, "Spoor does not trust the certificate of %s (%v). "+
			"Check the address, or trust the authority that signed it: add it to the system's, or name its file in SSL_CERT_FILE", s, untrusted.Err)
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain || errors.Is(err, http.ErrSchemeMismatch) {
		return model.Faultf(model.Unreachable, "%s does not speak https; try http://. %s", s, s.wording.Address)
	}
	failure, isNetwork := errors.AsType[*net.OpError](err)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || isNetwork && (failure.Op == "read" || failure.Op == "write") ||
		strings.Contains(err.Error(), "server closed idle connection") {
		return model.Faultf(model.Transient, "the connection to %s broke: %v", s, err)
	}
	if isNetwork {
		err = failure.Err
	}
	return model.Faultf(model.Unreachable, "cannot reach %s (%v). %s", s, err, s.wording.Start)
}

// ReadFault is the fault for a body that could not be read to its end.
func (s *Server) ReadFault(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF):
		return model.Faultf(model.Transient, "the reply from %s ended unfinished", s)
	}
	return model.Faultf(model.Transient, "the reply from %s broke off: %v", s, err)
}

// ProtocolFault is the fault for an answer in some other protocol.
func (s *Server) ProtocolFault() error {
	return model.Faultf(model.Unreachable, "%s does not answer as %s should. %s", s.Base(), s.wording.Name, s.wording.Address)
}

// StreamFault is the fault for an error inside a stream, given as the JSON that holds it.
func (s *Server) StreamFault(data []byte) error {
	r := readRefusal(http.StatusOK, data)
	if r.message == "" {
		r.message = string(data)
	}
	return s.fault(r, s.String()+" says", nil)
}

func (s *Server) responseFault(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status tells enough without it
	r := readRefusal(response.StatusCode, body)
	if r.message == "" && (r.status < http.StatusBadRequest || r.status == http.StatusNotFound || r.status == http.StatusMethodNotAllowed) {
		return model.Faultf(model.Unreachable, "%s answered HTTP %d for %s, which %s would not. %s", s.Base(), r.status, response.Request.URL.Path, s.wording.Name, s.wording.Address)
	}
	if text := strings.TrimSpace(string(body)); r.message == "" && !strings.HasPrefix(text, "<") {
		r.message = text
	}
	return s.fault(r, fmt.Sprintf("%s answered HTTP %d", s, r.status), response.Header)
}

// refused is a fault with the server's own words.
type refused struct {
	*model.Fault
	refusal
}

func (r *refused) Unwrap() error { return r.Fault }

func (s *Server) fault(r refusal, text string, header http.Header) error {
	r.wait = r.retryAfter(header)
	kind, advice := s.classify(r)
	// The SDKs of OpenAI and Anthropic heed this header over the status.
	if should := header.Get("X-Should-Retry"); should == "false" && kind == model.Transient {
		kind, advice = model.Refused, "Ask again later, or use another model"
	} else if should == "true" && kind == model.Refused {
		kind, advice = model.Transient, ""
	}
	if r.message != "" {
		text += fmt.Sprintf(": %.1000s", strings.TrimSuffix(s.withoutSecrets(r.message), "."))
	}
	if advice != "" {
		text += ". " + advice
	}
	fault := &model.Fault{Kind: kind, Message: text, RetryAfter: r.wait}
	if kind == model.Overflow {
		fault.Window = r.window()
	}
	return &refused{fault, r}
}

// withoutSecrets hides a key that the server quotes back, and keeps the message on one line.
func (s *Server) withoutSecrets(message string) string {
	for _, values := range s.header {
		for _, value := range values {
			if secret := strings.TrimPrefix(value, "Bearer "); len(secret) >= shortestSecret {
				message = strings.ReplaceAll(message, secret, "[hidden]")
			}
		}
	}
	return strings.Join(strings.Fields(message), " ")
}
