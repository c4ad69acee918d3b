package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"spoor/internal/config"
)

func (a *app) mcpSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set NAME JSON", Short: "Add or replace a server's whole entry, without trying it", Args: takes(2, 2),
		Example: `  spoor mcp set docs '{"command": "node", "args": ["/srv/docs/server.js"]}'`,
		RunE: func(cmd *cobra.Command, args []string) error {
			edit, err := config.SetServer(args[0], args[1])
			if err != nil {
				return misuse(cmd, "%v", err)
			}
			return a.saveServer(cmd, args[0], edit, false)
		},
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) saveServer(cmd *cobra.Command, name string, edit config.Edit, try bool) error {
	path, err := a.editServer(cmd.Context(), name, edit, try, "Leaving out --probe")
	if err != nil {
		return err
	}
	return a.printDone(map[string]any{"name": name, "path": path}, "Saved "+name+" in "+path)
}

// serverFlag changes keys of a server's entry. A flag without a value sets the first key to fixed, or removes all for nil.
type serverFlag struct {
	name, keys, usage string
	read              func(given string) (any, error)
	fixed             any
}

func asText(given string) (any, error) { return given, nil }

func asPath(given string) (any, error) { return fromHere(given), nil }

func asNames(given string) (any, error) {
	names := strings.FieldsFunc(given, func(r rune) bool { return r == ',' || r == ' ' })
	if len(names) == 0 {
		return nil, errors.New("is empty; name the tools, with commas between them")
	}
	return names, nil
}

func asMillis(given string) (any, error) {
	seconds, err := strconv.ParseFloat(given, 64)
	if err != nil || !(seconds > 0 && seconds <= 1e6) {
		return nil, errors.New("takes a positive number of seconds, up to a million")
	}
	return 1000 * seconds, nil
}

func asBool(given string) (any, error) {
	value, err := strconv.ParseBool(given)
	if err != nil {
		return nil, errors.New("takes true or false")
	}
	return value, nil
}

var filterFlags = []serverFlag{
	{name: "include", keys: "toolFilter.include", read: asNames, usage: "keep only these `TOOLS`, by the server's own names; * is the wildcard"},
	{name: "exclude", keys: "toolFilter.exclude", read: asNames, usage: "leave out these `TOOLS`"},
}

func (a *app) mcpToolsCommand() *cobra.Command {
	return a.changeCommand(&cobra.Command{
		Use: "tools NAME", Short: "Choose which of a server's tools exist for Spoor", Example: "  spoor mcp tools docs --include 'read_*,search'",
	}, append(slices.Clip(filterFlags), serverFlag{name: "clear", keys: "toolFilter", usage: "keep every tool"}))
}

func (a *app) mcpConfigureCommand() *cobra.Command {
	cmd := a.changeCommand(&cobra.Command{
		Use: "configure NAME", Short: "Change some settings of a server", Example: "  spoor mcp configure docs --timeout 120 --probe",
	}, append(slices.Clip(filterFlags), []serverFlag{
		{name: "clear-tools", keys: "toolFilter", usage: "keep every tool"},
		{name: "enable", keys: "enabled", usage: "use the server"},
		{name: "disable", keys: "enabled", fixed: false, usage: "keep its entry, but never connect"},
		{name: "timeout", keys: "requestTimeoutMs", read: asMillis, usage: "how many `SECONDS` a call may take"},
		{name: "connect-timeout", keys: "connectionTimeoutMs", read: asMillis, usage: "how many `SECONDS` the start may take"},
		{name: "clear-timeouts", keys: "requestTimeoutMs connectionTimeoutMs", usage: "go back to the default time limits"},
		{name: "parallel", keys: "supportsParallelToolCalls", fixed: true, usage: "let calls from several turns overlap"},
		{name: "no-parallel", keys: "supportsParallelToolCalls", usage: "make one call at a time"},
		{name: "auth", keys: "auth", read: asText, usage: "`oauth`, for a server that needs spoor mcp login"},
		{name: "oauth-scope", keys: "oauth.scope", read: asText, usage: "the `SCOPES` to ask for"},
		{name: "oauth-redirect-url", keys: "oauth.redirectUrl", read: asText, usage: "the loopback `ADDRESS` that the browser comes back to"},
		{name: "oauth-client-metadata-url", keys: "oauth.clientMetadataUrl", read: asText, usage: "the `ADDRESS` of a client metadata document"},
		{name: "clear-auth", keys: "auth oauth", usage: "do not sign in"},
		{name: "ssl-verify", keys: "sslVerify", read: asBool, usage: "`false` accepts any certificate"},
		{name: "client-cert", keys: "clientCert", read: asPath, usage: "a PEM `FILE` with the client's certificate"},
		{name: "client-key", keys: "clientKey", read: asPath, usage: "a PEM `FILE` with its key"},
		{name: "clear-tls", keys: "sslVerify clientCert clientKey", usage: "go back to the default TLS settings"},
	}...))
	cmd.Flags().Bool("probe", false, "try the server before saving")
	return cmd
}

func (a *app) changeCommand(cmd *cobra.Command, flags []serverFlag) *cobra.Command {
	for _, f := range flags {
		if f.read == nil {
			cmd.Flags().Bool(f.name, false, f.usage)
		} else {
			cmd.Flags().StringArray(f.name, nil, f.usage)
		}
	}
	cmd.Args = takes(1, 1)
	return a.onServers(cmd, func(_ *config.Config, names []string) error {
		changes, err := changesOf(cmd.Flags(), flags)
		try, _ := cmd.Flags().GetBool("probe") // not every command has it
		if err != nil {
			return misuse(cmd, "%v", err)
		} else if len(changes) == 0 && !try {
			return misuse(cmd, "no flag says what to change")
		}
		return a.saveServer(cmd, names[0], config.ChangeServer(names[0], changes), try)
	})
}

func changesOf(given *pflag.FlagSet, flags []serverFlag) (map[string]any, error) {
	changes, setBy := map[string]any{}, map[string]string{}
	for _, f := range flags {
		on, _ := given.GetBool(f.name)
		values, _ := given.GetStringArray(f.name)
		if !on && (f.read == nil || !given.Changed(f.name)) {
			continue
		}
		value, err := f.fixed, error(nil)
		if f.read != nil {
			if value, err = f.read(strings.Join(values, " ")); err != nil {
				return nil, fmt.Errorf("--%s %w", f.name, err)
			}
		}
		for key := range strings.FieldsSeq(f.keys) {
			for other, flag := range setBy {
				if other == key || strings.HasPrefix(other, key+".") {
					return nil, fmt.Errorf("--%s and --%s contradict each other; give one", flag, f.name)
				}
			}
			changes[key], setBy[key] = value, f.name
		}
	}
	return changes, nil
}
