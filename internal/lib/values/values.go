// Package values keeps small named values, such as a key or a login, where every process that needs them can reach them.
package values

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"spoor/internal/lib/wholefile"
)

// Store holds values under names that are relative paths. A missing value is nil.
type Store interface {
	Get(ctx context.Context, name string) ([]byte, error)
	// Update replaces a value by what change returns, while no other Update of it runs. Nil removes it.
	Update(ctx context.Context, name string, change func(old []byte) ([]byte, error)) error
}

// Folder is a Store of private files.
type Folder string

// Get implements Store.
func (f Folder) Get(_ context.Context, name string) ([]byte, error) {
	value, err := os.ReadFile(filepath.Join(string(f), name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return value, err
}

// Update implements Store.
func (f Folder) Update(ctx context.Context, name string, change func([]byte) ([]byte, error)) error {
	path := filepath.Join(string(f), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	old, err := f.Get(ctx, name)
	if err != nil {
		return err
	}
	switch value, err := change(old); {
	case err != nil || value == nil && old == nil:
		return err
	case value == nil:
		return os.Remove(path)
	default:
		return wholefile.WriteBytes(path, 0o600, value)
	}
}

// Memory is a Store that ends with its process.
type Memory struct {
	updating sync.Mutex
	byName   sync.Map
}

// Get implements Store.
func (m *Memory) Get(_ context.Context, name string) ([]byte, error) {
	stored, _ := m.byName.Load(name)
	value, _ := stored.([]byte)
	return value, nil
}

// Update implements Store.
func (m *Memory) Update(ctx context.Context, name string, change func([]byte) ([]byte, error)) error {
	m.updating.Lock()
	defer m.updating.Unlock()
	old, _ := m.Get(ctx, name) // it cannot fail
	value, err := change(old)
	if err == nil && value == nil {
		m.byName.Delete(name)
	} else if err == nil {
		m.byName.Store(name, value)
	}
	return err
}

// Lazy is a Store that is opened when it is used.
type Lazy func(context.Context) (Store, error)

// Get implements Store.
func (open Lazy) Get(ctx context.Context, name string) ([]byte, error) {
	store, err := open(ctx)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, name)
}

// Update implements Store.
func (open Lazy) Update(ctx context.Context, name string, change func([]byte) ([]byte, error)) error {
	store, err := open(ctx)
	if err != nil {
		return err
	}
	return store.Update(ctx, name, change)
}
