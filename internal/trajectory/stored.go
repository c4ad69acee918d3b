package trajectory

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the record's driver

	"spoor/internal/event"
)

// Stored is an event with its body as it was written. Decoding it would drop what a later version added.
type Stored struct {
	Seq  int64
	Time time.Time
	Type event.Type
	Body json.RawMessage
}

// Snapshot yields a session from the record at path, which sqlite.Open has accepted, as it stood at one moment.
// One query reads it all, so a turn or a deletion in the meantime does not show.
func Snapshot(ctx context.Context, path, key string) iter.Seq2[Stored, error] {
	return func(yield func(Stored, error) bool) {
		if err := scan(ctx, path, key, func(e Stored) bool { return yield(e, nil) }); err != nil {
			yield(Stored{}, err)
		}
	}
}

func scan(ctx context.Context, path, key string, each func(Stored) bool) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&_pragma=busy_timeout(30000)"}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, `SELECT seq, ts, type, data FROM events WHERE session = (SELECT id FROM sessions WHERE key = ?) ORDER BY seq`, key)
	if err != nil {
		return err
	}
	defer rows.Close()
	var e Stored
	for rows.Next() {
		var millis int64
		if err := rows.Scan(&e.Seq, &millis, &e.Type, (*[]byte)(&e.Body)); err != nil {
			return err
		}
		if e.Time = time.UnixMilli(millis).UTC(); !each(e) {
			return nil
		}
	}
	if rows.Err() == nil && e.Seq == 0 {
		return event.ErrNoSession
	}
	return rows.Err()
}
