package cli

import (
	"context"
	"encoding/json"

	"spoor/internal/cli/terminal"
)

// approver asks about the calls that tools.ask matches. It is nil, which denies them, unless stdin and the progress are on a terminal.
func (a *app) approver(progress *terminal.Progress) func(context.Context, string, json.RawMessage) bool {
	return terminal.Approver(a.in, progress)
}
