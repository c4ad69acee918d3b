package check

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"spoor/internal/cli/terminal"
	"spoor/internal/lib/textfile"
)

// Event is what Claude Code and Codex send to a Stop hook.
type Event struct {
	Cwd    string `json:"cwd"`
	Answer string `json:"last_assistant_message"`
	// Again is set once a hook has sent the agent back.
	Again bool `json:"stop_hook_active"`
}

// ReadEvent reads one event.
func ReadEvent(r io.Reader) (Event, error) {
	var e Event
	raw, err := readLimited("the hook's event", r)
	if err != nil {
		return e, err
	}
	if err := json.Unmarshal(textfile.Decode(raw), &e); err != nil {
		return e, fmt.Errorf("stdin is not the JSON of a Stop hook: %w", err)
	}
	return e, nil
}

// Block sends an agent back to its answer. Codex accepts no other fields.
type Block struct {
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
}

// Hook returns nil if every citation of an agent's answer holds.
func (p *Project) Hook(ctx context.Context, answer string) (*Block, error) {
	// Claude Code cuts a reason at 10,000 characters.
	const maxRows, maxColumns = 20, 450
	citations, err := p.Check(ctx, &Document{Name: "the answer", text: answer})
	failed := slices.DeleteFunc(citations, func(c Citation) bool { return c.Status == Holds })
	if len(failed) == 0 {
		return nil, err
	}
	rows := []string{"These citations in your answer do not match the files as they are now:"}
	for _, c := range failed[:min(len(failed), maxRows)] {
		rows = append(rows, terminal.Line(fmt.Sprintf("- %s: %s", c.Status, c.Message), maxColumns))
	}
	if len(failed) > maxRows {
		rows = append(rows, fmt.Sprintf("- and %d more", len(failed)-maxRows))
	}
	rows = append(rows, "Read those lines, and give the answer again with each citation corrected or removed.")
	return &Block{Decision: "block", Reason: strings.Join(rows, "\n")}, nil
}
