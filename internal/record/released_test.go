package record_test

import (
	"os"
	"testing"

	"spoor/internal/record"
	"spoor/internal/record/postgres"
	"spoor/internal/record/postgres/pgtest"
	"spoor/internal/record/session"
)

func TestAReleasedPostgreSQLSchemaStillOpens(t *testing.T) {
	url := pgtest.Start(t).NewDatabase()
	if err := pgtest.Exec(url, string(must(os.ReadFile("testdata/released/postgres-1.sql")))); err != nil {
		t.Fatal(err)
	}
	store := must(postgres.Open(t.Context(), url))
	defer store.Close()
	if found := must(store.Sessions(t.Context(), record.Query{Words: []string{"逾時"}})); len(found) != 1 || found[0].Key != "s" {
		t.Errorf("found %v", found)
	}
	if turns := must(session.Turns(t.Context(), store, "s")); len(turns) != 3 || turns[0].Verdict != "verified" || turns[2].Verdict != "not_found" {
		t.Errorf("read %v", turns)
	}
}
