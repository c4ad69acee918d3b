package turn

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"spoor/internal/record/session"
)

// owedFolder has a file for each session that may be owed a report, so that a start need not search the record.
// It is only a hint, written under the session's lock: without it, the report goes before the session's next turn.
func (h *Host) owedFolder() string { return filepath.Join(h.Config.Current().Home, "cache", "owed") }

func (h *Host) owedPath(key string) string {
	return filepath.Join(h.owedFolder(), fmt.Sprintf("%.16x", sha256.Sum256([]byte(key))))
}

func (h *Host) noteOwed(key string) error {
	if err := os.MkdirAll(h.owedFolder(), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(h.owedPath(key), os.O_WRONLY|os.O_CREATE, 0o600) // not emptied first, since a kill could leave it so
	if err != nil {
		return err
	}
	_, err = file.WriteString(key)
	return errors.Join(err, file.Close())
}

func (h *Host) clearOwed(s *session.Session) {
	if len(s.Events().Unreported()) == 0 {
		_ = os.Remove(h.owedPath(s.Key)) // one left behind costs the next start a look
	}
}

// Resume delivers, in the background, the reports that a dead process left undelivered.
// One that it cannot deliver now goes before the next turn on its session.
func (h *Host) Resume() {
	entries, _ := os.ReadDir(h.owedFolder()) // most homes have none
	for _, entry := range entries {
		if key, err := os.ReadFile(filepath.Join(h.owedFolder(), entry.Name())); err == nil && len(key) > 0 {
			f := h.newFamily(h.families.context())
			h.families.join(f, string(key))
			go f.resume(string(key))
		}
	}
}

func (f *family) resume(key string) {
	defer f.settle()
	s, unlock, err := f.host.lockAndLoad(f.ctx, key)
	if err != nil {
		return
	}
	defer unlock()
	if s.Started != nil && s.Started.Parent == "" {
		f.reportLost(f.ctx, s)
	}
	f.host.clearOwed(s)
}
