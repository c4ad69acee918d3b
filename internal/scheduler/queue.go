package gateway

import (
	"context"
	"net/http"
	"slices"
	"sync"
)

// limits bound the work that is running or waiting.
type limits struct{ total, perSender, perSession int }

// workload knows each turn and call that was let in and has not ended.
type workload struct {
	limits limits

	mu       sync.Mutex
	jobs     []*job
	draining bool
	// changed is closed, and dropped, when a session gets an event or loses a job.
	changed map[string]chan struct{}
	running sync.WaitGroup
}

type job struct {
	// request is set when the job can be cancelled alone.
	session, sender, request string
	cancel                   context.CancelFunc
}

func newWorkload() *workload {
	return &workload{limits: limits{total: 256, perSender: 128, perSession: 64}, changed: map[string]chan struct{}{}}
}

// admit takes on a job for a session, or for none when key is "". The job calls done when it ends.
func (l *workload) admit(ctx context.Context, who caller, key, request string) (_ context.Context, done func(), _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ofSender, ofSession := 0, 0
	for _, other := range l.jobs {
		if !who.isOwner() && other.sender == who.sender {
			ofSender++
		}
		if key != "" && other.session == key {
			ofSession++
		}
	}
	switch {
	case l.draining:
		return nil, nil, refuse(http.StatusServiceUnavailable, "the gateway is stopping; try again when it is back")
	case ofSession >= l.limits.perSession:
		return nil, nil, refuse(http.StatusTooManyRequests, "this session has %d requests running or waiting, which is the limit; try again shortly", ofSession)
	case len(l.jobs) >= l.limits.total || ofSender >= l.limits.perSender:
		return nil, nil, refuse(http.StatusTooManyRequests, "too many requests are running or waiting; try again shortly")
	}
	ctx, cancel := context.WithCancel(ctx)
	own := &job{session: key, sender: who.sender, request: request, cancel: cancel}
	l.jobs = append(l.jobs, own)
	l.running.Add(1)
	return ctx, func() {
		cancel()
		l.mu.Lock()
		l.jobs = slices.DeleteFunc(l.jobs, func(other *job) bool { return other == own })
		l.mu.Unlock()
		l.announce(key)
		l.running.Done()
	}, nil
}

// announce wakes whoever follows a session.
func (l *workload) announce(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if changed := l.changed[key]; changed != nil {
		close(changed)
		delete(l.changed, key)
	}
}

// watch returns a channel that closes at a session's next change, or nil when it has no job here.
func (l *workload) watch(key string) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.ContainsFunc(l.jobs, func(j *job) bool { return j.session == key }) {
		return nil
	}
	if l.changed[key] == nil {
		l.changed[key] = make(chan struct{})
	}
	return l.changed[key]
}

// cancel stops the jobs that match, and counts them.
func (l *workload) cancel(matches func(*job) bool) (count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, j := range l.jobs {
		if matches(j) {
			j.cancel()
			count++
		}
	}
	return count
}

func (l *workload) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.jobs)
}

func (l *workload) isDraining() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.draining
}

// drain refuses new jobs, and waits for the others, which it cancels when grace ends.
func (l *workload) drain(grace context.Context) {
	l.mu.Lock()
	l.draining = true
	l.mu.Unlock()
	defer context.AfterFunc(grace, func() { l.cancel(func(*job) bool { return true }) })()
	l.running.Wait()
}
