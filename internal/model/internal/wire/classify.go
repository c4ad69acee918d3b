package wire

import (
	"fmt"
	"net/http"

	"spoor/internal/model"
)

// What servers say for each cause. One status stands for many causes, so the words decide.
var (
	badKey = []string{"api key not valid", "api_key_invalid", "invalid api key", "incorrect api key", "invalid_api_key"}
	// Google's quotas for a day come with a short wait, as those for a minute do.
	spent = []string{
		"insufficient_quota", "credit balance", "insufficient balance", "insufficient credits", "available credits",
		"exceeded_current_quota", "perday", "limit: 0,",
	}
	noTools = []string{"not support tool", "that support tool", "requires --jinja", "enable-auto-tool-choice", "not support function call"}
	noRoute = []string{"unexpected endpoint", "invalid url", "unknown request url", "no route", "route not found", "file not found", "cannot post"}
	tooLong = []string{
		"context length", "context_length", "context size", "context window", "context limit", "n_ctx", "max_model_len", "maximum model length",
		"prompt too long", "prompt is too long", "input is too long", "input token count", "input tokens exceed", "prompt token count",
		"maximum prompt length", "model token limit", "reduce the length of the messages", "range of input length", "prompt exceeds max length",
		"tokens + `max_new_tokens`", "too many tokens",
	}
	badRequest = []string{"template", "jinja", "must alternate", "must be of type", "invalid format", "json schema", "json_schema", "response_format", "grammar"}
	badCall    = []string{"xml syntax error", "error parsing tool call", "tool call parsing", "failed to parse", "unexpected end of json", "invalid character"}
	noMemory   = []string{"more system memory", "out of memory", "unable to load model", "unable to allocate"}
)

// classify returns the kind of a refusal, and the next step where that is the user's.
func (s *Server) classify(r refusal) (kind model.FaultKind, advice string) {
	const checkParams = "Check the model and its params, and see the server's log"
	limited := r.status == http.StatusTooManyRequests
	for _, cause := range []struct {
		holds  bool
		kind   model.FaultKind
		advice string
	}{
		{r.signIn != "", model.Refused, fmt.Sprintf("This model needs an account: run `ollama signin`, or open %.500s", s.withoutSecrets(r.signIn))},
		{r.status == http.StatusPaymentRequired || r.says(spent...) || r.says("exceeded your current quota") && r.wait == 0, model.Refused, "Check the account's plan, or use another model"},
		{r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.says(badKey...), model.Refused, s.wording.Key},
		{limited && r.says("request too large"), model.Overflow, ""}, // larger than a whole minute's allowance
		{limited || r.status == http.StatusRequestTimeout || r.status == http.StatusConflict, model.Transient, ""},
		{r.says(noTools...), model.NoTools, "Use --tool-mode constrained, or another model"},
		{r.says("in v1/responses", "use /v1/responses", "use the responses api"), model.Refused, `Set the provider's api to "openai-responses"`},
		{r.says(noRoute...) || r.status == http.StatusMethodNotAllowed, model.Unreachable, s.wording.Address},
		{r.status == http.StatusNotFound || r.says("model_not_found"), model.Missing, s.wording.Missing},
		{r.status == http.StatusRequestEntityTooLarge || r.says(tooLong...), model.Overflow, ""},
		{r.says(badRequest...), model.Refused, checkParams},
		{r.says("failed to call a function") || r.status != http.StatusBadRequest && r.says(badCall...), model.Malformed, ""},
		{r.says(noMemory...), model.Refused, "Use a smaller model, or lower its contextTokens"},
		{r.status == http.StatusOK || r.status >= http.StatusInternalServerError && r.status != http.StatusNotImplemented, model.Transient, ""},
		{r.says("max_tokens", "max_completion_tokens", "max_output_tokens"), model.Refused, "Lower the model's maxTokens"},
	} {
		if cause.holds {
			return cause.kind, cause.advice
		}
	}
	return model.Refused, checkParams
}
