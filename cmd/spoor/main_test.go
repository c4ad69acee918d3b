package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"spoor/internal/door/mcptest"
	"spoor/internal/model/modeltest"
)

// promptExit is for $GORACE. Without it, each run of a binary that has the race detector ends with a second's sleep.
const promptExit = "atexit_sleep_ms=0"

func TestMain(m *testing.M) {
	mcptest.Main()
	testscript.Main(m, map[string]func(){"spoor": main})
}

// runScripts runs testdata/FOLDER/*.txtar. Each script starts in $WORK/project, which holds testdata/project,
// with an empty $SPOOR_HOME and a scripted model at $OLLAMA_HOST that reads config.py and gives a right answer.
func runScripts(t *testing.T, folder string) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", folder), RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			model := modeltest.New(env.T().(testing.TB))
			model.Script(modeltest.Func(readThenAnswer))
			env.Values["model"], env.Values["t"], env.Cd = model, env.T(), filepath.Join(env.WorkDir, "project")
			env.Setenv("GORACE", promptExit)
			env.Setenv("OLLAMA_HOST", model.URL)
			env.Setenv("SPOOR_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("HOME", filepath.Join(env.WorkDir, "user"))
			return os.CopyFS(env.Cd, os.DirFS("testdata/project"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "model": scriptModel, "requests": printRequests, "json": checkJSON,
			"config": writeConfig, "server": newServer, "received": printReceived, "copy": copyTree,
		},
	})
}

func readThenAnswer(request modeltest.Request) modeltest.Reply {
	if request.Last().Role == "tool" {
		return modeltest.Say("It is set at src/config.py:4: `TIMEOUT_SECONDS = 30`.")
	}
	return modeltest.Call("devbench__read_file", `{"path":"src/config.py"}`)
}

// exits CODE PROGRAM ARG... runs a program and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exited, ok := err.(interface{ ExitCode() int })
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exited.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// model REPLY... replaces the model's script. A reply is the JSON of a modeltest.Reply, "TOOL {ARGS}",
// or other text for the model to say. `model -capabilities NAME...` sets what it can do.
func scriptModel(ts *testscript.TestScript, _ bool, args []string) {
	model := ts.Value("model").(*modeltest.Server)
	if args[0] == "-capabilities" {
		model.Capabilities(args[1:]...)
		return
	}
	var steps []modeltest.Step
	for _, arg := range args {
		reply := modeltest.Say(arg)
		if name, arguments, _ := strings.Cut(arg, " "); strings.HasPrefix(arg, "{") {
			reply = modeltest.Reply{}
			ts.Check(json.Unmarshal([]byte(arg), &reply))
		} else if strings.HasPrefix(arguments, "{") {
			reply = modeltest.Call(name, arguments)
		}
		steps = append(steps, reply)
	}
	model.Script(steps...)
}

// requests prints the body of each request to the model on a line, or only that of request N. -1 is the last.
func printRequests(ts *testscript.TestScript, _ bool, args []string) {
	requests := ts.Value("model").(*modeltest.Server).Requests()
	if len(args) > 0 {
		n, err := strconv.Atoi(args[0])
		ts.Check(err)
		requests = requests[(n+len(requests))%len(requests):][:1]
	}
	out := ts.Stdout()
	for _, request := range requests {
		_, _ = out.Write(append(bytes.TrimSpace(request.Body), '\n'))
	}
}

// json PATH VALUE checks the JSON on stdout. PATH is like calls.0.name, and ends in # for a length.
// VALUE is a string's text, or other JSON in compact form.
func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(args[0], ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			if index, err := strconv.Atoi(key); key == "#" {
				value = len(parent)
			} else if value = nil; err == nil && index < len(parent) {
				value = parent[index]
			}
		default:
			value = nil
		}
	}
	got, isText := value.(string)
	if !isText {
		compact, _ := json.Marshal(value)
		got = string(compact)
	}
	if (got == args[1]) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

// config TEXT saves the config. @NAME@ stands for the variable NAME.
func writeConfig(ts *testscript.TestScript, _ bool, args []string) {
	parts := strings.Split(args[0], "@")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = ts.Getenv(parts[i])
	}
	ts.Check(os.MkdirAll(ts.Getenv("SPOOR_HOME"), 0o700))
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("SPOOR_HOME"), "spoor.json"), []byte(strings.Join(parts, "")), 0o600))
}

// copy FOLDER TARGET copies the contents of a folder of this package.
func copyTree(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(args[0])))
}

// server NAME [OPTIONS] sets $NAME to the command and args keys of a scripted MCP server on the project.
func newServer(ts *testscript.TestScript, _ bool, args []string) {
	options := mcptest.Options{Root: ts.MkAbs(".")}
	if len(args) > 1 {
		ts.Check(json.Unmarshal([]byte(args[1]), &options))
	}
	server := mcptest.New(ts.Value("t").(testing.TB), options)
	keys, _ := json.Marshal(map[string]any{"command": server.Command, "args": server.Args})
	ts.Setenv(args[0], string(keys[1:len(keys)-1]))
	servers.Store(ts.Getenv("WORK")+args[0], server)
}

// received NAME prints the method and params of each message that reached that server.
func printReceived(ts *testscript.TestScript, _ bool, args []string) {
	server, _ := servers.Load(ts.Getenv("WORK") + args[0])
	out := ts.Stdout()
	for _, entry := range server.(*mcptest.Server).Received("") {
		_, _ = out.Write([]byte(entry.Method + " " + string(entry.Params) + "\n"))
	}
}

var servers sync.Map
