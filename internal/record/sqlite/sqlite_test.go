package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"spoor/internal/record"
	"spoor/internal/record/event"
)

func open(t testing.TB, path string) *Store {
	t.Helper()
	log, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { log.Close() })
	return log
}

func withLease(t testing.TB, log *Store, write func(record.Lease) error) error {
	lease, err := log.TryAcquire(t.Context(), "s")
	if err != nil {
		return err
	}
	defer lease.Release()
	return write(lease)
}

func say(t testing.TB, log *Store, after int64, text string) error {
	return withLease(t, log, func(lease record.Lease) error {
		return lease.Append(t.Context(), after, event.Event{Data: &event.Notice{Text: text}})
	})
}

func remove(t testing.TB, log *Store) error {
	return errors.Join(withLease(t, log, func(lease record.Lease) error { return lease.Delete(t.Context()) }), log.Reclaim(t.Context()))
}

func TestADeadProcessHoldsNothingAndItsFilesAreCleared(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spoor.db")
	dead, living := open(t, path), open(t, path)
	_, leaseErr := dead.TryAcquire(t.Context(), "s")
	_, jobErr := dead.AddJob(t.Context(), record.Job{Session: "s"})
	for _, held := range dead.claims.Range {
		_ = held.(*claim).lock.Unlock() // as the system would, which leaves the files
	}
	holders, holdersErr := living.Holders(t.Context(), "s")
	jobs, jobsErr := living.Jobs(t.Context(), "s")
	files, filesErr := os.ReadDir(living.locksFolder())
	if err := errors.Join(leaseErr, jobErr, holdersErr, jobsErr, filesErr); err != nil || len(holders)+len(jobs)+len(files) > 0 {
		t.Errorf("holders %v, jobs %v, files %v: %v", holders, jobs, files, err)
	}
}

func TestFormat1IsSummarisedAndItsWritersKeepTheSummariesTrue(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spoor.db")
	old, _ := sql.Open("sqlite", path)
	defer old.Close()
	write := func(statements string) {
		if _, err := old.Exec(statements); err != nil {
			t.Fatal(err)
		}
	}
	write(migrations[0] + fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = 1;
		INSERT INTO sessions VALUES (1, 's', 5, 0), (2, 'damaged', 1, 0);
		INSERT INTO events VALUES (1, 1, 0, 'session.started', '{"sessionId":"id","agent":"a","root":"/p","sender":"ann"}'),
			(1, 2, 0, 'turn.started', '{"question":"first","agent":"a"}'), (1, 3, 0, 'turn.ended', '{"verdict":"observed","stop":"answered"}'),
			(1, 4, 0, 'turn.started', '{"question":"second","agent":"b"}'), (1, 5, 0, 'child.spawned', '{}'),
			(2, 1, 0, 'session.started', '{"sess')`, applicationID))
	store := open(t, path)
	want := record.Summary{Key: "s", ID: "id", Agent: "b", Root: "/p", Sender: "ann", Updated: time.UnixMilli(0).UTC(), Events: 5, Question: "second"}
	if got, err := store.Sessions(t.Context(), record.Query{Unreported: true}); err != nil || !slices.Equal(got, []record.Summary{want}) {
		t.Errorf("got %+v, %v", got, err)
	}
	write(`INSERT INTO events VALUES (1, 6, 0, 'turn.ended', '{"verdict":"verified","stop":"answered"}')`)
	if got, err := store.Sessions(t.Context(), record.Query{}); err != nil || len(got) != 2 || got[1].Verdict != "verified" {
		t.Errorf("got %+v, %v", got, err)
	}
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
	if err := remove(t, log); err != nil {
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
	rows, err := open(t, path).db.Query("SELECT data FROM events")
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	if !rows.Next() {
		t.Fatal(rows.Err())
	}
	if err := remove(t, log); err == nil || !strings.Contains(err.Error(), "stays on disk") {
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

func TestACopyMadeWithVacuumOpensInWALMode(t *testing.T) {
	folder := t.TempDir()
	copied := filepath.Join(folder, "copy.db")
	if _, err := open(t, filepath.Join(folder, "spoor.db")).db.Exec("VACUUM INTO ?", copied); err != nil {
		t.Fatal(err)
	}
	var mode string
	if err := open(t, copied).db.QueryRow("PRAGMA journal_mode").Scan(&mode); err != nil || mode != "wal" {
		t.Errorf("got %q, %v", mode, err)
	}
}
