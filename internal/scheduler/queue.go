package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"

	"spoor/internal/config/policy"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
)

// Limits bound the places: requests that are running or waiting, and what Hold admits. Total is for one process,
// and so are the others unless the store is shared.
type Limits struct{ Total, PerSender, PerSession int }

// queue knows each request that was admitted and has not ended.
type queue struct {
	mu      sync.Mutex
	places  []*Place
	closed  bool
	running sync.WaitGroup
	// held counts the places that are no requests.
	held map[policy.Principal]int
}

// Place is a request's place in the queue.
type Place struct {
	// Context ends when the request is cancelled, from whatever process.
	Context context.Context

	queue   *queue
	who     policy.Principal
	session string
	cancel  context.CancelCauseFunc
	// leaveShared gives up its place among all machines.
	leaveShared func()
	// claim is nil for a request without a session.
	claim record.Claim
}

// Admit gives a request a place, or refuses it at once if a limit is reached. The caller must Leave it.
// Submit does this for a turn, and a call without a model does it itself.
func (s *Scheduler) Admit(ctx context.Context, who policy.Principal, job record.Job) (*Place, error) {
	p := &Place{queue: &s.queue, who: who, session: job.Session}
	p.Context, p.cancel = context.WithCancelCause(ctx)
	if err := s.queue.enter(p, s.Limits); err != nil {
		p.cancel(nil)
		return nil, err
	}
	var err error
	if p.leaveShared, err = s.takeShared(ctx, who, job.Session); err == nil && job.Session != "" {
		p.claim, err = s.addJob(ctx, job)
	}
	if err != nil {
		p.Leave()
		return nil, err
	}
	if p.claim != nil {
		context.AfterFunc(p.claim.Context(), func() { p.cancel(context.Cause(p.claim.Context())) })
	}
	return p, nil
}

// takeShared holds a sender and a session to their limits on all the machines that share a store.
func (s *Scheduler) takeShared(ctx context.Context, who policy.Principal, session string) (leave func(), err error) {
	shared, err := s.Host.Shared(ctx)
	if shared == nil || who.IsOwner() && session == "" {
		return func() {}, err
	}
	place, err := shared.TakePlace(ctx, who.Name(), session, s.Limits.PerSender, s.Limits.PerSession)
	if errors.Is(err, record.ErrNoPlace) {
		return func() {}, errBusy
	} else if err != nil {
		return func() {}, record.Fault(ctx, err)
	}
	return place.Release, nil
}

func (s *Scheduler) addJob(ctx context.Context, job record.Job) (record.Claim, error) {
	store, err := s.Host.Store(ctx)
	if err != nil {
		return nil, err
	}
	claim, err := store.AddJob(ctx, job)
	return claim, record.Fault(ctx, err)
}

// Leave gives the place up.
func (p *Place) Leave() {
	p.cancel(nil)
	if p.claim != nil {
		p.claim.Release()
	}
	p.leaveShared()
	p.queue.mu.Lock()
	defer p.queue.mu.Unlock()
	p.queue.places = slices.DeleteFunc(p.queue.places, func(other *Place) bool { return other == p })
	p.queue.running.Done()
}

// Hold takes a place for something that lasts and is no request: a child, a resumed report or a stream.
// Nobody may hold more of those than there are free places, so some are always left for the next sender.
func (s *Scheduler) Hold(ctx context.Context, who policy.Principal) (leave func(), err error) {
	leaveOwn, err := s.holdOwn(who)
	if err != nil {
		return nil, err
	}
	leaveShared, err := s.takeShared(ctx, who, "")
	if err != nil {
		leaveOwn()
		return nil, err
	}
	return func() { leaveShared(); leaveOwn() }, nil
}

func (s *Scheduler) holdOwn(who policy.Principal) (leave func(), err error) {
	q := &s.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.isFullFor(who, s.Limits) || q.held[who] >= s.Limits.Total-q.taken() {
		return nil, errBusy
	}
	q.held[who]++
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.held[who]--; q.held[who] == 0 {
			delete(q.held, who)
		}
	}, nil
}

var errBusy = fail.Errorf(fail.Busy, "too many requests, children and streams are running or waiting; try again shortly")

// Requests returns how many places are taken.
func (s *Scheduler) Requests() int {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	return s.queue.taken()
}

func (q *queue) taken() int {
	count := len(q.places)
	for _, held := range q.held {
		count += held
	}
	return count
}

func (q *queue) isFullFor(who policy.Principal, limits Limits) bool {
	own := q.held[who]
	for _, p := range q.places {
		if p.who == who {
			own++
		}
	}
	return q.taken() >= limits.Total || !who.IsOwner() && own >= limits.PerSender
}

// IsStopping reports whether Shutdown has begun.
func (s *Scheduler) IsStopping() bool {
	s.queue.mu.Lock()
	defer s.queue.mu.Unlock()
	return s.queue.closed
}

func (q *queue) enter(p *Place, limits Limits) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	ofSession := 0
	for _, other := range q.places {
		if p.session != "" && other.session == p.session {
			ofSession++
		}
	}
	switch {
	case q.closed:
		return fail.Errorf(fail.Stopping, "the gateway is stopping; try again when it is back")
	case ofSession >= limits.PerSession:
		return fail.Errorf(fail.Busy, "this session has %d requests running or waiting, which is the limit; try again shortly", ofSession)
	case q.isFullFor(p.who, limits):
		return errBusy
	}
	q.places = append(q.places, p)
	q.running.Add(1)
	return nil
}

func (q *queue) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
}

// cancelAll takes the newest first, so that a waiting request does not start in the place of a running one.
func (q *queue) cancelAll() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, p := range slices.Backward(q.places) {
		p.cancel(nil)
	}
}
