package cli

import (
	"context"
	"fmt"
	"os"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/door"
	"spoor/internal/gateway/client"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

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
	request.Watcher = turn.Watcher{Waiting: progress.Waiting, Event: progress.Event}
	result := client.Run(ctx, request)
	progress.Doing("")
	if result.Root != "" && !door.SameFolder(result.Root, ".") {
		a.warn(fmt.Sprintf("the gateway answered about its root, %s, and not about the current folder", result.Root))
	}
	return result
}
