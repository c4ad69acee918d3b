package door

import (
	"context"
	"encoding/json"

	"spoor/internal/config/policy"
)

// Held is a recorded call that waits for a person's decision.
type Held struct {
	Session string
	// Seq is that of its tool.call.
	Seq  int64
	ID   string
	Tool policy.Tool
	Args json.RawMessage
}

// Approver asks whether a call may run, and returns who decided. Nobody does if the time runs out.
type Approver func(ctx context.Context, call Held) (approved bool, by policy.Principal)

// AskOwner makes an Approver of a prompt that only the owner sees. Nil stays nil.
func AskOwner(ask func(ctx context.Context, tool string, args json.RawMessage) bool) Approver {
	if ask == nil {
		return nil
	}
	return func(ctx context.Context, call Held) (bool, policy.Principal) {
		if approved := ask(ctx, call.Tool.Name, call.Args); ctx.Err() == nil {
			return approved, policy.Owner()
		}
		return false, policy.Principal{}
	}
}
