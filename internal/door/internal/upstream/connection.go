package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"
)

// pingTimeout is how long a subprocess has to answer a ping after a request timed out.
const pingTimeout = time.Second

// connection is one session with a server, from its handshake to its end.
type connection struct {
	spec    *Spec
	link    link
	session *mcp.ClientSession

	life context.Context // cancelled by end, with the reason as its cause
	end  context.CancelCauseFunc
	gone chan struct{} // closed once the link has been cleaned up
	slot chan struct{} // a semaphore, held during a request, unless requests may overlap

	stale     atomic.Bool // the server said that its tools changed
	needsPing atomic.Bool // the last request timed out

	incoming *rate.Limiter
	// folders are those that the process was given, as they were at its start.
	folders  folders
	requests atomic.Int64
	waiting  sync.Map // a progress token → the function that extends its request's time
}

func newConnection(life context.Context, spec *Spec) *connection {
	c := &connection{spec: spec, gone: make(chan struct{}), slot: make(chan struct{}, 1), incoming: rate.NewLimiter(requestsPerSecond, requestBurst)}
	c.life, c.end = context.WithCancelCause(life)
	return c
}

func (c *connection) alive() bool { return c.life.Err() == nil }

// supervise waits for either side to end the connection, and cleans up.
func (c *connection) supervise() {
	defer close(c.gone)
	if c.session != nil {
		go func() { c.end(errors.Join(errors.New("the connection ended"), c.session.Wait())) }()
	}
	<-c.life.Done()
	if c.link != nil {
		c.link.close(c.endSession)
	}
}

func (c *connection) endSession() {
	if c.session != nil {
		_ = c.session.Close()
	}
}

func (c *connection) acquire(ctx context.Context) error {
	if c.spec.Parallel {
		return nil
	}
	select {
	case c.slot <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.life.Done():
		return c.unavailable(context.Cause(c.life))
	}
}

func (c *connection) release() {
	if !c.spec.Parallel {
		<-c.slot
	}
}

func (c *connection) unavailable(err error) error {
	return c.spec.fail(ErrUnavailable, "is not available: %s", c.link.explain(err))
}

// do makes one request and classifies its outcome.
func (c *connection) do(ctx context.Context, r Request) (Result, error) {
	if err := c.acquire(ctx); err != nil {
		return Result{}, err
	}
	defer c.release()
	if c.needsPing.Swap(false) {
		c.endIfStuck(ctx)
	}
	if r.Proceed != nil && !r.Proceed() {
		return Result{}, ErrWithdrawn
	}
	timed, token, cancel := c.timeLimit(ctx)
	defer cancel()
	result, err := c.perform(timed, r, token)

	var broken *brokenExchange
	switch {
	case err == nil:
		return result, nil
	case !errors.As(err, &broken):
		return Result{Text: err.Error(), IsError: true}, nil
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case timed.Err() != nil:
		c.needsPing.Store(c.spec.Command != "")
		return Result{}, c.spec.fail(ErrTimeout, "%v, so the outcome is unknown; ask for less, or raise requestTimeoutMs", context.Cause(timed))
	case !broken.sent:
		return Result{}, c.unavailable(broken.error)
	}
	return Result{}, c.spec.fail(ErrLost, "was lost during the request, so the outcome is unknown; the next request reconnects: %s", c.link.explain(broken.error))
}

// timeLimit returns a context that ends when a request has been silent for too long, and the token by which
// the server reports its progress.
func (c *connection) timeLimit(ctx context.Context) (_ context.Context, token string, stop func()) {
	limit, token := c.spec.RequestTimeout, "spoor-"+strconv.FormatInt(c.requests.Add(1), 10)
	ctx, endAll := context.WithTimeoutCause(ctx, progressFactor*limit, fmt.Errorf("reported progress but gave no answer within %v", progressFactor*limit))
	ctx, end := context.WithCancelCause(ctx)
	silence := time.AfterFunc(limit, func() { end(fmt.Errorf("gave no answer within %v", limit)) })
	c.waiting.Store(token, func() { silence.Reset(limit) })
	return ctx, token, func() {
		c.waiting.Delete(token)
		silence.Stop()
		end(nil)
		endAll()
	}
}

// endIfStuck ends the connection if a ping times out. An error response shows that the server is alive.
func (c *connection) endIfStuck(ctx context.Context) {
	timed, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	if err := c.session.Ping(timed, nil); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		c.end(errors.New("it stopped answering"))
	}
}

// brokenExchange is a request that got no response. Any other error from ask is the server's error response.
type brokenExchange struct {
	error
	sent bool
}

func (b *brokenExchange) Unwrap() error { return b.error }

// ask sends one request through the SDK and returns the result in the server's own bytes.
// The SDK's types would lose key order and big integers, and refuse unknown kinds of content.
func ask[P, R any](ctx context.Context, c *connection, send func(context.Context, P) (R, error), params P) (json.RawMessage, error) {
	if !c.alive() {
		return nil, &brokenExchange{error: context.Cause(c.life)}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	x := &exchange{ctx: ctx}
	defer context.AfterFunc(c.life, cancel)()

	typed, err := send(context.WithValue(ctx, exchangeKey{}, x), params)
	response := x.response.Load()
	switch {
	case response != nil && response.Error != nil:
		return nil, formatRPCError(response.Error)
	case response != nil:
		return response.Result, nil
	case err == nil:
		return json.Marshal(typed) // from the SDK's cache
	case !c.alive():
		err = context.Cause(c.life)
	case errors.Is(err, mcp.ErrConnectionClosed):
		c.end(err)
	}
	return nil, &brokenExchange{err, x.sent.Load()}
}

// formatRPCError adds a JSON-RPC error's code and data to its message.
func formatRPCError(err error) error {
	wire, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		return err
	}
	if len(wire.Data) == 0 || string(wire.Data) == "null" {
		return fmt.Errorf("MCP error %d: %s", wire.Code, wire.Message)
	}
	return fmt.Errorf("MCP error %d: %s\n%s", wire.Code, wire.Message, wire.Data)
}

// rpcError returns the server's JSON-RPC error in err, if there is one.
func rpcError(err error) *jsonrpc.Error {
	const rejectedByTransport = -32005 // the SDK's own, for a failed HTTP request
	if wire, ok := errors.AsType[*jsonrpc.Error](err); ok && wire.Code != rejectedByTransport {
		return wire
	}
	return nil
}
