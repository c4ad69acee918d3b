package postgres

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"spoor/internal/record"
)

// The database ends a presence that is silent for silence, and a process gives up on a database that is.
const (
	heartbeat = time.Second
	silence   = 7 * time.Second
)

// presence is this process, for as long as one connection lasts. All that it claims ends with it.
type presence struct {
	id     int64
	conn   *pgx.Conn
	ctx    context.Context
	cancel context.CancelCauseFunc
	// claims and streams have this process's own by id. abandoned has the ids of claims that could not be removed.
	claims, streams, abandoned sync.Map
	// mail has a value when there may be messages.
	mail chan struct{}
}

// arrive connects, and makes the result the current presence. If that fails, the presence has ended, and its cause says why.
func (s *Store) arrive(ctx context.Context) *presence {
	p := &presence{id: rand.Int64() | 1<<62, mail: make(chan struct{}, 1)}
	p.ctx, p.cancel = context.WithCancelCause(s.life)
	var err error
	if p.conn, err = pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig); err == nil {
		err = migrate(ctx, p.conn)
	}
	if err == nil {
		_, err = p.conn.Exec(ctx, fmt.Sprintf(`SET idle_session_timeout = %d; SET tcp_user_timeout = %[1]d;
			SELECT pg_advisory_lock(%[2]d); LISTEN spoor; LISTEN spoor_%[2]d;
			DELETE FROM spoor_claims WHERE id IN (SELECT id FROM spoor_claims WHERE NOT spoor_alive(process) FOR UPDATE SKIP LOCKED);
			DELETE FROM spoor_messages WHERE (recipient, id) IN
				(SELECT recipient, id FROM spoor_messages WHERE NOT spoor_alive(recipient) FOR UPDATE SKIP LOCKED)`, silence.Milliseconds(), p.id))
	}
	if err != nil {
		p.leave(s.explain(err))
	}
	s.current.Store(p)
	return p
}

func (p *presence) leave(cause error) {
	p.cancel(cause)
	if p.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), heartbeat)
		defer cancel()
		_ = p.conn.Close(ctx) // the socket is closed in any case
	}
}

// stayPresent arrives again whenever the connection is lost, until the store is closed.
func (s *Store) stayPresent(p *presence) {
	for {
		if p.ctx.Err() == nil {
			present := p
			s.work.Go(func() { s.deliverMail(present) })
			err := s.listen(p)
			p.leave(fmt.Errorf("cannot use %s: %w (%w). It is tried again by itself", s, record.Away, err))
			s.pool.Reset()
		}
		select {
		case <-s.life.Done():
			p.leave(nil)
			return
		case <-time.After(reconnectPause):
			p = s.arrive(s.life)
		}
	}
}

// listen takes notifications and beats, until either fails.
func (s *Store) listen(p *presence) error {
	for {
		waiting, cancel := context.WithTimeout(p.ctx, heartbeat)
		var err error
		for err == nil && waiting.Err() == nil {
			var heard *pgconn.Notification
			if heard, err = p.conn.WaitForNotification(waiting); err == nil {
				s.hear(p, heard.Payload)
			}
		}
		if err == nil || errors.Is(waiting.Err(), context.DeadlineExceeded) {
			err = p.beat()
		}
		if cancel(); err != nil {
			return err
		}
	}
}

// hear takes a notification: s and a session that changed, c and a claim that was taken away, or nothing for mail.
func (s *Store) hear(p *presence, payload string) {
	switch {
	case payload == "":
		select {
		case p.mail <- struct{}{}:
		default:
		}
	case payload[0] == 's':
		s.watchers.Notify(payload[1:])
	default:
		id, _ := strconv.ParseInt(payload[1:], 10, 64)
		p.revoke(id)
	}
}

// beat keeps the connection from being idle, and puts right what a failed statement or a missed notification has left.
func (p *presence) beat() error {
	ctx, cancel := context.WithTimeout(p.ctx, silence)
	defer cancel()
	held, abandoned := idsIn(&p.claims), idsIn(&p.abandoned)
	var gone []int64
	const query = `WITH dropped AS (DELETE FROM spoor_claims WHERE id = ANY ($2))
		SELECT array_agg(held) FROM unnest($1::bigint[]) held WHERE NOT EXISTS (SELECT FROM spoor_claims WHERE id = held)`
	if err := p.conn.QueryRow(ctx, query, held, abandoned).Scan(&gone); err != nil {
		return err
	}
	for _, id := range abandoned {
		p.abandoned.Delete(id)
	}
	for _, id := range gone {
		p.revoke(id)
	}
	return nil
}

func idsIn(m *sync.Map) []int64 {
	ids := []int64{}
	for id := range m.Range {
		ids = append(ids, id.(int64))
	}
	return ids
}

func (p *presence) revoke(id int64) {
	if held, ok := p.claims.Load(id); ok {
		held.(*claim).revoke()
	}
}
