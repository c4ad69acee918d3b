package door_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/record/session"
)

// The built-in server's tools are offered, except the one that a rule denies. Both attempts are recorded.
func ExampleDoor_Do() {
	root, _ := os.MkdirTemp("", "project")
	defer os.RemoveAll(root)
	_ = os.WriteFile(filepath.Join(root, "config.py"), []byte("TIMEOUT = 30\n"), 0o600)
	c, _ := config.Parse(config.Location{Home: filepath.Join(root, ".spoor")}, []byte(`{tools: {deny: ["devbench__list_files"]}}`), os.Getenv)
	terms, _ := c.Terms("main")

	d := door.New(func() *config.Config { return c }, "example")
	defer d.Close()
	scope, s := door.NewScope(policy.Owner(), terms, root), session.New("in memory")
	for _, name := range []string{"devbench__read_file", "devbench__list_files"} {
		_, _ = d.Do(context.Background(), s, scope, door.Request{Name: name, Args: []byte(`{"path": "config.py"}`)})
	}
	for _, call := range s.Events().Calls() {
		fmt.Printf("%s %s executed=%t error=%q\n", call.ID, call.Name, call.Executed, call.Error)
	}
	// Output:
	// c1 devbench__read_file executed=true error=""
	// c2 devbench__list_files executed=false error="denied"
}
