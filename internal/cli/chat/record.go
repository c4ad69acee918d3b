package chat

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"spoor/internal/cli/terminal"
	"spoor/internal/door"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

// historySessions is how many of the latest sessions the history is drawn from.
const historySessions = 20

// started returns nil until the chat's session is in the record.
func (c *Chat) started(ctx context.Context) (*event.SessionStarted, error) {
	if c.Request.Session == "" {
		return nil, nil
	}
	log, err := c.Host.Store(ctx)
	if err != nil {
		return nil, err
	}
	started, err := session.Find(ctx, log, c.Request.Session)
	if errors.Is(err, record.ErrNoSession) {
		err = nil
	}
	return started, err
}

func (c *Chat) load(ctx context.Context, key string) (*session.Session, error) {
	log, err := c.Host.Store(ctx)
	if err != nil {
		return nil, err
	}
	return session.Load(ctx, log, key)
}

// greet says where the chat is, shows how a resumed session left off, and fills the history.
func (c *Chat) greet(ctx context.Context) error {
	scope, err := c.scope(ctx)
	if err != nil {
		return err
	}
	s, err := c.load(ctx, c.Request.Session)
	if err != nil {
		return err
	}
	c.progress.Note(fmt.Sprintf("Ask about %s. /help lists the commands, and Ctrl-D leaves.", scope.Root()))
	if s.Events().LastTurn() != nil && terminal.IsTerminal(c.Out) {
		last := session.Describe(s.Key, s.Started, s.Events())
		c.progress.Note("Session " + s.Key + " left off here:")
		fmt.Fprintln(c.Out, terminal.Line(prompt+last.Question, terminal.Columns(c.Out)-1))
		terminal.PrintTurn(c.Out, last, s.Events().Readings())
		fmt.Fprintln(c.Out)
	}
	if err := c.recallOthers(ctx, scope.Root()); err != nil {
		c.progress.Note("warning: the history is incomplete: " + err.Error())
	}
	c.recall(s)
	return nil
}

// recallOthers fills the history with the owner's own latest questions about a project.
func (c *Chat) recallOthers(ctx context.Context, root string) error {
	log, err := c.Host.Store(ctx)
	if err != nil {
		return err
	}
	latest, err := log.Sessions(ctx, record.Query{Limit: historySessions})
	if err != nil {
		return err
	}
	for _, other := range slices.Backward(latest) {
		if other.Key != c.Request.Session && other.Question != "" && other.Sender == "" && other.Parent == "" && door.SameFolder(other.Root, root) {
			s, err := session.Load(ctx, log, other.Key)
			if err != nil {
				return err
			}
			c.recall(s)
		}
	}
	return nil
}

func (c *Chat) recall(s *session.Session) {
	for asked := range session.All[*event.TurnStarted](s.Events()) {
		if asked.Follows == "" {
			c.remember(asked.Question)
		}
	}
}

func (c *Chat) showSources(ctx context.Context) error {
	s, err := c.load(ctx, c.Request.Session)
	if err != nil {
		return err
	}
	if last := session.Last[*event.TurnEnded](s.Events().LastTurn()); last != nil && len(last.Citations) > 0 {
		fmt.Fprintln(c.Out, "The last answer cites:")
		terminal.PrintCitations(c.Out, last.Citations, s.Events().Readings())
	}
	shown := map[string][]int{}
	for result := range session.All[*event.ToolResult](s.Events()) {
		if result.Success && result.Source != nil {
			for _, file := range result.Source.Files {
				for _, line := range file.Lines {
					shown[file.Path] = append(shown[file.Path], line.Number)
				}
			}
		}
	}
	if len(shown) == 0 {
		fmt.Fprintln(c.Out, "No tool has shown the model a line of a file in this session.")
		return nil
	}
	fmt.Fprintln(c.Out, "Lines that tools showed to the model:")
	for _, path := range slices.Sorted(maps.Keys(shown)) {
		fmt.Fprintf(c.Out, "  %s: %s\n", terminal.Line(path, 0), ranges(shown[path]))
	}
	return nil
}

// ranges writes numbers like "1-4, 9".
func ranges(numbers []int) string {
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	var parts []string
	for first, last := 0, 0; first < len(numbers); first = last + 1 {
		for last = first; last+1 < len(numbers) && numbers[last+1] == numbers[last]+1; {
			last++
		}
		parts = append(parts, fmt.Sprint(numbers[first]))
		if last > first {
			parts[len(parts)-1] += fmt.Sprint("-", numbers[last])
		}
	}
	return strings.Join(parts, ", ")
}
