package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/gateway"
	"spoor/internal/gateway/client"
	"spoor/internal/lib/logqueue"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// shortToken is the length below which a token could be guessed.
const shortToken = 16

func (a *app) gatewayCommand() *cobra.Command {
	var port int
	var root string
	cmd := &cobra.Command{
		Use: "run", Short: "Run the gateway in the foreground", Args: takes(0, 0),
		Long: `Run the gateway in the foreground. Its address goes to stdout once it listens, and its log to stderr.
Clients need a token: gateway.auth.token in the config, or else the one generated in ~/.spoor/gateway.token.`,
		Example: `  spoor gateway run --root ~/project
  spoor ask --gateway http://127.0.0.1:18780 "Where is a default value set?"`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch given := cmd.Flags().Changed; {
			case port < 0 || port > 65535:
				return misuse(cmd, "--port is a number from 1 to 65535, or 0 for any free one")
			case given("root") && root == "":
				return misuse(cmd, "--root is empty; give it a value or leave it out")
			case !given("port"):
				return a.runGateway(cmd.Context(), root, nil)
			}
			return a.runGateway(cmd.Context(), root, new(uint16(port)))
		},
	}
	cmd.Flags().IntVar(&port, "port", 0, "listen on port `N`; 0 takes any free one (default: gateway.port, else 18780)")
	cmd.Flags().StringVar(&root, "root", "", "the project's `DIR` (default: the current one)")
	historyFlag(cmd, &a.history)
	return group("gateway", "Serve turns, sessions and tools over HTTP", cmd)
}

func (a *app) runGateway(ctx context.Context, root string, port *uint16) error {
	root, err := door.FindRoot(root)
	if err != nil {
		return err
	}
	live, err := a.gatewayConfig()
	if err != nil {
		return err
	}
	sched := a.schedulerFor(live)
	defer sched.Close()
	logger, flush := a.gatewayLogger()
	defer flush()
	g, err := gateway.New(ctx, sched, root, logger)
	if err != nil {
		return err
	}
	listener, err := listen(live.Current().Gateway.Address(), port)
	if err != nil {
		return err
	}
	if live.Current().Gateway.HasTLS() {
		if listener, err = gateway.WithTLS(listener, live.Current, logger); err != nil {
			return err
		}
	}
	announceGateway(logger, live.Current(), listener.Addr().(*net.TCPAddr), root)
	fmt.Fprintf(a.out, "%s://%s\n", live.Current().Gateway.Scheme(), listener.Addr())
	return g.Serve(ctx, listener)
}

// gatewayConfig generates the token first if one is needed, so that the config knows it as a secret.
func (a *app) gatewayConfig() (*config.Live, error) {
	c, err := openConfig(a.configFlag, config.Load)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(c.Need("gateway", "bind"), c.Need("gateway", "auth", "token")); err != nil {
		return nil, err
	}
	if c.Gateway.Auth.Token == "" {
		if err := gateway.GenerateToken(c.Home); err != nil {
			return nil, err
		}
	}
	return openConfig(a.configFlag, config.Watch)
}

// gatewayLogger returns a log whose reader can neither hold the gateway up nor, by leaving, end it.
func (a *app) gatewayLogger() (logger *slog.Logger, flush func()) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // servers would inherit it if it were ignored
	out := logqueue.New(a.err, func(lines int) { logger.Warn("lines were dropped, since nobody read the log", "lines", lines) })
	if logger = slog.New(slog.NewJSONHandler(out, nil)); terminal.IsTerminal(a.err) {
		logger = slog.New(slog.NewTextHandler(out, nil))
	}
	return logger, out.Close
}

func listen(address netip.AddrPort, port *uint16) (net.Listener, error) {
	if port != nil {
		address = netip.AddrPortFrom(address.Addr(), *port)
	}
	network := "tcp"
	if address.Addr().Is4() { // or else 0.0.0.0 would open IPv6 too
		network = "tcp4"
	}
	listener, err := net.ListenTCP(network, net.TCPAddrFromAddrPort(address))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("port %d is already in use, perhaps by another gateway. Stop that program, or choose another port with --port", address.Port())
	} else if err != nil {
		return nil, fmt.Errorf("cannot listen: %w. Choose another port with --port, or check gateway.bind", err)
	}
	return listener, nil
}

func announceGateway(logger *slog.Logger, c *config.Config, address *net.TCPAddr, root string) {
	tokenIn := c.Path
	if c.Gateway.Auth.Token == "" {
		tokenIn = config.TokenPath(c.Home)
	}
	logger.Info("listening", "url", c.Gateway.Scheme()+"://"+address.String(), "root", root, "tokenIn", tokenIn, "version", release)
	for _, warning := range c.Warnings {
		logger.Warn("config", "text", warning)
	}
	if !address.IP.IsLoopback() && !c.Gateway.HasTLS() {
		logger.Warn("other machines can connect, and tokens travel unencrypted; set gateway.tls, or put a TLS proxy in front")
	}
	if token, _ := c.OwnerToken(); len(token) < shortToken {
		logger.Warn("the owner's token is short enough to guess; use at least 16 random characters")
	}
}

// gatewayClient reaches the gateway at address, or this home's own when that is "".
func (a *app) gatewayClient(address string) (*client.Client, error) {
	return client.New(address, os.Getenv("SPOOR_TOKEN"), func() (*config.Config, error) {
		return openConfig(a.configFlag, config.Load)
	})
}

func (a *app) askGateway(ctx context.Context, address string, request turn.Request) session.TurnResult {
	client, err := a.gatewayClient(address)
	if err != nil {
		return turn.Failed(request.Session, err)
	}
	return a.runRemotely(ctx, client, request)
}

// runRemotely runs a turn in a gateway, with its progress on stderr.
func (a *app) runRemotely(ctx context.Context, client *client.Client, request turn.Request) session.TurnResult {
	progress := terminal.NewProgress(a.err)
	progress.Doing("asking the gateway")
	readOnNode := false
	request.Watcher = turn.Watcher{Waiting: progress.Waiting, Event: a.keepingReadings(func(key string, e event.Event) {
		if result, ok := e.Data.(*event.ToolResult); ok && result.Source != nil && result.Source.Node != "" {
			readOnNode = true
		}
		progress.Event(key, e)
	})}
	result := client.Run(ctx, request)
	progress.Doing("")
	if result.Root != "" && !readOnNode && !door.SameFolder(result.Root, ".") {
		a.warn(fmt.Sprintf("the gateway answered about its root, %s, and not about the current folder", result.Root))
	}
	return result
}
