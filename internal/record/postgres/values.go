package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Get implements values.Store.
func (s *Store) Get(ctx context.Context, name string) ([]byte, error) {
	return one[[]byte](ctx, s, `SELECT (SELECT value FROM spoor_values WHERE name = $1)`, name)
}

// Update implements values.Store. It holds a claim and no transaction, since a change may wait for the network.
func (s *Store) Update(ctx context.Context, name string, change func([]byte) ([]byte, error)) error {
	lock, err := s.await(ctx, bid{kind: kindValue, key: name}, func() {})
	if err != nil {
		return err
	}
	defer lock.Release()
	value, err := s.Get(ctx, name)
	if err == nil {
		value, err = change(value)
	}
	if err != nil {
		return err
	}
	held, err := one[bool](context.WithoutCancel(ctx), s, `WITH held AS MATERIALIZED (SELECT spoor_holds($1) AS still),
		gone AS (DELETE FROM spoor_values WHERE name = $2 AND $3::bytea IS NULL AND (SELECT still FROM held)),
		put AS (INSERT INTO spoor_values SELECT $2, $3 FROM held WHERE still AND $3 IS NOT NULL ON CONFLICT (name) DO UPDATE SET value = $3)
		SELECT still FROM held`, lock.id, name, value)
	if err == nil && !held {
		return lock.lost()
	}
	return err
}

// Values implements record.Shared.
func (s *Store) Values(ctx context.Context, prefix string) (map[string][]byte, error) {
	type pair struct {
		Name  string
		Value []byte
	}
	pairs, err := all(ctx, s, pgx.RowToStructByPos[pair], `SELECT name, value FROM spoor_values WHERE starts_with(name, $1)`, prefix)
	byName := map[string][]byte{}
	for _, p := range pairs {
		byName[p.Name] = p.Value
	}
	return byName, err
}
