package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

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

// StreamFault is the fault for an error inside a stream.
func (s *Server) StreamFault(message string) error { return s.classify(http.StatusOK, message) }

func (s *Server) responseFault(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // the status tells enough without it
	message, status := ErrorText(body), response.StatusCode
	if message == "" && (status < http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed) {
		return model.Faultf(model.Unreachable, "%s answered HTTP %d for %s, which %s would not. %s", s.Base(), status, response.Request.URL.Path, s.wording.Name, s.wording.Address)
	}
	if text := strings.TrimSpace(string(body)); message == "" && !strings.HasPrefix(text, "<") {
		message = text
	}
	fault := s.classify(status, message)
	fault.RetryAfter = retryAfter(response.Header)
	return fault
}

// ErrorText finds the message in the error bodies that servers send.
func ErrorText(body json.RawMessage) string {
	var text string
	var list []json.RawMessage
	var fields struct{ Error, Message, Detail json.RawMessage }
	switch {
	case json.Unmarshal(body, &text) == nil:
		return text
	case json.Unmarshal(body, &list) == nil && len(list) > 0:
		return ErrorText(list[0])
	case json.Unmarshal(body, &fields) == nil:
		return cmp.Or(ErrorText(fields.Message), ErrorText(fields.Error), ErrorText(fields.Detail))
	}
	return ""
}

// classify also reads the message, because servers use one status for many causes. The status is 200 inside a stream.
func (s *Server) classify(status int, message string) *model.Fault {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(message), phrase) })
	}
	kind, advice := model.Refused, "Check the model and its params, and see the server's log"
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		advice = s.wording.Key
	case status == http.StatusPaymentRequired || says("exceeded your current quota", "credit balance"):
		advice = "Check the account's plan, or use another model"
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		kind, advice = model.Transient, ""
	case says("not support tool", "that support tool", "requires --jinja", "enable-auto-tool-choice"):
		kind, advice = model.NoTools, "Use --tool-mode constrained, or another model"
	case status == http.StatusNotFound:
		kind, advice = model.Missing, s.wording.Missing
	case status == http.StatusRequestEntityTooLarge || says("context length", "context size", "context window", "context limit", "prompt too long", "prompt is too long"):
		kind, advice = model.Overflow, ""
	case says("template", "jinja", "must alternate", "must be of type", "invalid format", "json schema", "json_schema", "response_format", "grammar"):
	case says("failed to call a function"),
		status != http.StatusBadRequest && says("xml syntax error", "error parsing tool call", "tool call parsing", "failed to parse", "unexpected end of json", "invalid character"):
		kind, advice = model.Malformed, ""
	case says("more system memory", "out of memory", "unable to load model", "unable to allocate"):
		advice = "Use a smaller model, or lower its contextTokens"
	case status == http.StatusOK || status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		kind, advice = model.Transient, ""
	}
	text := fmt.Sprintf("%s answered HTTP %d", s, status)
	if status == http.StatusOK {
		text = s.String() + " says"
	}
	if message != "" {
		text += fmt.Sprintf(": %.1000s", strings.TrimSuffix(s.withoutSecrets(message), "."))
	}
	if advice != "" {
		text += ". " + advice
	}
	return &model.Fault{Kind: kind, Message: text}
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

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if when, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(when))
	}
	return 0
}
