// Package mcptest is a scripted stdio MCP server for tests. It logs what it receives and
// misbehaves on demand. A test binary becomes the server by running itself again:
//
//	func TestMain(m *testing.M) { mcptest.Main(); os.Exit(m.Run()) }
//
//	server := mcptest.New(t, mcptest.Options{Noise: true})
//	// run server.Command with server.Args, then look at server.Received("tools/call")
//
// Its tools are read_file, list_files and write_file (which only echo), add, environment,
// flood, sleep, crash, grow and reply. It has the resource note://motto and the prompt review.
package mcptest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// marker is the first argument of a test binary that is to be the server.
const marker = "-mcptest.serve"

// Options says what the server offers and how it misbehaves.
type Options struct {
	Root     string                     // the folder of read_file
	Extra    []string                   // further tools, which echo their arguments
	Schemas  map[string]json.RawMessage // further tools with these input schemas
	Page     int                        // tools on a page of tools/list
	Loop     bool                       // the last page points back to itself
	Protocol string                     // default 2025-06-18; 2026-07-28 refuses initialize
	Unknown  string                     // what an unknown method gets: "" an error, "ignore" or "die"
	Noise    bool                       // log lines on stdout
	Stderr   string                     // written at the start
	Exit     int                        // if not 0, the status to exit with at the start
	Mute     bool                       // never answer
	Linger   bool                       // ignore SIGTERM and the end of stdin
	Overlap  bool                       // work on requests at the same time
}

// Server is the command line of a scripted server, and its log.
type Server struct {
	Command string
	Args    []string
	t       testing.TB
	log     string
}

// Entry is one message that the server received. Each process first logs the method "started".
type Entry struct {
	PID    int             `json:"pid"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params,omitempty"`
}

// New prepares a server. It starts nothing.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(options)
	if err != nil {
		t.Fatal(err)
	}
	log := filepath.Join(t.TempDir(), "received.jsonl")
	return &Server{Command: self, Args: []string{marker, log, string(encoded)}, t: t, log: log}
}

// Received returns the messages with this method, or all of them for "", over all restarts.
func (s *Server) Received(method string) []Entry {
	s.t.Helper()
	data, err := os.ReadFile(s.log)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.t.Fatal(err)
	}
	var entries []Entry
	for line := range bytes.Lines(data) {
		var entry Entry // the last line may be half written
		if json.Unmarshal(line, &entry) == nil && (method == "" || entry.Method == method) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Calls returns the names of the tools that were called, in order.
func (s *Server) Calls() []string {
	s.t.Helper()
	var names []string
	for _, entry := range s.Received("tools/call") {
		var params struct{ Name string }
		if err := json.Unmarshal(entry.Params, &params); err != nil {
			s.t.Fatal(err)
		}
		names = append(names, params.Name)
	}
	return names
}

// Main serves and exits if this process was started as a Server. Otherwise it returns at once.
func Main() {
	if len(os.Args) != 4 || os.Args[1] != marker {
		return
	}
	syscall.Exit(serve(os.Args[2], os.Args[3])) // under the race detector, os.Exit sleeps for a second
}
