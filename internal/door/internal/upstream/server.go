package upstream

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

const (
	firstBackoff = time.Second
	maxBackoff   = time.Minute
	// Listing waits this long for a retry or a refresh, and then returns the earlier failure or listing.
	retryTimeout   = time.Second
	refreshTimeout = 5 * time.Second
)

// Server supervises the connection to one MCP server. It is safe for concurrent use.
type Server struct {
	spec Spec
	auth *authenticator
	life context.Context
	end  context.CancelCauseFunc
	work sync.WaitGroup

	mu      sync.Mutex
	conn    *connection
	listing *Listing
	// starting and refreshing are closed when that work ends, and nil while there is none.
	starting, refreshing chan struct{}
	refreshDeadline      time.Time
	// The last start, if it failed.
	failure  error
	timedOut bool
	backoff  time.Duration
	retryAt  time.Time
}

// New returns a server that connects when it is first used.
func New(spec Spec) *Server {
	s := &Server{spec: spec.withDefaults()}
	s.auth = &authenticator{spec: &s.spec}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

func (s Spec) withDefaults() Spec {
	s.ConnectTimeout = cmp.Or(s.ConnectTimeout, time.Minute)
	s.RequestTimeout = cmp.Or(s.RequestTimeout, time.Minute)
	return s
}

// Listing returns what the server offers, connecting if need be. The pointer changes only after
// a reconnect or a list_changed notice, and a server that has died keeps its last listing.
// A failed start is remembered and tried again, with back-off, mostly in the background.
func (s *Server) Listing(ctx context.Context) (*Listing, error) {
	if done, timeout := s.update(); done != nil {
		select {
		case <-done:
		case <-timeout:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.life.Err() != nil:
		return nil, s.closed()
	case s.listing == nil:
		return nil, s.failure
	}
	return s.listing, nil
}

// update begins the work that the listing needs, if any, and says how long to wait for it.
func (s *Server) update() (done <-chan struct{}, timeout <-chan time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.life.Err() != nil:
		return nil, nil
	case s.listing != nil:
		if s.refreshing == nil && s.conn.alive() && s.conn.stale.Load() {
			s.refresh(s.conn)
		}
		if s.refreshing == nil {
			return nil, nil
		}
		return s.refreshing, time.After(time.Until(s.refreshDeadline))
	case s.failure == nil:
		return s.start(), nil
	case s.starting != nil || time.Now().Before(s.retryAt):
		return nil, nil
	}
	return s.start(), time.After(retryTimeout)
}

// start connects in the background, so that one caller's cancellation does not fail the others.
// The caller holds mu.
func (s *Server) start() <-chan struct{} {
	if s.starting != nil {
		return s.starting
	}
	s.starting = make(chan struct{})
	old := s.conn
	s.work.Go(func() {
		if old != nil {
			<-old.gone // it may hold a port or a lock that the new one needs
		}
		ctx, cancel := context.WithTimeoutCause(s.life, s.spec.ConnectTimeout, ErrTimeout)
		defer cancel()
		conn, listing, err := s.connect(ctx)

		s.mu.Lock()
		defer s.mu.Unlock()
		s.failure = err
		if err == nil {
			s.conn, s.listing, s.backoff = conn, listing, 0
		} else {
			s.timedOut = ctx.Err() != nil
			s.backoff = min(max(2*s.backoff, firstBackoff), maxBackoff)
			s.retryAt = time.Now().Add(s.backoff)
		}
		close(s.starting)
		s.starting = nil
	})
	return s.starting
}

// refresh lists the tools again in the background. If that fails, the old listing stays
// and the next Listing tries again. The caller holds mu.
func (s *Server) refresh(conn *connection) {
	s.refreshing, s.refreshDeadline = make(chan struct{}), time.Now().Add(refreshTimeout)
	s.work.Go(func() {
		var listing *Listing
		if conn.acquire(s.life) == nil {
			ctx, cancel := context.WithTimeout(s.life, s.spec.RequestTimeout)
			listing, _ = conn.list(ctx)
			cancel()
			conn.release()
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if listing == nil {
			conn.stale.Store(true)
		} else if s.conn == conn {
			s.listing = listing
		}
		close(s.refreshing)
		s.refreshing = nil
	})
}

// Do makes one request. It restarts a dead server first and waits for it.
// A request that the server may have acted on is never sent again.
func (s *Server) Do(ctx context.Context, r Request) (Result, error) {
	for retried := false; ; retried = true {
		conn, err := s.connection(ctx)
		if err != nil {
			return Result{}, err
		}
		result, err := conn.do(ctx, r)
		if retried || !errors.Is(err, ErrUnavailable) || conn.alive() {
			return result, err
		}
	}
}

// connection returns the live connection, or a new one. Back-off applies only
// after a start that timed out: any other failure is quick to try again.
func (s *Server) connection(ctx context.Context) (*connection, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil && s.conn.folders.moved() {
		s.conn.end(errMoved)
	}
	backingOff := s.failure != nil && s.timedOut && time.Now().Before(s.retryAt)
	if s.life.Err() == nil && !backingOff && (s.conn == nil || !s.conn.alive()) {
		done := s.start()
		s.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
		}
		s.mu.Lock()
	}
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case s.life.Err() != nil:
		return nil, s.closed()
	}
	return s.conn, s.failure
}

// Trouble says why a server that has been connected is not now. It starts nothing.
func (s *Server) Trouble() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil || s.conn == nil || s.conn.alive() {
		return s.failure
	}
	return s.spec.fail(ErrUnavailable, "has stopped. The next call starts it again")
}

// Retry starts a server that has failed or stopped, whatever the back-off, and waits for it until ctx ends.
func (s *Server) Retry(ctx context.Context) {
	s.mu.Lock()
	s.retryAt, s.failure = time.Time{}, nil
	s.mu.Unlock()
	_, _ = s.connection(ctx) // Trouble tells
}

func (s *Server) closed() error {
	return s.spec.fail(ErrUnavailable, "is not available: %v", errClosed)
}

// Secrets returns the OAuth tokens that have been in use, for redaction.
func (s *Server) Secrets() []string { return s.auth.secrets() }

// Close ends the connection and returns as soon as the server's process has exited.
// After two seconds its process group is killed.
func (s *Server) Close() {
	s.mu.Lock()
	s.end(errClosed)
	s.mu.Unlock()
	s.work.Wait()
}
