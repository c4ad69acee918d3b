package sqlite

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"spoor/internal/record"
)

// job is the claim of a record.Job. Removing its note cancels it.
type job struct {
	*claim
	session string
}

// AddJob implements record.Jobs.
func (s *Store) AddJob(_ context.Context, added record.Job) (record.Claim, error) {
	path := s.leasePath(added.Session) + "-" + rand.Text()
	c, err := s.tryClaim(path, func(*claim) error {
		if _, err := os.Stat(path + noteSuffix); errors.Is(err, fs.ErrNotExist) {
			return context.Canceled
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := c.publish(added); err != nil {
		c.Release()
		return nil, s.explain(err)
	}
	s.watchers.Notify(added.Session)
	return job{c, added.Session}, nil
}

// Release implements record.Claim.
func (j job) Release() {
	j.claim.Release()
	j.store.watchers.Notify(j.session)
}

// Jobs implements record.Jobs.
func (s *Store) Jobs(_ context.Context, sessions ...string) ([]record.Job, error) {
	byPath, err := s.jobsOn(sessions...)
	return slices.Collect(maps.Values(byPath)), err
}

// CancelJobs implements record.Jobs.
func (s *Store) CancelJobs(_ context.Context, session string, matches func(record.Job) bool) ([]record.Job, error) {
	byPath, err := s.jobsOn(session)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(byPath, func(_ string, j record.Job) bool { return !matches(j) })
	for path := range byPath {
		if err := os.Remove(path + noteSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, s.explain(err)
		}
	}
	// This comes second, or a waiting job could start in the place of a running one before it is cancelled too.
	for path := range byPath {
		if own, ok := s.claims.Load(path); ok {
			own.(*claim).cancel(context.Canceled)
		}
	}
	return slices.Collect(maps.Values(byPath)), nil
}

// jobsOn returns jobs by the path of their claim.
func (s *Store) jobsOn(sessions ...string) (map[string]record.Job, error) {
	files, err := os.ReadDir(s.locksFolder())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, s.explain(err)
	}
	wanted, byPath := map[string]bool{}, map[string]record.Job{}
	for _, session := range sessions {
		wanted[filepath.Base(s.leasePath(session))] = true
	}
	for _, file := range files {
		name, isNote := strings.CutSuffix(file.Name(), noteSuffix)
		if session, _, isJob := strings.Cut(name, "-"); !isNote || !isJob || !wanted[session] {
			continue
		}
		var found record.Job
		path := filepath.Join(s.locksFolder(), name)
		live, err := s.readNote(path, &found)
		if err != nil {
			return nil, err
		}
		if live {
			byPath[path] = found
		}
	}
	return byPath, nil
}
