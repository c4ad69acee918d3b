package chat

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"spoor/internal/cli/terminal"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/lib/fail"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// Help lists the commands and keys.
const Help = `/btw QUESTION  ask aside: no tools, and later turns do not see it
/sources       the lines that the last answer cites, and the files that the model was shown
/tools         the tools that the model may call
/new           start a new session
/help          this list
/quit          leave, as Ctrl-D does
@PATH          in a question, attach that file of the project; Tab completes it
"""            begin and end a question of several lines
Ctrl-C         stop the turn, or clear the line`

func commandsLike(typed string) []string {
	var commands []string
	for line := range strings.Lines(Help) {
		if name := strings.Fields(line)[0]; strings.HasPrefix(typed, "/") && strings.HasPrefix(name, typed) {
			commands = append(commands, name)
		}
	}
	return commands
}

// splitCommand returns no name for a question, even one that begins with a path such as /etc/hosts.
func splitCommand(text string) (name, rest string) {
	name = strings.Fields(text)[0]
	if word, slashed := strings.CutPrefix(name, "/"); !slashed || strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) {
		return "", text
	}
	return strings.ToLower(name), strings.TrimSpace(text[len(name):])
}

func (c *Chat) dispatch(ctx context.Context, text string, fenced bool) error {
	var err error
	request := c.Request
	name, rest := splitCommand(text)
	if fenced {
		name, rest = "", text
	}
	request.Question = rest
	switch {
	case name == "":
		return c.ask(ctx, request)
	case name == "/btw" && rest != "":
		if started, err := c.started(ctx); started == nil && err == nil {
			request.Session = ""
		}
		request.Side = true
		return c.ask(ctx, request)
	case name == "/btw":
		terminal.Complain(c.Err, "/btw needs a question, such as: /btw what does TTL stand for?")
	case rest != "":
		terminal.Complain(c.Err, name+` is no command that takes text. /help lists them; a question that begins with it goes between """ marks`)
	case name == "/quit" || name == "/exit":
		return io.EOF
	case name == "/help":
		fmt.Fprintln(c.Out, Help)
	case name == "/new":
		err = c.startOver(ctx)
	case name == "/sources":
		err = c.showSources(ctx)
	case name == "/tools":
		err = c.showTools(ctx)
	default:
		terminal.Complain(c.Err, "there is no command "+name+"; /help lists them")
	}
	if err != nil {
		terminal.Complain(c.Err, fail.Of(err).Message)
	}
	return nil
}

// startOver keeps the root and the agent, which a resumed session may have brought with it.
func (c *Chat) startOver(ctx context.Context) error {
	scope, err := c.scope(ctx)
	if started, _ := c.started(ctx); started != nil {
		c.progress.Note("The next question starts a new session. To come back: spoor chat --session " + c.Request.Session)
	} else {
		c.progress.Note("The next question starts a new session.")
	}
	c.Request.Session = ""
	if err == nil {
		c.Request.Root, c.Request.Agent = scope.Root(), scope.Agent()
	}
	return err
}

// scope is the one that the next turn would have.
func (c *Chat) scope(ctx context.Context) (door.Scope, error) {
	s, err := c.load(ctx, c.Request.Session)
	if err != nil {
		return door.Scope{}, err
	}
	last := cmp.Or(session.Last[*event.TurnStarted](s.Events()), &event.TurnStarted{})
	terms, err := c.Host.Config.Current().Terms(cmp.Or(c.Request.Agent, last.Agent))
	if err != nil {
		return door.Scope{}, err
	}
	root, err := door.FindRoot(cmp.Or(s.Started, &event.SessionStarted{Root: c.Request.Root}).Root)
	scope := c.Host.Scope(policy.Owner(), terms.OnModel(c.Request.Model), root, turn.SpawnDefinition())
	scope.Cap = c.Request.Cap
	return scope, err
}

func (c *Chat) showTools(ctx context.Context) error {
	scope, err := c.scope(ctx)
	if err != nil {
		return err
	}
	c.progress.Doing("starting the servers")
	catalog, err := c.Host.Door.Catalog(ctx, scope)
	c.progress.Doing("")
	if err != nil {
		return err
	}
	var rows [][]string
	widest := 0
	for _, tool := range catalog.Offered() {
		name := terminal.Line(tool.Name, 0)
		if tool.NeedsApproval {
			name += " (asks first)"
		}
		rows, widest = append(rows, []string{name, tool.Description}), max(widest, terminal.Width(name))
	}
	for _, row := range rows {
		row[1] = terminal.Line(row[1], max(terminal.Columns(c.Out)-widest-3, 20))
	}
	terminal.Table(c.Out, rows)
	if len(rows) == 0 {
		fmt.Fprintln(c.Out, "There are no tools. `spoor mcp doctor --probe` says why.")
	}
	if scope.Cap != nil {
		fmt.Fprintln(c.Out, terminal.Line("--tools refuses every call but: "+cmp.Or(strings.Join(scope.Cap, ", "), "none"), 0))
	}
	for _, warning := range catalog.Warnings {
		c.progress.Note("warning: " + warning.String())
	}
	return nil
}
