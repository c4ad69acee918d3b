package wire

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// refusal is what a server said against a request, whichever way it spells errors.
type refusal struct {
	// status is 200 inside a stream, unless the error has one of its own.
	status  int
	message string
	// codes are the error's type, code and the like, which are matched with the message and not shown.
	codes []string
	wait  time.Duration
	// signIn is where Ollama sends a user who needs an account.
	signIn string
}

// statusOfType has the error types of Anthropic and OpenAI that stand for a status inside a stream.
var statusOfType = map[string]int{
	"invalid_request_error": 400, "invalid_prompt": 400, "authentication_error": 401, "billing_error": 402, "permission_error": 403,
	"not_found_error": 404, "request_too_large": 413, "rate_limit_error": 429, "rate_limit_exceeded": 429,
}

// read takes in an error's body, at any depth of the wrappers that servers and routers put around it.
func (r *refusal) read(value any, depth int) {
	switch v := value.(type) {
	case string:
		var inner any
		if json.Unmarshal([]byte(v), &inner) == nil && strings.ContainsAny(v, "{") && depth < 8 {
			r.read(inner, depth+1)
		} else if !strings.Contains(r.message, v) {
			r.message = strings.TrimPrefix(r.message+": "+v, ": ")
		}
	case []any:
		for _, item := range v {
			r.read(item, depth)
		}
	case map[string]any:
		// OpenRouter keeps the cause in metadata.raw, and Google the wait and the quota's name in details.
		for _, key := range []string{"message", "msg", "error", "detail", "metadata", "raw", "details", "violations"} {
			r.read(v[key], depth)
		}
		r.readCodes(v)
	}
}

func (r *refusal) readCodes(fields map[string]any) {
	for _, key := range []string{"code", "status", "status_code", "type", "quotaId"} {
		text, _ := fields[key].(string)
		number, _ := fields[key].(float64)
		parsed, _ := strconv.Atoi(text)
		if status := cmp.Or(int(number), parsed, statusOfType[text]); r.status == http.StatusOK && status >= 400 && status < 600 {
			r.status = status
		}
		r.codes = append(r.codes, text)
	}
	if delay, ok := fields["retryDelay"].(string); ok {
		r.wait, _ = time.ParseDuration(delay) // an unreadable wait is none
	}
	if address, ok := fields["signin_url"].(string); ok {
		r.signIn = address
	}
	if window, ok := fields["n_ctx"].(float64); ok {
		r.codes = append(r.codes, "n_ctx: "+strconv.Itoa(int(window)))
	}
}

func readRefusal(status int, body []byte) refusal {
	r := refusal{status: status}
	var value any
	if json.Unmarshal(body, &value) == nil {
		r.read(value, 0)
	}
	return r
}

func (r refusal) text() string { return strings.ToLower(r.message + " " + strings.Join(r.codes, " ")) }

func (r refusal) says(phrases ...string) bool {
	text := r.text()
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

var (
	waitPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:retry|try again) in ((?:[\d.]+(?:ms|s|m|h))+)\b`) })
	// windowPattern has the wordings of OpenAI and vLLM, llama.cpp and LM Studio, Anthropic, Google and xAI.
	windowPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:maximum (?:context|model|prompt) length (?:is|of)|configured limit of|n_ctx|max_model_len|context size|` +
			`context length (?:is only|of only)|tokens allowed|model token limit)[ :=(]+(\d{4,8})\b|tokens > (\d{4,8}) maximum`)
	})
)

// retryAfter returns the pause that the server asks for in a header, in the body or in words.
func (r refusal) retryAfter(header http.Header) time.Duration {
	for _, name := range []string{"Retry-After-Ms", "Retry-After"} {
		unit := map[string]time.Duration{"Retry-After-Ms": time.Millisecond, "Retry-After": time.Second}[name]
		if count, err := strconv.ParseFloat(header.Get(name), 64); err == nil && count > 0 {
			return time.Duration(min(count, 1e9) * float64(unit))
		}
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(when))
	}
	if found := waitPattern().FindStringSubmatch(r.text()); found != nil && r.wait == 0 {
		r.wait, _ = time.ParseDuration(found[1])
	}
	return r.wait
}

// window returns the window that an overflow names, or 0.
func (r refusal) window() (tokens int) {
	if found := windowPattern().FindStringSubmatch(r.text()); found != nil {
		tokens, _ = strconv.Atoi(found[1] + found[2])
	}
	return tokens
}
