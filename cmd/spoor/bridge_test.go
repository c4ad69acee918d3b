package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/door/mcptest"
	"spoor/internal/lib/subprocess"
	"spoor/internal/model/modeltest"
)

func TestBridge(t *testing.T) { runScripts(t, "bridge") }

// spoorIn returns a maker of commands that run in the sample project, with a home of their own.
func spoorIn(t *testing.T, env map[string]string) func(args ...string) *exec.Cmd {
	env["HOME"], env["SPOOR_HOME"] = t.TempDir(), t.TempDir()
	return func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "spoor", args...)
		cmd.Dir, cmd.Env = "testdata/project", append(subprocess.Env(env), "GORACE="+promptExit)
		return cmd
	}
}

func TestTheReferenceFileServerLeadsToAVerifiedAnswer(t *testing.T) {
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skip("SPOOR_TEST_TOOLS is not set")
	}
	t.Parallel()
	model := modeltest.New(t)
	spoor := spoorIn(t, map[string]string{"OLLAMA_HOST": model.URL})
	script := filepath.Join(tools, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")
	if out, err := spoor("mcp", "add", "fs", "--command", "node", "--arg", script, "--arg", ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for args, verdict := range map[string]string{`{"path":"src/config.py"}`: "verified", `{"path":"src/config.py","tail":5}`: "unverified"} {
		answer := modeltest.Say("It is set at src/config.py:4: `TIMEOUT_SECONDS = 30`.")
		model.Script(modeltest.Call("fs__read_text_file", args), answer, answer, answer)
		if out, err := spoor("ask", "--json", "Where is the timeout?").Output(); !strings.Contains(string(out), `"verdict": "`+verdict) || !strings.Contains(string(out), `"success": true`) {
			t.Errorf("%s: %v: %s", args, err, out)
		}
	}
}

func TestWhatAnotherHostCallsIsRecorded(t *testing.T) {
	t.Parallel()
	spoor, log := spoorIn(t, map[string]string{}), &strings.Builder{}
	serve := spoor("mcp", "serve")
	serve.Stderr = log
	host, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: serve}, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: "devbench__read_file", Arguments: map[string]string{"path": "src/config.py"}})
	if closeErr := host.Close(); err != nil || closeErr != nil || result.IsError {
		t.Fatalf("%v, %v: %s", err, closeErr, log)
	}
	_, key, _ := strings.Cut(log.String(), "spoor sessions calls ")
	key, _, _ = strings.Cut(key, "`")
	if out, err := spoor("sessions", "calls", key, "--json").CombinedOutput(); err != nil || !strings.Contains(string(out), "TIMEOUT_SECONDS") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAnotherHostHearsWhenTheToolsChange(t *testing.T) {
	for _, protocol := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			env, heard := map[string]string{}, make(chan struct{}, 8)
			serve := spoorIn(t, env)("mcp", "serve")
			client := mcp.NewClient(&mcp.Implementation{Name: "host"}, &mcp.ClientOptions{
				ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { heard <- struct{}{} },
			})
			host, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: serve}, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
			if err != nil {
				t.Fatal(err)
			}
			defer host.Close()
			wantTools := func(count int) {
				if listed, err := host.ListTools(t.Context(), nil); err != nil || len(listed.Tools) != count {
					t.Fatalf("want %d tools, got %+v, %v", count, listed, err)
				}
			}
			wantTools(3)
			saveConfig(t, env, `{tools: {deny: ["*__read_file"]}}`)
			select {
			case <-heard:
				wantTools(2)
			case <-time.After(time.Minute):
				t.Error("no notice came")
			}
		})
	}
}

func TestTheBundledServersEndWithTheirInput(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"devbench"}, {"mcp", "serve"}} {
		if out, err := spoorIn(t, map[string]string{})(args...).CombinedOutput(); err != nil {
			t.Errorf("%v: %v: %s", args, err, out)
		}
	}
}

func saveConfig(t *testing.T, env map[string]string, text string) {
	if err := os.WriteFile(filepath.Join(env["SPOOR_HOME"], "spoor.json"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestToolsThatCannotFitAreRefusedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	var names []string
	for i := range 500 {
		names = append(names, fmt.Sprint("thing_", i))
	}
	model, server := modeltest.New(t), mcptest.New(t, mcptest.Options{Extra: names})
	env := map[string]string{"OLLAMA_HOST": model.URL}
	spoor := spoorIn(t, env)
	entry, _ := json.Marshal(map[string]any{"command": server.Command, "args": server.Args})
	saveConfig(t, env, `{tools: {toolSearch: false}, mcp: {servers: {many: `+string(entry)+`}}}`)
	ask := spoor("ask", "Hello?")
	if out, _ := ask.CombinedOutput(); ask.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), "Offer fewer with toolFilter") || len(model.Requests()) > 0 {
		t.Errorf("%v after %d requests: %s", ask.ProcessState, len(model.Requests()), out)
	}
}

func TestTheFirstRequestStaysSmallWithFiveHundredTools(t *testing.T) {
	t.Parallel()
	var names []string
	for i := range 500 {
		names = append(names, fmt.Sprint("thing_", i))
	}
	model, server := modeltest.New(t), mcptest.New(t, mcptest.Options{Extra: names})
	model.Script(modeltest.Say("Done."))
	spoor := spoorIn(t, map[string]string{"OLLAMA_HOST": model.URL})
	add := []string{"mcp", "add", "many", "--no-probe", "--command", server.Command}
	for _, arg := range server.Args {
		add = append(add, "--arg", arg)
	}
	for _, args := range [][]string{add, {"ask", "--require", "none", "Hello?"}} {
		if out, err := spoor(args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	if body := string(model.Requests()[0].Body); len(body) >= 8000 || !strings.Contains(body, "They come from: many") {
		t.Errorf("the request has %d bytes: %.3000s", len(body), body)
	}
}
