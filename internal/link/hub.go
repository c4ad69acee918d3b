package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"spoor/internal/lib/plainjson"
	"spoor/internal/record"
)

// Hub reaches nodes. The process that a node is connected to holds a lease on its name, and relays for the others.
type Hub struct {
	Store func(context.Context) (record.Store, error)
	// sessions has those of this process by node.
	sessions sync.Map
}

// leaseOf has a control character, which no session's key has.
func leaseOf(node string) string { return "node\t" + node }

// Reserve takes a node's name for this process. It fails with record.ErrLeaseHeld while that node is connected.
func (h *Hub) Reserve(ctx context.Context, node string) (record.Lease, error) {
	store, err := h.Store(ctx)
	if err != nil {
		return nil, err
	}
	return store.TryAcquire(ctx, leaseOf(node))
}

// Attach serves a node's connection until it, ctx or the lease from Reserve ends.
func (h *Hub) Attach(ctx context.Context, node string, lease record.Lease, conn io.ReadWriteCloser) {
	session := GatewayEnd(conn)
	defer session.Close()
	h.sessions.Store(node, session)
	defer h.sessions.CompareAndDelete(node, session)
	if shared, _ := h.shared(ctx); shared != nil {
		shared.Answer(lease, func(from io.ReadWriteCloser) {
			if to, err := Open(session); err == nil {
				Splice(from, to)
			} else {
				_ = from.Close() // the other gateway sees that
			}
		})
	}
	select {
	case <-ctx.Done():
	case <-lease.Context().Done():
	case <-session.CloseChan():
	}
}

func (h *Hub) shared(ctx context.Context) (record.Shared, error) {
	store, err := h.Store(ctx)
	shared, _ := store.(record.Shared)
	return shared, err
}

// Connected returns the process that each of these nodes is connected to, if any.
func (h *Hub) Connected(ctx context.Context, nodes ...string) (map[string]record.Holder, error) {
	store, err := h.Store(ctx)
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(nodes))
	for i, node := range nodes {
		keys[i] = leaseOf(node)
	}
	holders, err := store.Holders(ctx, keys...)
	byNode := map[string]record.Holder{}
	for _, node := range nodes {
		if holder, held := holders[leaseOf(node)]; held {
			byNode[node] = holder
		}
	}
	return byNode, record.Fault(ctx, err)
}

// Dial opens a stream for one request. It fails with ErrAbsent, having sent nothing.
func (h *Hub) Dial(ctx context.Context, node string) (*Call, error) {
	conn, err := h.open(ctx, node)
	switch {
	case err == nil:
		return &Call{NewStream(conn), node}, nil
	case errors.Is(err, record.ErrNoHolder):
		return nil, fmt.Errorf("the node %s %w; start `spoor node run` there", node, ErrAbsent)
	}
	return nil, fmt.Errorf("the node %s %w here: %w", node, ErrAbsent, err)
}

func (h *Hub) open(ctx context.Context, node string) (io.ReadWriteCloser, error) {
	if own, ok := h.sessions.Load(node); ok {
		return Open(own.(*Session))
	}
	if shared, err := h.shared(ctx); err != nil {
		return nil, err
	} else if shared != nil {
		return shared.Dial(ctx, leaseOf(node))
	}
	if holders, _ := h.Connected(ctx, node); len(holders) > 0 {
		return nil, errors.New("without a store.url, only its own gateway reaches it; ask with --gateway")
	}
	return nil, record.ErrNoHolder
}

// Call is the stream of one request. The caller must Close it.
type Call struct {
	*Stream
	node string
}

// Ask sends the request and reads its answer.
func (c *Call) Ask(ctx context.Context, op string, body, reply any) error {
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	var a answer
	err := c.Send(request{Op: op, Body: plainjson.Of(body)})
	if err == nil {
		err = c.Receive(&a)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil && a.Error != "":
		return fmt.Errorf("the node %s says: %.2000s", c.node, a.Error)
	case err != nil || json.Unmarshal(a.Body, reply) != nil:
		return fmt.Errorf("the node %s %w", c.node, ErrLost)
	}
	return nil
}

// Ask makes one request that needs its stream no further.
func (h *Hub) Ask(ctx context.Context, node, op string, body, reply any) error {
	call, err := h.Dial(ctx, node)
	if err != nil {
		return err
	}
	defer call.Close()
	return call.Ask(ctx, op, body, reply)
}
