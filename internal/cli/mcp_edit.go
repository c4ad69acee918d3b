package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/lib/fail"
	"spoor/internal/lib/redact"
)

// addFlags describe a new server.
type addFlags struct {
	config.Server
	env, headers            []string
	timeout, connectTimeout float64
	noProbe                 bool
}

func (a *app) mcpAddCommand() *cobra.Command {
	var f addFlags
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Try a server, then add it to the config", Args: takes(1, 1),
		Example: `  spoor mcp add docs --command node --arg /srv/docs/server.js --env 'API_KEY=${DOCS_KEY}' --include 'read_*'
  spoor mcp add wiki --url https://wiki.example/mcp --auth oauth`,
		RunE: func(cmd *cobra.Command, args []string) error {
			entry, err := f.entry()
			if err != nil {
				return misuse(cmd, "%v", err)
			}
			return a.addServer(cmd.Context(), args[0], entry, !f.noProbe && entry.Auth == "")
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Command, "command", "", "the `PROGRAM` of a server on stdio")
	flags.StringArrayVar(&f.Args, "arg", nil, "one `ARGUMENT` for it; repeat for more")
	flags.StringArrayVar(&f.env, "env", nil, "a variable for it, as `NAME=VALUE`; a value of '${VAR}' keeps a secret out of the file")
	flags.StringVar(&f.Cwd, "cwd", "", "its working `DIR`")
	flags.StringVar(&f.URL, "url", "", "the `ADDRESS` of a server on HTTP")
	flags.StringVar(&f.Transport, "transport", "", "its `KIND`: stdio, streamable-http or sse (default: what the server speaks)")
	flags.StringArrayVar(&f.headers, "header", nil, "a header for each request, as `NAME=VALUE`")
	flags.StringVar(&f.Auth, "auth", "", "`oauth`, for a server that needs spoor mcp login")
	flags.StringSliceVar(&f.ToolFilter.Include, "include", nil, "keep only these `TOOLS`, by the server's own names; * is the wildcard")
	flags.StringSliceVar(&f.ToolFilter.Exclude, "exclude", nil, "leave out these `TOOLS`")
	flags.Float64Var(&f.timeout, "timeout", 0, "how many `SECONDS` a call may take (default 60)")
	flags.Float64Var(&f.connectTimeout, "connect-timeout", 0, "how many `SECONDS` the start may take (default 60)")
	flags.BoolVar(&f.noProbe, "no-probe", false, "save it without trying it")
	a.jsonFlag(cmd)
	return cmd
}

func (f addFlags) entry() (entry config.Server, err error) {
	entry = f.Server
	entry.RequestTimeoutMs, entry.ConnectionTimeoutMs = 1000*f.timeout, 1000*f.connectTimeout
	isSeconds := func(seconds float64) bool { return seconds >= 0 && seconds <= 1e6 }
	switch {
	case (f.Command == "") == (f.URL == ""):
		return entry, errors.New("give either --command or --url")
	case f.URL != "" && (f.Args != nil || f.env != nil || f.Cwd != ""):
		return entry, errors.New("--arg, --env and --cwd go with --command")
	case f.Command != "" && (f.headers != nil || f.Auth != ""):
		return entry, errors.New("--header and --auth go with --url")
	case !isSeconds(f.timeout) || !isSeconds(f.connectTimeout):
		return entry, errors.New("a time limit is a positive number of seconds, up to a million")
	case f.ToolFilter.Include != nil && len(f.ToolFilter.Include) == 0:
		return entry, errors.New("--include is empty; name the tools to keep")
	}
	if entry.Transport == "http" {
		entry.Transport = "streamable-http"
	}
	entry.Cwd = fromHere(f.Cwd)
	if f.Cwd == "" && filepath.Base(f.Command) != f.Command {
		entry.Command = fromHere(f.Command)
	}
	for _, names := range [][]string{entry.ToolFilter.Include, entry.ToolFilter.Exclude} {
		for i := range names {
			names[i] = strings.TrimSpace(names[i])
		}
	}
	if entry.Env, err = pairs("--env", f.env, "="); err == nil {
		entry.Headers, err = pairs("--header", f.headers, "=:")
	}
	return entry, err
}

// fromHere pins a relative path, which in the config would start somewhere else.
func fromHere(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && path != "" && !strings.ContainsAny(path[:1], "~$") {
		return absolute
	}
	return path
}

