package postgres

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"spoor/internal/record"
)

const (
	// peerPoll is how soon a stream notices that the process at its other end has gone.
	peerPoll = 500 * time.Millisecond
	// maxUnreadBytes ends a stream whose reader does not keep up.
	maxUnreadBytes = 64 << 20
)

var errStreamLost = errors.New("the gateway at the other end was lost")

// stream is one end of a connection between processes, which need not reach each other.
type stream struct {
	store    *Store
	presence *presence
	id, peer int64
	// lease is set until the first message has named it.
	lease   int64
	ctx     context.Context
	cancel  context.CancelCauseFunc
	arrived chan struct{}
	writing sync.Mutex

	mu     sync.Mutex
	unread bytes.Buffer
}

// message is a row of spoor_messages. One without a body ends its stream.
type message struct {
	Origin, Stream, Lease int64
	Body                  []byte
}

func (s *Store) newStream(p *presence, id, peer int64) *stream {
	c := &stream{store: s, presence: p, id: id, peer: peer, arrived: make(chan struct{}, 1)}
	c.ctx, c.cancel = context.WithCancelCause(p.ctx)
	p.streams.Store(id, c)
	go func() {
		defer p.streams.Delete(id)
		for tick := time.Tick(peerPoll); ; {
			select {
			case <-c.ctx.Done():
				return
			case <-tick:
			}
			if alive, err := one[bool](p.ctx, s, `SELECT spoor_alive($1)`, peer); err == nil && !alive {
				c.cancel(errStreamLost)
			}
		}
	}()
	return c
}

// Dial implements record.Shared.
func (s *Store) Dial(ctx context.Context, key string) (io.ReadWriteCloser, error) {
	p := s.current.Load()
	holders, err := livingOn[record.Holder](ctx, s, kindLease, key)
	if len(holders) == 0 {
		return nil, cmp.Or(err, record.ErrNoHolder)
	}
	c := s.newStream(p, rand.Int64()|1, holders[0].process)
	c.lease = holders[0].id
	return c, nil
}

// Answer implements record.Shared.
func (s *Store) Answer(held record.Lease, accept func(io.ReadWriteCloser)) {
	held.(lease).accept.Store(&accept)
}

// send addresses the other end, whose id is the negative of this one's.
func (c *stream) send(body []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	err := c.store.exec(c.presence.ctx, `WITH sent AS (INSERT INTO spoor_messages (recipient, origin, stream, lease, body) VALUES ($1, $2, $3, $4, $5) RETURNING recipient)
		SELECT pg_notify('spoor_' || recipient, '') FROM sent`, c.peer, c.presence.id, -c.id, c.lease, body)
	c.lease = 0
	return err
}

func (c *stream) Write(p []byte) (int, error) {
	if c.ctx.Err() != nil || len(p) == 0 {
		return 0, context.Cause(c.ctx)
	}
	if err := c.send(p); err != nil {
		c.cancel(err)
		return 0, err
	}
	return len(p), nil
}

func (c *stream) Read(p []byte) (int, error) {
	for {
		ended := context.Cause(c.ctx)
		c.mu.Lock()
		n, _ := c.unread.Read(p)
		c.mu.Unlock()
		if n > 0 || len(p) == 0 {
			return n, nil
		} else if ended != nil {
			return 0, ended
		}
		select {
		case <-c.arrived:
		case <-c.ctx.Done():
		}
	}
}

func (c *stream) Close() error {
	if c.cancel(io.ErrClosedPipe); errors.Is(context.Cause(c.ctx), io.EOF) {
		return nil
	}
	return c.send(nil)
}

func (c *stream) take(body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case body == nil:
		c.cancel(io.EOF)
	case c.unread.Len() > maxUnreadBytes:
		c.cancel(errStreamLost)
	case c.ctx.Err() == nil:
		c.unread.Write(body)
	}
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

// deliverMail hands each message to its stream. A message is removed as it is read, so none is delivered twice.
func (s *Store) deliverMail(p *presence) {
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-p.mail:
		}
		messages, err := all(p.ctx, s, pgx.RowToStructByPos[message],
			`WITH taken AS (DELETE FROM spoor_messages WHERE recipient = $1 RETURNING *) SELECT origin, stream, lease, body FROM taken ORDER BY id`, p.id)
		if err != nil { // some may be lost, and only the end of the presence tells the other ends so
			p.cancel(err)
		}
		for _, m := range messages {
			if m.Lease != 0 && m.Body != nil {
				s.acceptStream(p, m)
			}
			if c, open := p.streams.Load(m.Stream); open {
				c.(*stream).take(m.Body)
			}
		}
	}
}

func (s *Store) acceptStream(p *presence, m message) {
	c, accept := s.newStream(p, m.Stream, m.Origin), func(c io.ReadWriteCloser) { _ = c.Close() }
	if held, ok := p.claims.Load(m.Lease); ok {
		accept = *cmp.Or(held.(*claim).accept.Load(), &accept)
	}
	go accept(c)
}
