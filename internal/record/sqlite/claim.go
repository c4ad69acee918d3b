package sqlite

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"spoor/internal/record"
)

const (
	// claimPoll is how soon a process notices that another has taken a claim away.
	claimPoll = 100 * time.Millisecond
	// noteSuffix marks the file that describes a claim. It is apart from the lock, since Windows lets nobody read or remove that.
	noteSuffix = ".json"
)

// claim is a record.Claim: a locked file, which the system releases when its process dies, and a note beside it.
type claim struct {
	store *Store
	lock  *flock.Flock
	// check returns why the claim has ended, or nil.
	check   func(*claim) error
	ctx     context.Context
	cancel  context.CancelCauseFunc
	release sync.Once
}

func (s *Store) locksFolder() string { return filepath.Join(filepath.Dir(s.path), "locks") }

func (s *Store) leasePath(session string) string {
	return filepath.Join(s.locksFolder(), fmt.Sprintf("%.16x", sha256.Sum256([]byte(session))))
}

// tryClaim fails with record.ErrLeaseHeld when someone else has the file.
func (s *Store) tryClaim(path string, check func(*claim) error) (*claim, error) {
	lock := flock.New(path, flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.inPlace(); err == nil {
			_ = os.Mkdir(s.locksFolder(), 0o700) // another process may have made it
			locked, err = lock.TryLock()
		}
	}
	if err != nil {
		return nil, s.explain(err)
	}
	c := &claim{store: s, lock: lock, check: check}
	// A holder removes the file as it leaves, so the one just locked may be that removed file.
	if !locked || !c.isLinked() {
		_ = lock.Unlock() // closing the file unlocks it in any case
		return nil, record.ErrLeaseHeld
	}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	return c, nil
}

// publish writes the note, and polls for the claim's end.
func (c *claim) publish(note any) error {
	c.store.claims.Store(c.lock.Path(), c)
	defer time.AfterFunc(claimPoll, c.poll) // not before the note is there, since a job takes its absence for a cancellation
	text, _ := json.Marshal(note)           // it holds only plain data
	// Truncating would make ext4 flush the file. What a dead holder's longer note leaves behind is not read.
	file, err := os.OpenFile(c.lock.Path()+noteSuffix, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

func (c *claim) poll() {
	if c.Check() == nil {
		time.AfterFunc(claimPoll, c.poll)
	}
}

// isLinked reports whether the locked file is still the one at its path.
func (c *claim) isLinked() bool {
	held, err := c.lock.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(c.lock.Path())
	return err == nil && os.SameFile(held, named)
}

// Context implements record.Claim.
func (c *claim) Context() context.Context { return c.ctx }

// Check implements record.Claim.
func (c *claim) Check() error {
	if c.ctx.Err() == nil {
		if cause := c.check(c); cause != nil {
			c.cancel(cause)
		}
	}
	return context.Cause(c.ctx)
}

// Release implements record.Claim.
func (c *claim) Release() {
	c.release.Do(func() {
		c.cancel(nil)
		c.store.claims.CompareAndDelete(c.lock.Path(), c)
		if c.isLinked() { // otherwise the files are the next holder's
			_ = os.Remove(c.lock.Path() + noteSuffix) // a file left behind is harmless
			_ = os.Remove(c.lock.Path())
		}
		_ = c.lock.Unlock()
	})
}

// readNote reports whether a living process has the claim at path. It clears away a dead one's.
func (s *Store) readNote(path string, note any) (bool, error) {
	file, err := os.Open(path + noteSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, s.explain(err)
	}
	written := json.NewDecoder(file).Decode(note) == nil
	_ = file.Close()
	stale, err := s.tryClaim(path, nil)
	if errors.Is(err, record.ErrLeaseHeld) {
		return written, nil
	} else if err != nil {
		return false, err
	}
	stale.Release()
	return false, nil
}
