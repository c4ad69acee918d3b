package scheduler

import (
	"context"

	"spoor/internal/config/policy"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/session"
	"spoor/internal/turn"
)

// Request is a turn's request, and how its caller follows it.
type Request struct {
	turn.Request
	// Name lets a client cancel this request and no other on its session.
	Name string
	// WaitForChildren makes the outcome that of the last turn on the question, with the calls and usage of all.
	// Otherwise children go on in the background, and the watcher sees neither them nor their reports.
	WaitForChildren bool
}

// Ticket stands for the outcome of a request that was admitted.
type Ticket struct {
	// Done is closed once Turn and Err are set. A turn that falls short or is stopped is no error.
	// When something fails, Turn says so too, and holds whatever was recorded.
	Done chan struct{}
	Turn session.TurnResult
	Err  error
}

// Ask runs a request and returns its outcome.
func (s *Scheduler) Ask(ctx context.Context, request Request) (session.TurnResult, error) {
	ticket, err := s.Submit(ctx, request)
	if err != nil {
		return turn.Failed(request.Session, s.Host.Failure(err)), err
	}
	<-ticket.Done
	return ticket.Turn, ticket.Err
}

// Submit admits a request or refuses it, and runs it in the background until it or ctx ends.
func (s *Scheduler) Submit(ctx context.Context, request Request) (*Ticket, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	if request.Principal.IsNobody() {
		return nil, fail.Errorf(fail.Forbidden, "the request does not say who asks. This is a bug in Spoor")
	}
	key := request.Session
	if key == "" && !request.Side {
		key = session.NewKey()
		s.Host.Warm(ctx, request.Request)
	}
	place, err := s.Admit(ctx, request.Principal, record.Job{Session: key, Request: request.Name})
	if err != nil {
		return nil, err
	}
	ticket, f := &Ticket{Done: make(chan struct{})}, s.newFamily(s.background, key)
	s.families.Go(func() {
		if request.WaitForChildren {
			ticket.Turn, ticket.Err = f.askAndWait(place, request.Request)
		} else {
			ticket.Turn, ticket.Err = f.ask(place, request.Request)
			defer f.settle()
		}
		place.Leave()
		close(ticket.Done)
	})
	return ticket, nil
}

// openFor returns the session that a request runs on, once it is the request's turn. A side question only reads it.
func (s *Scheduler) openFor(place *Place, request turn.Request) (*session.Session, error) {
	ctx, key := place.Context, place.session
	if request.Side {
		return s.openSide(ctx, key, request)
	}
	opened, err := s.open(ctx, key, request.Watcher.Waiting)
	if err != nil {
		return nil, err
	}
	// The lease may be free just because the same cancellation ended the turn that had it.
	if err = place.claim.Check(); err == nil {
		err = checkAccess(opened, request)
	}
	if err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

func (s *Scheduler) openSide(ctx context.Context, key string, request turn.Request) (*session.Session, error) {
	if key == "" {
		return s.Host.Recorder(nil).Scratch(session.New("")), nil
	}
	store, err := s.Host.Store(ctx)
	if err != nil {
		return nil, err
	}
	loaded, err := session.Load(ctx, store, key)
	if err != nil {
		return nil, record.Fault(ctx, err)
	}
	return s.Host.Recorder(store).Scratch(loaded), checkAccess(loaded, request)
}

// checkAccess refuses a session that is someone else's, or that takes no questions.
func checkAccess(s *session.Session, request turn.Request) error {
	started, who := s.Started, request.Principal
	isOthers := started != nil && policy.SenderOrOwner(started.Sender) != who
	switch {
	case isOthers && who.IsOwner():
		return fail.Errorf(fail.Usage, "session %s belongs to the sender %s; choose another key", s.Key, started.Sender)
	case isOthers, started == nil && request.Side:
		return fail.Errorf(fail.NotFound, "there is no session %s; `spoor sessions list` shows them", s.Key)
	case started != nil && started.Parent == "" && s.Events().LastTurn() == nil:
		return fail.Errorf(fail.Usage, "session %s holds calls that were made without a model, and takes no questions; choose another key", s.Key)
	case started != nil && started.Parent != "" && !request.Side: // it would run without the limits that it inherited
		return fail.Errorf(fail.Usage, "session %s is a child's, and only its parent may continue it; ask the parent, or ask a side question", s.Key)
	}
	return nil
}