func pairs(flag string, given []string, separators string) (map[string]config.Scalar, error) {
	values := map[string]config.Scalar{}
	for _, pair := range given {
		at := strings.IndexAny(pair, separators)
		if at < 1 {
			return nil, fmt.Errorf("write %s as NAME=VALUE", flag) // what was given may be a secret
		}
		value := pair[at+1:]
		if pair[at] == ':' {
			value = strings.TrimSpace(value)
		}
		values[pair[:at]] = config.Scalar(value)
	}
	return values, nil
}

func (a *app) addServer(ctx context.Context, name string, entry config.Server, try bool) error {
	path, err := a.editServer(ctx, name, config.AddServer(name, entry), try, "--no-probe")
	if err != nil {
		return err
	}
	if entry.Auth != "" {
		fmt.Fprintf(a.err, "Next, sign in with `spoor mcp login %s`.\n", terminal.Safe(name))
	}
	return a.printDone(map[string]any{"name": name, "path": path}, "Added "+name+" to "+path)
}

// editServer saves an edit, if asked only after trying the server as it would be, and returns the file that changed.
// skip says how to save it untried.
func (a *app) editServer(ctx context.Context, name string, edit config.Edit, try bool, skip string) (string, error) {
	at, err := config.Locate(a.configFlag)
	if err != nil {
		return "", err
	}
	c, err := at.Preview(edit)
	if err != nil {
		return "", err
	}
	for _, warning := range c.Warnings {
		a.warn(warning)
	}
	if try {
		if err := a.tryServer(ctx, c, name, skip); err != nil {
			return "", err
		}
	}
	return at.Apply(edit)
}

// tryServer fails if the server would give no tool. Lesser faults are only shown.
func (a *app) tryServer(ctx context.Context, c *config.Config, name, skip string) error {
	probes, err := probeFlags{}.probe(ctx, c, []string{name}, true)
	if err != nil {
		return err
	}
	if p := probes[0]; hasError(p.issues) && len(p.tools) == 0 {
		var faults []string
		for _, i := range p.issues {
			faults = append(faults, i.Message)
		}
		return fail.Errorf(fail.Server, "%s\nNothing was saved. %s saves it anyway.", strings.Join(faults, "\n"), skip)
	}
	if !a.json {
		a.printProbes(probes)
	}
	return nil
}

// printDone reports a change to a server, as the document or as the sentence.
func (a *app) printDone(document map[string]any, sentence string) error {
	if a.json {
		document["ok"] = true
		return a.printJSON(document)
	}
	fmt.Fprintln(a.out, terminal.Safe(sentence))
	return nil
}

func (a *app) mcpUnsetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "unset NAME", Aliases: []string{"remove"}, Short: "Remove a server from the config", Args: takes(1, 1)}
	return a.onServers(cmd, func(c *config.Config, names []string) error {
		path, err := config.Location{Home: c.Home, Path: c.Path}.Apply(config.RemoveServer(names[0]))
		if err != nil {
			return err
		}
		if err := fixedDoor(c).ForgetLogins(names[0]); err != nil {
			a.warn(fmt.Sprintf("its login could not be deleted: %v", err))
		}
		return a.printDone(map[string]any{"name": names[0], "path": path}, "Removed "+names[0]+" from "+path)
	})
}

func (a *app) mcpLoginCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "login NAME", Short: "Sign in to a server that uses OAuth", Args: takes(1, 1)}
	sender := cmd.Flags().String("sender", "", "sign in for the server's sender with this `NAME`")
	return a.onServers(cmd, func(c *config.Config, names []string) error {
		err := fixedDoor(c).Login(cmd.Context(), names[0], *sender, func(url string) {
			fmt.Fprintf(a.err, "Open this address in a browser on this computer:\n\n  %s\n\n", terminal.Safe(url))
		})
		if _, inConfig := errors.AsType[*config.Error](err); inConfig || cmd.Context().Err() != nil {
			return cmp.Or(cmd.Context().Err(), err)
		} else if err != nil {
			return fail.Errorf(fail.Server, "%s", redact.New(c.Secrets...).Text(err.Error()))
		}
		return a.printDone(map[string]any{"name": names[0]}, "Signed in to "+names[0])
	})
}

func (a *app) mcpLogoutCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logout NAME", Short: "Delete a server's login from this computer", Args: takes(1, 1)}
	sender := cmd.Flags().String("sender", "", "sign out the server's sender with this `NAME`")
	return a.onServers(cmd, func(c *config.Config, names []string) error {
		if err := fixedDoor(c).Logout(names[0], *sender); err != nil {
			return err
		}
		return a.printDone(map[string]any{"name": names[0]}, "Signed out of "+names[0])
	})
}
