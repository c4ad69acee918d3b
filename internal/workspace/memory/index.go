package memory

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"spoor/internal/lib/words"

	_ "modernc.org/sqlite" // the driver
)

const (
	// indexVersion changes with the schema, with passages and with terms. An index of another version is thrown away.
	indexVersion = 2
	// A row's id is its file's id, followed by this many bits that number the passage.
	passageBits   = 24
	maxQueryTerms = 64

	schema = `CREATE TABLE files (id INTEGER PRIMARY KEY, name TEXT NOT NULL, hash BLOB NOT NULL) STRICT;
		CREATE VIRTUAL TABLE notes USING fts5(terms, content='', contentless_delete=1, tokenize='unicode61 remove_diacritics 2');`
)

// Hit is a passage that a search found.
type Hit struct {
	Path string
	Line int
	Text string
}

// Search returns the passages that fit a query best, and names the files that it had to skip.
// The index cannot be stale: each search reads every file and compares hashes, since sizes and times can stay the same.
func (m Memory) Search(ctx context.Context, query string, limit int) (hits []Hit, skipped []string, err error) {
	wanted := words.Sought(query)
	wanted = wanted[:min(len(wanted), maxQueryTerms)]
	if len(wanted) == 0 {
		return nil, nil, errors.New("query must have a word in it")
	}
	s := search{match: `"` + strings.Join(wanted, `" OR "`) + `"`, limit: limit} // a term is only letters and digits
	s.texts, skipped = m.readAll(ctx)
	file := filepath.Join(m.Cache, fmt.Sprintf("memory-%.8x.db", sha256.Sum256([]byte(m.Workspace))))
	_ = os.MkdirAll(m.Cache, 0o700) // without it, the search runs in memory
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"), RawQuery: "_txlock=immediate&_pragma=busy_timeout(10000)"}
	if hits, err = s.in(ctx, address.String()); err != nil && ctx.Err() == nil {
		_ = os.Remove(file) // the next search builds it afresh
		hits, err = s.in(ctx, ":memory:")
	}
	return hits, skipped, err
}

type search struct {
	texts map[string]string
	match string
	limit int
}

func (s search) in(ctx context.Context, database string) ([]Hit, error) {
	db, err := sql.Open("sqlite", database)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after Commit
	if err := prepare(ctx, tx); err != nil {
		return nil, err
	}
	if err := s.update(ctx, tx); err != nil {
		return nil, err
	}
	hits, err := s.find(ctx, tx)
	if err != nil {
		return nil, err
	}
	return hits, tx.Commit()
}

func prepare(ctx context.Context, tx *sql.Tx) error {
	var version int
	if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil || version == indexVersion {
		return err
	}
	if version != 0 {
		return errors.New("the index is of another version")
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA user_version=%d", schema, indexVersion))
	return err
}

// compare returns the indexed files that are gone or changed, and the texts that the index lacks.
func (s search) compare(ctx context.Context, tx *sql.Tx) (outdated []int64, lacking map[string]string, err error) {
	rows, err := tx.QueryContext(ctx, `SELECT id, name, hash FROM files`)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	lacking = maps.Clone(s.texts)
	for rows.Next() {
		var id int64
		var name, hash string
		if err := rows.Scan(&id, &name, &hash); err != nil {
			return nil, nil, err
		}
		if text, kept := lacking[name]; kept && hash == string(hashOf(text)) {
			delete(lacking, name)
		} else {
			outdated = append(outdated, id)
		}
	}
	return outdated, lacking, rows.Err()
}

func hashOf(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}

func (s search) update(ctx context.Context, tx *sql.Tx) error {
	outdated, lacking, err := s.compare(ctx, tx)
	if err != nil {
		return err
	}
	for _, id := range outdated {
		if _, err := tx.ExecContext(ctx, `DELETE FROM notes WHERE rowid >= ? AND rowid < ?`, id<<passageBits, (id+1)<<passageBits); err != nil {
			return err
		}
	}
	for _, id := range outdated {
		if _, err := tx.ExecContext(ctx, `DELETE FROM files WHERE id = ?`, id); err != nil {
			return err
		}
	}
	return add(ctx, tx, lacking)
}

func add(ctx context.Context, tx *sql.Tx, texts map[string]string) error {
	addFile, err := tx.PrepareContext(ctx, `INSERT INTO files (name, hash) VALUES (?, ?)`)
	if err != nil {
		return err
	}
	addPassage, err := tx.PrepareContext(ctx, `INSERT INTO notes (rowid, terms) VALUES (?, ?)`)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the transaction already ends with ctx, and this saves a goroutine for each row
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		added, err := addFile.ExecContext(ctx, name, hashOf(texts[name]))
		if err != nil {
			return err
		}
		id, _ := added.LastInsertId() // SQLite always has one
		for i, p := range passages(texts[name]) {
			if _, err := addPassage.ExecContext(ctx, id<<passageBits+int64(i), strings.Join(words.Terms(p.text), " ")); err != nil {
				return err
			}
		}
	}
	return nil
}

// find breaks ties by name, so that the order does not depend on when files were indexed, and newer days come first.
func (s search) find(ctx context.Context, tx *sql.Tx) ([]Hit, error) {
	rows, err := tx.QueryContext(ctx, `SELECT name, notes.rowid FROM notes CROSS JOIN files ON files.id = notes.rowid >> ?
		WHERE notes MATCH ? ORDER BY bm25(notes), name DESC, notes.rowid DESC LIMIT ?`, passageBits, s.match, s.limit)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var hits []Hit
	split := map[string][]passage{}
	for rows.Next() {
		var name string
		var row int64
		if err := rows.Scan(&name, &row); err != nil {
			return nil, err
		}
		if split[name] == nil {
			split[name] = passages(s.texts[name])
		}
		i := int(row % (1 << passageBits))
		if i >= len(split[name]) {
			return nil, errors.New("the index is damaged")
		}
		hits = append(hits, Hit{name, split[name][i].line, split[name][i].text})
	}
	return hits, rows.Err()
}
