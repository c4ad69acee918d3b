package claudecli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"spoor/internal/model"
)

const pollInterval = 20 * time.Millisecond

// awaitTools holds the prompt back until the CLI has just the tools that it was given. Left alone, a CLI
// that could not reach the bridge answers without them and reports success.
func (x *exchange) awaitTools(ctx context.Context) error {
	limit := min(startLimit, x.Silence)
	deadline, poll := time.NewTimer(limit), time.NewTimer(0)
	defer deadline.Stop()
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-deadline.C:
			return model.Faultf(model.TimedOut, "the Claude CLI was not ready after %s. Check that `claude` works by itself", limit)
		case <-poll.C:
			x.cli.send(input{Kind: askStatus})
		case l, open := <-x.cli.lines():
			if !open {
				return errExited
			}
			if ready, err := x.noteStart(l, poll); ready || err != nil {
				return err
			}
		}
	}
}

// noteStart takes in a line from before the prompt. The CLI names its native tools only in reply to a message,
// so once the bridge is up it is sent an empty one that asks the model nothing.
func (x *exchange) noteStart(l line, poll *time.Timer) (ready bool, err error) {
	servers := l.Response.Response.Servers
	switch {
	case l.Type == "result" && l.IsError && x.resumed && !x.checked:
		return false, errNoTranscript
	case l.Type == "result" && l.IsError:
		return false, l.failure("")
	case l.Type == "result" && x.checked:
		return true, nil
	case l.Type == "result" || l.Type == "assistant" || l.Type == "stream_event":
		return false, refusef("did not say which tools it has before asking the model. Update Claude Code")
	case l.Type == "system":
		return false, x.noteSystem(l)
	case l.Type != "control_response":
	case l.Response.Error != "":
		return false, refusef("cannot list its tools (%s). Update Claude Code", brief(l.Response.Error))
	case slices.ContainsFunc(servers, func(s server) bool { return s.Status == "pending" }):
		poll.Reset(pollInterval)
	default:
		if err = x.checkStatus(servers); err == nil {
			x.cli.send(input{Kind: askTools})
		}
	}
	return false, err
}

func (x *exchange) checkStatus(servers []server) error {
	if err := x.checkServers(servers); err != nil || len(servers) == 0 {
		return err
	}
	var listed []string
	for _, tool := range servers[0].Tools {
		listed = append(listed, tool.Name)
	}
	return compareTools(listed, x.bridged)
}

// checkInit covers the native tools and the skills too.
func (x *exchange) checkInit(init line) error {
	if err := x.checkServers(init.Servers); err != nil {
		return err
	}
	if len(init.Skills) > 0 && !slices.Contains(x.native, skillTool) {
		return refusef("loaded skills that Spoor did not give it: %s. Check its administrator's settings", some(init.Skills))
	}
	wanted := slices.Clone(x.native)
	for _, name := range x.bridged {
		wanted = append(wanted, bridgePrefix+name)
	}
	return compareTools(init.Tools, wanted)
}

func (x *exchange) checkServers(servers []server) error {
	for _, s := range servers {
		switch {
		case s.Name != bridgeName || x.bridge == nil:
			return refusef("has an MCP server that Spoor did not give it: %s. Check its administrator's settings", brief(s.Name))
		case s.Status != "connected":
			return refusef("could not reach Spoor's tools (%s). Check that it may connect to 127.0.0.1", brief(cmp.Or(s.Error, s.Status)))
		}
	}
	if x.bridge != nil && len(servers) == 0 {
		return refusef("did not load Spoor's tools. Check that its administrator's settings allow the MCP server %s", bridgeName)
	}
	return nil
}

func compareTools(has, wanted []string) error {
	without := func(names, others []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
	}
	if extra := without(has, wanted); len(extra) > 0 {
		return refusef("has tools that Spoor did not offer: %s. Check agentRuntime.command and its administrator's settings", some(extra))
	}
	missing := without(wanted, has)
	switch {
	case len(missing) == 0:
		return nil
	case !strings.Contains(missing[0], "_"):
		return refusef("lacks the tools %s. Check agentRuntime.nativeTools", some(missing))
	}
	return refusef("lacks the tools %s. It drops a tool whose argument names go beyond A-Z, a-z, 0-9, _, . and -; leave such a tool out with tools.deny", some(missing))
}

func some(names []string) string { return brief(strings.Join(names, ", ")) }

// refusef stops a turn on a CLI that is not as Spoor set it up.
func refusef(format string, args ...any) error {
	return model.Faultf(model.Refused, "the turn was stopped, since the Claude CLI "+format, args...)
}
