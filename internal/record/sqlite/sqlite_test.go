package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"spoor/internal/record/event"
	"spoor/internal/record/storetest"
)

func open(t testing.TB, path string) *Log {
	t.Helper()
	log, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return log
}

func say(t testing.TB, log *Log, after int64, text string) error {
	_, err := log.Append(t.Context(), "s", after, event.Event{Data: &event.Notice{Text: text}})
	return err
}

func TestKeepsTheContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() event.Log {
		path := filepath.Join(t.TempDir(), "a folder?#%", "spoor.db")
		return func() event.Log { return open(t, path) }
	})
}

func TestEventsCannotBeRewrittenOrRemovedAlone(t *testing.T) {
	log := open(t, filepath.Join(t.TempDir(), "spoor.db"))
	if err := say(t, log, 0, "x"); err != nil {
		t.Fatal(err)
	}
	for _, statement := range []string{`UPDATE events SET data = '{}'`, `DELETE FROM events`} {
		if _, err := log.db.Exec(statement); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s: %v", statement, err)
		}
	}
}

func TestADeletedSessionLeavesNoTextOnDisk(t *testing.T) {
	folder := t.TempDir()
	log := open(t, filepath.Join(folder, "spoor.db"))
	if err := say(t, log, 0, strings.Repeat("marmalade ", 2000)); err != nil {
		t.Fatal(err)
	}
	if err := log.Delete(t.Context(), "s"); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(folder, "spoor.db*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); bytes.Contains(content, []byte("marmalade")) {
			t.Errorf("%s still holds it", file)
		}
	}
}

func TestADeletionSaysWhenAReaderKeepsTheTextOnDisk(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "spoor.db")
	log := open(t, path)
	if err := say(t, log, 0, "marmalade"); err != nil {
		t.Fatal(err)
	}
	if _, err := log.db.Exec("PRAGMA busy_timeout = 0"); err != nil {
		t.Fatal(err)
	}
	rows, err := open(t, path).db.Query("SELECT data FROM events")
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	if !rows.Next() {
		t.Fatal(rows.Err())
	}
	if err := log.Delete(t.Context(), "s"); err == nil || !strings.Contains(err.Error(), "stays on disk") {
		t.Errorf("got %v", err)
	}
}

func TestAFileThatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	for setup, advice := range map[string]string{
		"PRAGMA user_version = 999": "newer version",
		"CREATE TABLE recipes (x)":  "another program",
		"":                          "damaged",
	} {
		path := filepath.Join(t.TempDir(), "spoor.db")
		if setup == "" {
			_ = os.WriteFile(path, bytes.Repeat([]byte("not a database "), 500), 0o600)
		} else {
			db, _ := sql.Open("sqlite", path)
			if _, err := db.Exec(setup); err != nil {
				t.Fatal(err)
			}
			db.Close()
		}
		before, _ := os.ReadFile(path)
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), advice) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: %v", setup, err)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%q: the file was changed", setup)
		}
	}
}

func TestAFullDiskIsExplainedAndLosesNothing(t *testing.T) {
	log := open(t, filepath.Join(t.TempDir(), "spoor.db"))
	if err := say(t, log, 0, "first"); err != nil {
		t.Fatal(err)
	}
	limit := func(pages string) {
		if _, err := log.db.Exec("PRAGMA max_page_count = " + pages); err != nil {
			t.Fatal(err)
		}
	}
	limit("1")
	if err := say(t, log, 1, strings.Repeat("x", 100_000)); err == nil || !strings.Contains(err.Error(), "free some space") {
		t.Fatalf("got %v", err)
	}
	limit("100000")
	if err := say(t, log, 1, "second"); err != nil {
		t.Fatalf("the session does not go on: %v", err)
	}
}

func BenchmarkAppend(b *testing.B) {
	log, text := open(b, filepath.Join(b.TempDir(), "spoor.db")), strings.Repeat("x", 1000)
	for after := int64(0); b.Loop(); after++ {
		if err := say(b, log, after, text); err != nil {
			b.Fatal(err)
		}
	}
}

func TestASnapshotIsOneSessionAtOneMoment(t *testing.T) {
	const length = 3 * pageSize
	log := open(t, filepath.Join(t.TempDir(), "spoor.db"))
	fill := func() error {
		_, err := log.Append(t.Context(), "s", 0, slices.Repeat([]event.Event{{Data: &event.Notice{}}}, length)...)
		return err
	}
	read := func(meanwhile func() error) (count int, err error) {
		for _, err := range log.Snapshot(t.Context(), "s") {
			if err != nil {
				return count, err
			}
			if count++; count == 1 {
				if err := meanwhile(); err != nil {
					t.Fatal(err)
				}
			}
		}
		return count, nil
	}
	if _, err := read(nil); !errors.Is(err, event.ErrNoSession) {
		t.Errorf("before there is one: %v", err)
	}
	if err := fill(); err != nil {
		t.Fatal(err)
	}
	if count, err := read(func() error { return say(t, log, length, "later") }); count != length || err != nil {
		t.Errorf("while it grows: %d events, %v", count, err)
	}
	if _, err := read(func() error { return errors.Join(log.Delete(t.Context(), "s"), fill()) }); !errors.Is(err, event.ErrNoSession) {
		t.Errorf("while it is replaced: %v", err)
	}
}
