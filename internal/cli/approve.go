package cli

import (
	"context"
	"encoding/json"

	"spoor/internal/terminal"
)

func (a *app) approver(*terminal.Progress) func(context.Context, string, json.RawMessage) bool {
	return nil
}
