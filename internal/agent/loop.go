package agent

import (
	"cmp"
	"context"
	"time"

	"spoor/internal/agent/guided"
	"spoor/internal/model"
	"spoor/internal/record/event"
)

// Loop is the Runtime for a model that Spoor talks to itself. It serves one turn at a time, since it learns its window.
type Loop struct {
	Model model.Model
	Info  model.Info
}

// Window implements Runtime.
func (l *Loop) Window() int { return l.Info.Window }

// Run implements Runtime.
func (l *Loop) Run(ctx context.Context, t *Turn) (event.Stop, error) {
	for {
		limit := t.Limit()
		if limit != "" {
			t.Session.Stage(ClosingNotice)
		}
		step, err := l.ask(ctx, t, limit != "" || t.Side)
		if err != nil {
			return limit, err
		}
		if err := act(ctx, step); err != nil {
			return limit, err
		}
		switch {
		case limit != "":
			return limit, nil
		case t.OneStep:
			return event.StopStep, nil
		case t.Side || len(step.Reply.Calls) == 0 && !nudge(t, step.Reply.Text):
			return event.StopAnswered, nil
		}
	}
}

// ask requests a reply until there is a usable one, and stages each. A closing request offers no tools.
func (l *Loop) ask(ctx context.Context, t *Turn, closing bool) (*Step, error) {
	for {
		prompt, mode, err := l.prompt(ctx, t, closing)
		if err != nil {
			return nil, err
		}
		if err := t.Session.Commit(ctx); err != nil {
			return nil, err
		}
		started := time.Now()
		answer, err := l.modelFor(ctx, t, mode, prompt).Complete(ctx, prompt, t.Delta)
		if err == nil {
			err = emptiness(answer)
		}
		reply := &event.Reply{
			Text: answer.Text, Thinking: answer.Thinking, Reasoning: answer.Reasoning, Raw: answer.Raw, Calls: answer.Calls,
			Usage:  event.Usage{Requests: max(answer.Requests, 1) + answer.Retries, InputTokens: answer.InputTokens, OutputTokens: answer.OutputTokens},
			Guided: answer.Guided, Basis: guided.BasisOf(answer),
			Closing: closing, Millis: time.Since(started).Milliseconds(),
		}
		if err != nil {
			reply.Fault = cmp.Or(model.KindOf(err), Abandoned)
		}
		step := t.BeginStep(l.Info, reply)
		if err == nil {
			return step, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := l.recoverFrom(t, mode, err); err != nil {
			return nil, err
		}
	}
}

// prompt works out the next prompt, and how its tools are put before the model.
func (l *Loop) prompt(ctx context.Context, t *Turn, closing bool) (model.Prompt, model.Mode, error) {
	head := &event.Context{System: t.Instructions, Mode: model.Native}
	if !t.Side {
		catalog, err := t.Door.Catalog(ctx, t.Scope)
		if err != nil {
			return model.Prompt{}, "", err
		}
		head.System, head.Tools = t.System(catalog, l.Info.Window), catalog.Definitions(t.Scope.Agent(), l.Info.Window)
	}
	if len(head.Tools) > 0 {
		head.Mode = l.mode(t)
	}
	if head.Mode == model.Constrained && t.Terms.ToolMode == string(model.Auto) && l.Info.NativeTools && !l.Info.Small {
		t.Warn(event.Warning{Public: l.Info.Ref + " kept failing at native tool calls, so Spoor changed to constrained mode"})
	}
	if head.Mode == model.Constrained && l.Info.NoFormat {
		t.Warn(event.Warning{Public: "the server of " + l.Info.Ref + " does not hold replies to a schema, so constrained mode can only ask for it"})
	}
	prompt, err := t.Compose(l.Info, head)
	prompt.Expect = expectation(t, closing)
	if closing && head.Mode == model.Native {
		prompt.Tools, prompt.Withheld = nil, prompt.Tools
	}
	return prompt, head.Mode, err
}

// act takes each call of a step to the door, in order.
func act(ctx context.Context, step *Step) error {
	if len(step.Reply.Calls) == 0 {
		return nil
	}
	for position := range step.Reply.Calls {
		if _, err := step.Call(ctx, position); err != nil {
			return err
		}
	}
	step.End()
	return context.Cause(ctx)
}
