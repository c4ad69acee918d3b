package gateway

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"

	"spoor/internal/link"
	"spoor/internal/record"
)

// withdrawalPoll is how soon a token that was taken out of the config ends what it opened.
const withdrawalPoll = 250 * time.Millisecond

type nodeRow struct {
	Name      string `json:"name"`
	Connected bool   `json:"connected"`
}

func (g *Gateway) listNodes(w http.ResponseWriter, r *http.Request, who caller) error {
	if !who.IsOwner() {
		return refuse(http.StatusForbidden, "only the gateway's owner may list its nodes")
	}
	names, rows := slices.Sorted(maps.Keys(g.host.Config.Current().Gateway.Auth.Nodes)), []nodeRow{}
	holders, err := g.host.Door.Nodes.Connected(r.Context(), names...)
	if err != nil {
		return err
	}
	for _, name := range names {
		_, connected := holders[name]
		rows = append(rows, nodeRow{name, connected})
	}
	writeJSON(w, http.StatusOK, object{"nodes": rows})
	return nil
}

// nodeOf returns the node whose token a request has, or "".
func (g *Gateway) nodeOf(r *http.Request) (found string) {
	c := g.host.Config.Current()
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	given := sha256.Sum256([]byte(token))
	for name, node := range c.Gateway.Auth.Nodes {
		known := sha256.Sum256([]byte(node.Token))
		if subtle.ConstantTimeCompare(known[:], given[:]) == 1 && c.Need("gateway", "auth", "nodes", name) == nil {
			found = name
		}
	}
	return found
}

// connectNode is the one route that a node's token opens, and no other token does.
func (g *Gateway) connectNode(w http.ResponseWriter, r *http.Request) {
	name := g.nodeOf(r)
	lease, err := g.admitNode(r, name)
	if err != nil {
		w.Header().Set("Connection", "close")
		g.fail(w, caller{}, err)
		return
	}
	defer lease.Release()
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{link.Protocol}})
	if err != nil {
		return // it has answered
	}
	ctx, cancel := whileTrue(r.Context(), withdrawalPoll, func() bool { return g.nodeOf(r) == name })
	defer cancel()
	g.logger.Info("node connected", "node", name)
	g.host.Door.Nodes.Attach(ctx, name, lease, link.Over(ctx, conn))
	g.logger.Info("node disconnected", "node", name)
}

func (g *Gateway) admitNode(r *http.Request, name string) (record.Lease, error) {
	switch {
	case name == "":
		return nil, refuse(http.StatusUnauthorized, "this is no node's token; set SPOOR_NODE_TOKEN to one from gateway.auth.nodes")
	case !slices.Contains(strings.Split(strings.ReplaceAll(r.Header.Get("Sec-WebSocket-Protocol"), " ", ""), ","), link.Protocol):
		return nil, refuse(http.StatusBadRequest, "this gateway speaks %s over a WebSocket; run the same version of Spoor on the node", link.Protocol)
	case g.scheduler.IsStopping():
		return nil, refuse(http.StatusServiceUnavailable, "the gateway is stopping")
	}
	lease, err := g.host.Door.Nodes.Reserve(r.Context(), name)
	if errors.Is(err, record.ErrLeaseHeld) {
		return nil, refuse(http.StatusConflict, "a node named %s is connected already; stop that one, or give this one its own name and token", name)
	}
	return lease, recordFault(err)
}

// whileTrue returns a context that ends soon after holds turns false.
func whileTrue(ctx context.Context, poll time.Duration, holds func() bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for tick := time.Tick(poll); holds(); {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
		}
	}()
	return ctx, cancel
}
