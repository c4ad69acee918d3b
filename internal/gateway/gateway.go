// Package gateway puts HTTP in front of a scheduler.
//
//	caller  who a request comes from, by its token: the owner or a sender (auth.go)
//	route   a pattern and its handler, which is given the caller
//	view    what a sender may see of a turn, an event or a failure (view.go)
//
// A request passes front (Host, Origin, the log), then guard (the token), then its handler. A new route goes in
// Gateway.routes and in openapi.yaml, which a test holds to each other. Package viewer is the web page, and
// package client the other end.
package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"spoor/internal/lib/values"
	"spoor/internal/link"
	"spoor/internal/record"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

const (
	headerTimeout  = 5 * time.Second
	requestTimeout = 15 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	takeOverPoll   = 2 * time.Second
	// shutdownGrace is how long running turns get to finish before they are cancelled.
	shutdownGrace = 5 * time.Second
)

// Gateway serves one scheduler on one root.
type Gateway struct {
	host      *turn.Host
	scheduler *scheduler.Scheduler
	store     record.Store
	// values is the store if gateways share it, and otherwise this one's memory.
	values  values.Store
	root    string
	logger  *slog.Logger
	started time.Time
	// local is set when only this machine can connect.
	local bool

	keys    atomic.Pointer[keyring]
	metrics *metrics
	direct  directSessions
	// otherCredential, if set, is asked about a request that has no valid token.
	otherCredential func(*http.Request) (caller, bool, error)

	// These are fields so that tests need not wait.
	keepAlive, grace, readTimeout time.Duration
}

// New opens the record, and fails if nobody could get in.
func New(ctx context.Context, s *scheduler.Scheduler, root string, logger *slog.Logger) (*Gateway, error) {
	host := s.Host
	if _, err := host.Config.Current().OwnerToken(); err != nil {
		return nil, err
	}
	store, err := host.Store(ctx)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		scheduler: s, host: host, store: store, root: root, logger: logger, started: time.Now(),
		keepAlive: 10 * time.Second, grace: shutdownGrace, readTimeout: requestTimeout,
	}
	g.metrics, g.values = newMetrics(), new(values.Memory)
	if shared, ok := store.(record.Shared); ok {
		g.values = shared
	}
	s.Logger, host.Observe = logger, g.observe
	return g, nil
}

// route is one operation. The OpenAPI description has the same patterns.
type route struct {
	pattern string
	handle  handler
}

func (g *Gateway) routes() []route {
	return []route{
		{"POST /v1/turns", g.postTurn},
		{"GET /v1/sessions", g.listSessions},
		{"GET /v1/sessions/{key}", g.getSession},
		{"GET /v1/sessions/{key}/calls", g.getCalls},
		{"GET /v1/sessions/{key}/events", g.getEvents},
		{"POST /v1/sessions/{key}/cancel", g.cancelSession},
		{"GET /v1/approvals", g.listApprovals},
		{"POST /v1/approvals/{id}", g.decideApproval},
		{"GET /v1/agents", g.listAgents},
		{"GET /v1/tools", g.listTools},
		{"GET /v1/nodes", g.listNodes},
		{"POST /v1/chat/completions", g.postCompletion},
		{"POST /v1/responses", g.postResponse},
		{"GET /v1/models", g.listModels},
		{"GET /v1/models/{model...}", g.getModel},
		{"POST /tools/invoke", g.invokeTool},
		{"POST /mcp", g.serveMCP},
		{"GET /mcp", g.streamMCP},
		{"GET /metrics", g.getMetrics},
		{"GET /openapi.json", g.getDescription},
	}
}

func (g *Gateway) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", g.getHealth)
	mux.HandleFunc("GET /readyz", g.getReadiness)
	mux.HandleFunc("GET "+link.Path, g.connectNode)
	for _, route := range g.routes() {
		mux.Handle(route.pattern, g.guard(route.handle))
	}
	g.mountViewer(mux)
	return g.front(mux)
}

// Serve answers requests until ctx ends. When it returns, none of its turns is running.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	address, isTCP := listener.Addr().(*net.TCPAddr)
	g.local = !isTCP || address.IP.IsLoopback()
	// Requests outlive ctx, so that their turns may finish.
	requests, endRequests := context.WithCancel(context.Background())
	defer endRequests()
	server := &http.Server{
		Handler: g.handler(), BaseContext: func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: min(headerTimeout, g.readTimeout), ReadTimeout: g.readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(g.logger.Handler(), slog.LevelWarn),
	}
	if err := g.scheduler.Resume(requests); err != nil {
		g.logger.Error("cannot look for undelivered reports; each goes before its session's next turn", "error", err.Error())
	}
	var checking sync.WaitGroup
	checkCtx, endCheck := context.WithCancel(ctx)
	checking.Go(func() { g.checkStore(checkCtx) })
	checking.Go(func() { g.takeOver(checkCtx) })
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	err := g.watchConfig(ctx, failed)

	endCheck()
	checking.Wait()
	g.logger.Info("stopping", "turns", g.scheduler.Requests())
	grace, endGrace := context.WithTimeout(requests, g.grace)
	defer endGrace()
	g.scheduler.Shutdown(grace)
	// What is left is the writing of last answers, and streams that follow another process's turn.
	last, cancel := context.WithTimeout(requests, time.Second)
	defer cancel()
	if server.Shutdown(last) != nil {
		endRequests()
		err = errors.Join(err, server.Close())
	}
	return err
}

// takeOver delivers the reports that another gateway on a shared store left when it died.
func (g *Gateway) takeOver(ctx context.Context) {
	if _, shared := g.store.(record.Shared); !shared {
		return
	}
	for tick := time.Tick(takeOverPoll); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			_ = g.scheduler.Resume(ctx) // readiness tells of a store that is away
		}
	}
}

// watchConfig tells the operator what became of each edit, until the gateway is to stop. Requests do not wait for it.
func (g *Gateway) watchConfig(ctx context.Context, failed <-chan error) error {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	current, complaint := g.keyring().config, ""
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-failed:
			return err
		case <-ticker.C:
		}
		if next := g.keyring().config; next != current {
			g.logger.Info("config reloaded", "warnings", next.Warnings)
			if next.Gateway.Address() != current.Gateway.Address() || next.Gateway.HasTLS() != current.Gateway.HasTLS() || next.Store != current.Store {
				g.logger.Warn("a new gateway.port, gateway.bind or store, or turning TLS on or off, takes effect at the next start")
			}
			current = next
		}
		if broken := g.host.Config.Broken(); broken == nil {
			complaint = ""
		} else if broken.Error() != complaint {
			complaint = broken.Error()
			g.logger.Error("the config's last edit is broken, so the one before it holds", "error", g.host.Door.Secrets().Text(complaint))
		}
	}
}
