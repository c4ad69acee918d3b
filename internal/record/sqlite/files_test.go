package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	codes "modernc.org/sqlite/lib"
)

func TestWorkThatOutlastsCloseLeavesTheJournalsAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spoor.db")
	staying := open(t, path)
	for after := range int64(20) {
		leaving := open(t, path)
		leaving.Warm()
		must(t, leaving.Close())
		if leaving.touch(t.Context()) == nil {
			t.Fatal("a closed store took a write")
		}
		must(t, say(t, staying, after, "it goes on"))
	}
}

// A process that can have the record to itself removes the journals when it leaves.
func TestClosingOneStoreKeepsTheLocksOfAnother(t *testing.T) {
	if path := os.Getenv("RECORD_TO_VISIT"); path != "" {
		db, _ := sql.Open("sqlite", path+"?_pragma=locking_mode(EXCLUSIVE)")
		defer db.Close()
		if _, err := db.Exec("SELECT 1 FROM events"); code(err) != codes.SQLITE_BUSY {
			t.Errorf("another process had the record to itself: %v", err)
		}
		return
	}
	path := filepath.Join(t.TempDir(), "spoor.db")
	staying := open(t, path)
	must(t, errors.Join(say(t, staying, 0, "first"), open(t, path).Close()))
	visitor := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	visitor.Env = append(os.Environ(), "RECORD_TO_VISIT="+path)
	if output, err := visitor.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	must(t, say(t, staying, 1, "second"))
}

func TestAStoreKeepsItsJournalsAfterAnInterruptedQuery(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spoor.db")
	log := open(t, path)
	must(t, say(t, log, 0, "first"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := log.db.ExecContext(ctx, `WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT count(*) FROM endless`); err == nil {
		t.Fatal("the query ended by itself")
	}
	must(t, errors.Join(open(t, path).Close(), say(t, log, 1, "second")))
}
