package scheduler_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/record"
	"spoor/internal/record/sqlite"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

// This is all the wiring that a question needs. The request names a provider that does not exist,
// so that it runs without a model.
func Example() {
	home, _ := os.MkdirTemp("", "spoor")
	defer os.RemoveAll(home)
	live := config.Defaults(config.Location{Home: home, Path: filepath.Join(home, "spoor.json")})
	s := scheduler.New(turn.NewHost(live, "example", func(ctx context.Context) (record.Store, error) {
		return sqlite.Open(ctx, filepath.Join(home, "spoor.db"))
	}))
	defer s.Close()

	request := turn.Request{Question: "Where is the timeout set?", Session: "s", Principal: policy.Owner(), Model: "nowhere/small"}
	result, _ := s.Ask(context.Background(), scheduler.Request{Request: request})
	fmt.Println(result.OK, result.Verdict, result.Error.Type)
	// Output: false unverified config
}
