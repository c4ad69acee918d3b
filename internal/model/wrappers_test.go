package model_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"spoor/internal/model"
)

// flaky fails with each of its errors in turn, and then answers.
type flaky struct {
	errs     []error
	requests int
}

func (f *flaky) Complete(context.Context, model.Prompt, func(model.Delta)) (model.Reply, error) {
	f.requests++
	if f.requests <= len(f.errs) && f.errs[f.requests-1] != nil {
		return model.Reply{}, f.errs[f.requests-1]
	}
	return model.Reply{Text: "ok"}, nil
}

func busy(pause time.Duration) error {
	return &model.Fault{Kind: model.Transient, Message: "busy", RetryAfter: pause}
}

func TestRetriesWaitAsAskedAndAreBounded(t *testing.T) {
	for name, c := range map[string]struct {
		errs     []error
		requests int
		waited   time.Duration
		failure  string
	}{
		"ever more slowly":    {[]error{busy(0), busy(0)}, 3, time.Second, ""},
		"as long as asked":    {[]error{busy(20 * time.Second)}, 2, 20 * time.Second, ""},
		"not for an hour":     {[]error{busy(time.Hour)}, 1, 0, "pause of 1h"},
		"not for ever":        {[]error{busy(0), busy(0), busy(0), busy(0)}, 4, 3250 * time.Millisecond, "tried 4 times"},
		"not after a refusal": {[]error{model.Faultf(model.Refused, "no")}, 1, 0, "no"},
		"not past a deadline": {[]error{busy(time.Minute)}, 1, 30 * time.Second, "deadline"},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			inner, start := &flaky{errs: c.errs}, time.Now()
			got := ask(ctx, model.WithRetries(inner), question)
			if inner.requests != c.requests || got.Retries != c.requests-1 || time.Since(start) != c.waited ||
				(got.err == nil) != (c.failure == "") || got.err != nil && !strings.Contains(got.err.Error(), c.failure) {
				t.Errorf("%s: %d requests in %v, then %v", name, inner.requests, time.Since(start), got.err)
			}
		})
	}
}

func TestASlowReplyHasNoTotalLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, alive, stop := model.Timeouts{}.Watch(t.Context())
		defer stop()
		time.Sleep(10 * time.Minute)
		for range 100 {
			alive()
			time.Sleep(2 * time.Minute)
		}
		if ctx.Err() != nil {
			t.Fatal(context.Cause(ctx))
		}
		time.Sleep(2 * time.Minute)
		if model.KindOf(context.Cause(ctx)) != model.TimedOut {
			t.Errorf("after a long gap: %v", context.Cause(ctx))
		}
	})
}

func TestThinkingIsSplitOffUnlessItsTagIsQuoted(t *testing.T) {
	for _, c := range [][3]string{
		{"<think>hm</think>Yes", "Yes", "hm"},
		{"hm\n</think>\nYes", "Yes", "hm\n"},
		{"a \"b\n</think>Yes \"c\"", "Yes \"c\"", "a \"b\n"},
		{"<think>a</think>Yes. <think>b</think>No.", "Yes. No.", "ab"},
		{"Yes <think>hm</think>", "Yes", "hm"},
		{"<think>never closed", "", "never closed"},
		{"<think>a ``` b</think>Yes ```", "Yes ```", "a ``` b"},
	} {
		if got := model.SplitThinking(model.Reply{Text: c[0]}); got.Text != c[1] || got.Thinking != c[2] {
			t.Errorf("%q gave %q and %q", c[0], got.Text, got.Thinking)
		}
	}
	for _, text := range []string{
		"It strips `</think>` first.", "```\n<think>a</think>\n```", `{"query":"a \"b\" </think>"}`, "The <think> tag opens a thought.",
	} {
		if got := model.SplitThinking(model.Reply{Text: text}); got.Text != text {
			t.Errorf("%q became %q", text, got.Text)
		}
	}
}

func TestWhatIsSaidToFitIsEstimatedToFit(t *testing.T) {
	text := strings.Repeat("code 模型 слово ", 50)
	for tokens := range 100 {
		n := model.FittingBytes(text, tokens)
		if model.EstimateTokens(text[:n]) > tokens || model.EstimateTokens(text[:n+1]) <= tokens {
			t.Errorf("%d bytes for %d tokens", n, tokens)
		}
	}
}
