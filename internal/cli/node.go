package cli

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"spoor/internal/agent/claudecli"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/node"
)

func (a *app) nodeCommand() *cobra.Command {
	var gateways []string
	var root string
	var allowHTTP bool
	cmd := &cobra.Command{
		Use: "run", Short: "Offer this machine's project to a gateway", Args: takes(0, 0),
		Long: `Dial a gateway, and offer it the file tools on the root and the servers under nodeHost.mcp.servers in this machine's config.
The token comes from $SPOOR_NODE_TOKEN. The node connects again by itself, and prints the gateway's address each time.`,
		Example: "  SPOOR_NODE_TOKEN=... spoor node run --gateway https://spoor.example.org --root ~/project",
		RunE: func(cmd *cobra.Command, _ []string) error {
			n := &node.Node{Token: strings.TrimSpace(os.Getenv("SPOOR_NODE_TOKEN"))}
			for _, address := range gateways {
				gateway, err := node.ParseGateway(address, allowHTTP)
				if err != nil {
					return err
				}
				n.Gateways = append(n.Gateways, gateway)
			}
			switch {
			case n.Gateways == nil:
				return misuse(cmd, "name the gateway with --gateway URL")
			case n.Token == "" || strings.ContainsFunc(n.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
				return misuse(cmd, "set SPOOR_NODE_TOKEN to this node's token, from gateway.auth.nodes in the gateway's config")
			case cmd.Flags().Changed("root") && root == "":
				return misuse(cmd, "--root is empty; give it a value or leave it out")
			}
			return a.runNode(cmd.Context(), n, root)
		},
	}
	cmd.Flags().StringArrayVar(&gateways, "gateway", nil, "the gateway's `URL`; several are tried in turn")
	cmd.Flags().StringVar(&root, "root", "", "the project's `DIR` (default: the current one)")
	cmd.Flags().BoolVar(&allowHTTP, "allow-http", false, "allow plain HTTP to another machine")
	historyFlag(cmd, &a.history)
	return group("node", "Keep a project on this machine, and let a gateway ask about it", cmd)
}

func (a *app) runNode(ctx context.Context, n *node.Node, root string) error {
	root, err := door.FindRoot(root)
	if err != nil {
		return err
	}
	live, err := a.watchConfig()
	if err != nil {
		return err
	} else if err := live.Current().Need("nodeHost", "mcp"); err != nil {
		return err
	}
	current := asNode(live, n.Token)
	d := door.New(current, release)
	defer d.Close()
	d.History = a.history
	n.Handlers = d.Offer(func() (door.Scope, error) {
		terms, err := current().TermsOrFirst("")
		return door.NewScope(policy.Owner(), terms, root), err
	})
	maps.Copy(n.Handlers, claudecli.Offer(current))
	logger, flush := a.gatewayLogger()
	defer flush()
	n.Logger, n.OnConnect = logger, func(gateway *url.URL) { fmt.Fprintln(a.out, gateway) }
	return n.Run(ctx)
}

// asNode returns the config as a node uses it, the same one until the file changes.
func asNode(live *config.Live, token string) func() *config.Config {
	var mu sync.Mutex
	var from, derived *config.Config
	return func() *config.Config {
		mu.Lock()
		defer mu.Unlock()
		if now := live.Current(); now != from {
			from, derived = now, now.AsNode()
			derived.Secrets = append([]string{token}, now.Secrets...)
		}
		return derived
	}
}
