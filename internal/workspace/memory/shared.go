package memory

import (
	"context"
	"errors"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"spoor/internal/record"
	"spoor/internal/workspace"
)

// Shared is the notes of one workspace in a store that machines share. The value named by Prefix alone marks that there are any.
type Shared struct {
	Store  record.Shared
	Prefix string

	found     atomic.Bool
	lastAsked atomic.Int64
}

// exist asks at most once a second, since each listing of the tools needs it.
func (s *Shared) exist() bool {
	if now := time.Now().Unix(); !s.found.Load() && s.lastAsked.Swap(now) != now {
		mark, _ := s.Store.Get(context.Background(), s.Prefix) // the turn meets the same fault
		s.found.Store(mark != nil)
	}
	return s.found.Load()
}

// Update changes one file of notes.
func (s *Shared) Update(ctx context.Context, name string, change func(old []byte) ([]byte, error)) error {
	if err := s.Store.Update(ctx, s.Prefix, func([]byte) ([]byte, error) { return []byte("1"), nil }); err != nil {
		return err
	}
	s.found.Store(true)
	return s.Store.Update(ctx, s.Prefix+name, change)
}

// readAll returns every file's text by name, with the shared notes, and names what it had to skip.
func (m Memory) readAll(ctx context.Context) (texts map[string]string, skipped []string) {
	if texts, skipped = m.Files(ctx); m.Shared == nil {
		return texts, skipped
	}
	shared, err := m.Shared.Store.Values(ctx, m.Shared.Prefix)
	if err != nil {
		skipped = append(skipped, "the shared notes: "+err.Error())
	}
	delete(shared, m.Shared.Prefix)
	for name, text := range shared {
		name = strings.TrimPrefix(name, m.Shared.Prefix)
		texts[name] += strings.TrimPrefix(string(text), texts[name]) // a file that was migrated is in both
	}
	return texts, skipped
}

// Read returns one file, named as a search names it.
func (m Memory) Read(ctx context.Context, name string) (string, error) {
	if m.Shared != nil {
		texts, _ := m.readAll(ctx)
		if text, found := texts[path.Clean(name)]; found {
			return text, nil
		}
	}
	return m.readFile(name)
}

func (s *Shared) add(ctx context.Context, name, note string) error {
	return s.Update(ctx, name, func(old []byte) ([]byte, error) {
		if len(old)+len(note) > maxFileBytes {
			return nil, errors.New("today's notes are at their limit of 8 MiB")
		} else if len(old) > 0 && old[len(old)-1] != '\n' {
			old = append(old, '\n')
		}
		return append(old, note...), nil
	})
}

// Share copies this machine's files of notes into the store. Where that has other notes under the same name, they are added.
func (m Memory) Share(ctx context.Context, warn func(string)) error {
	texts, skipped := m.Files(ctx)
	for _, fault := range skipped {
		warn("notes were skipped: " + fault)
	}
	delete(texts, workspace.MemoryFile) // the user edits it, and no agent does
	for name, text := range texts {
		if err := m.Shared.Update(ctx, name, func(there []byte) ([]byte, error) {
			if strings.Contains(string(there), text) {
				return there, nil
			}
			return append(there, strings.TrimPrefix(text, string(there))...), nil
		}); err != nil {
			return err
		}
	}
	return nil
}
