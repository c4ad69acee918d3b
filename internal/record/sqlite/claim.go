package sqlite

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const lockPoll = 15 * time.Millisecond

// Lock implements event.Log with a file lock, which the system releases when a process dies.
func (l *Log) Lock(ctx context.Context, session string, waiting func()) (func(), error) {
	if waiting == nil {
		waiting = func() {}
	}
	waiting = sync.OnceFunc(waiting)
	leave, err := l.line.enter(ctx, session, waiting)
	if err != nil {
		return nil, err
	}
	unlock, err := l.lockFile(ctx, session, waiting)
	if err != nil {
		leave()
		return nil, err
	}
	return func() { unlock(); leave() }, nil
}

func (l *Log) lockFile(ctx context.Context, session string, waiting func()) (func(), error) {
	folder := filepath.Join(filepath.Dir(l.path), "locks")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, l.explain(err)
	}
	path := filepath.Join(folder, fmt.Sprintf("%.16x", sha256.Sum256([]byte(session))))
	for {
		if unlock, err := tryLock(path); err != nil || unlock != nil {
			return unlock, l.explain(err)
		}
		waiting()
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(lockPoll):
		}
	}
}

// tryLock returns nil when someone else holds the lock.
func tryLock(path string) (func(), error) {
	lock := flock.New(path, flock.SetPermissions(0o600))
	if locked, err := lock.TryLock(); err != nil || !locked {
		return nil, err
	}
	// A holder removes the file as it leaves, so the one just locked may be that removed file.
	if !stillNamed(lock, path) {
		return nil, lock.Unlock()
	}
	return func() {
		_ = os.Remove(path) // a file left behind is harmless
		_ = lock.Unlock()
	}, nil
}

func stillNamed(lock *flock.Flock, path string) bool {
	held, err := lock.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(held, named)
}
