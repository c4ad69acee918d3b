package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/gateway"
	"spoor/internal/gateway/client"
	"spoor/internal/record"
	"spoor/internal/record/event"
	"spoor/internal/record/session"
	"spoor/internal/scheduler"
)

// gatewayTimeout is how long a gateway on this machine gets to show that it is there.
const gatewayTimeout = 2 * time.Second

func (a *app) sessionsOpenCommand() *cobra.Command {
	var noOpen bool
	cmd := &cobra.Command{
		Use: "open [KEY]", Short: "Show a session in the browser (default: your latest)", Args: takes(0, 1),
		Long: `Print a link to a session in the web viewer, and open it if there is a display. The link signs in once,
within five minutes. If this home's gateway is not running, the command serves the viewer itself until Ctrl-C.`,
		Example: "  spoor sessions open bug\n  spoor sessions open --no-open",
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.openSession(cmd.Context(), args, func(link string) {
				fmt.Fprintln(a.out, link)
				if !noOpen {
					a.browse(link)
				}
			})
		},
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	return cmd
}

func (a *app) openSession(ctx context.Context, args []string, show func(link string)) error {
	live, err := a.gatewayConfig()
	if err != nil {
		return err
	}
	sched := newScheduler(live)
	defer sched.Close()
	log, err := sched.Host.Store(ctx)
	if err != nil {
		return err
	}
	key, started := "", &event.SessionStarted{}
	if len(args) > 0 {
		key, err = sessionKey(ctx, sched, log, args)
	} else {
		key, err = latestOwn(ctx, log)
	}
	if err != nil {
		return err
	} else if key != "" {
		if started, err = session.Find(ctx, log, key); err != nil {
			return explainMissing(err, key)
		}
	}
	if link, err := linkToGateway(ctx, live.Current(), key, started.ID); err == nil {
		show(link)
		return nil
	}
	return a.serveViewer(ctx, sched, key, started.Root, show)
}

// latestOwn returns the key of the owner's latest session that is no child's, or "" if there is none among the newest.
func latestOwn(ctx context.Context, log record.Log) (string, error) {
	heads, err := log.Sessions(ctx, record.Query{Limit: 1000})
	if i := slices.IndexFunc(heads, func(s record.Summary) bool { return s.Sender == "" && s.Parent == "" }); i >= 0 {
		return heads[i].Key, nil
	}
	return "", err
}

// linkToGateway asks the gateway at the configured address, if it has the session: another home's may share the token.
func linkToGateway(ctx context.Context, c *config.Config, key, id string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gatewayTimeout)
	defer cancel()
	client, err := client.New("", "", func() (*config.Config, error) { return c, nil })
	if err != nil {
		return "", err
	}
	if key != "" {
		if found, err := client.SessionID(ctx, key); err != nil || found != id {
			return "", cmp.Or(err, record.ErrNoSession)
		}
	}
	return client.ViewerLink(ctx, key)
}

// serveViewer runs a gateway on a free port. Questions are about the session's project, if that is still there.
func (a *app) serveViewer(ctx context.Context, sched *scheduler.Scheduler, key, root string, show func(link string)) error {
	root, err := door.FindRoot(root)
	if err != nil {
		if root, err = door.FindRoot(""); err != nil {
			return err
		}
	}
	token, err := sched.Host.Config.Current().OwnerToken()
	if err != nil {
		return err
	}
	g, err := gateway.New(ctx, sched, root, slog.New(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelError})))
	if err != nil {
		return err
	}
	listener, err := listen(netip.MustParseAddrPort("127.0.0.1:0"), nil)
	if err != nil {
		return err
	}
	client, err := client.New("http://"+listener.Addr().String(), token, nil)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	served := make(chan error, 1)
	go func() { served <- g.ServeViewer(ctx, listener) }()
	link, err := client.ViewerLink(ctx, key)
	if err != nil {
		stop()
		return errors.Join(err, <-served)
	}
	fmt.Fprintln(a.err, "This home has no gateway at its configured address, so the viewer is served from here. Ctrl-C stops it.")
	show(link)
	return <-served
}

// browse hands a link to the desktop, if there is one.
func (a *app) browse(link string) {
	opener, hasDisplay := []string{"xdg-open"}, os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
	switch isLocal := os.Getenv("SSH_CONNECTION") == ""; runtime.GOOS {
	case "darwin":
		opener, hasDisplay = []string{"open"}, isLocal
	case "windows":
		opener, hasDisplay = []string{"rundll32", "url.dll,FileProtocolHandler"}, isLocal
	}
	if !hasDisplay {
		return
	}
	browser := exec.Command(opener[0], append(opener[1:], link)...)
	if err := browser.Start(); err != nil {
		a.warn(fmt.Sprintf("cannot start a browser: %v. Open the link yourself", err))
		return
	}
	go func() { _ = browser.Wait() }() // it may last as long as the browser does
}
