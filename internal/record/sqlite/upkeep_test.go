package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"spoor/internal/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAReplacedRecordTakesNoWritesAndLeavesTheNewOneAlone(t *testing.T) {
	for name, replace := range map[string]func(path, copied string) error{
		"removed":  func(path, _ string) error { return os.RemoveAll(filepath.Dir(path)) },
		"restored": func(path, copied string) error { return os.Rename(copied, path) },
		"overwritten": func(path, copied string) error {
			content, err := os.ReadFile(copied)
			return errors.Join(err, os.WriteFile(path, content, 0o600))
		},
		"robbed of its journals": func(path, _ string) error { return errors.Join(os.Remove(path+"-wal"), os.Remove(path+"-shm")) },
	} {
		path, copied := filepath.Join(t.TempDir(), "spoor.db"), filepath.Join(t.TempDir(), "copy.db")
		log := open(t, path)
		must(t, errors.Join(say(t, log, 0, "first"), log.CopyTo(t.Context(), copied), say(t, log, 1, "second"), replace(path, copied)))
		if err := say(t, log, 2, "third"); !errors.Is(err, record.Replaced) || !errors.Is(log.Ready(t.Context()), record.Replaced) {
			t.Errorf("%s: got %v", name, err)
		}
		_ = log.Close()            // it may say the same
		if name == "overwritten" { // this process still has the old one open
			content, _ := os.ReadFile(path)
			must(t, errors.Join(os.Remove(path), os.WriteFile(path, content, 0o600)))
		}
		again := open(t, path)
		must(t, again.Check(t.Context()))
		must(t, say(t, again, map[string]int64{"restored": 1, "overwritten": 1, "robbed of its journals": 2}[name], "it goes on"))
	}
}

func TestReclaimGivesSpaceBackWhicheverVersionMadeTheFile(t *testing.T) {
	for _, setup := range []string{"", migrations[0] + fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = 1", applicationID)} {
		path := filepath.Join(t.TempDir(), "spoor.db")
		old, _ := sql.Open("sqlite", path)
		_, err := old.Exec(setup)
		must(t, errors.Join(err, old.Close()))
		log := open(t, path)
		must(t, errors.Join(say(t, log, 0, strings.Repeat("x", 3<<20)), remove(t, log)))
		for _, name := range []string{path, path + "-wal"} {
			if info, err := os.Stat(name); err != nil || info.Size() > 100<<10 {
				t.Errorf("%s: %+v, %v", name, info, err)
			}
		}
	}
}

func TestDamageIsFoundWhereverItLies(t *testing.T) {
	for _, mark := range []string{"begins", "middle", "closes"} {
		path := filepath.Join(t.TempDir(), "spoor.db")
		log := open(t, path)
		filler := strings.Repeat("x", 20_000)
		must(t, errors.Join(say(t, log, 0, "begins"+filler+"middle"+filler+"closes"), log.Check(t.Context()), log.Ready(t.Context()), log.Close()))
		content, _ := os.ReadFile(path)
		page := bytes.Index(content, []byte(mark)) / 4096 * 4096
		clear(content[page : page+4096])
		must(t, os.WriteFile(path, content, 0o600))
		log = open(t, path)
		if err := log.Check(t.Context()); !errors.Is(err, record.Damaged) || !errors.Is(log.Ready(t.Context()), record.Damaged) {
			t.Errorf("%s: got %v", mark, err)
		}
	}
}
