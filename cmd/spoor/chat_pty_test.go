//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"spoor/internal/model/modeltest"
)

// desk is a home and a scripted model, for programs that run on a pseudo-terminal.
type desk struct {
	*testing.T
	model *modeltest.Server
	home  string
}

func newDesk(t *testing.T, config string, replies ...modeltest.Step) *desk {
	t.Parallel()
	d := &desk{t, modeltest.New(t), t.TempDir()}
	d.model.Script(replies...)
	if err := os.WriteFile(filepath.Join(d.home, "spoor.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *desk) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.Context(), "spoor", args...)
	cmd.Dir, cmd.Env = "testdata/project", []string{"TERM=xterm", "GORACE=" + promptExit, "HOME=" + d.home, "SPOOR_HOME=" + d.home, "OLLAMA_HOST=" + d.model.URL}
	return cmd
}

func (d *desk) output(args ...string) string {
	d.Helper()
	out, err := d.command(args...).Output()
	if err != nil {
		d.Fatalf("%v: %v", args, err)
	}
	return string(out)
}

// recorded returns a session's events, one to a line.
func (d *desk) recorded(key string) string {
	d.output("sessions", "export-trajectory", "--session-key", key, "--output", filepath.Join(d.home, "bundle"))
	d.output("verify", filepath.Join(d.home, "bundle"))
	events, _ := os.ReadFile(filepath.Join(d.home, "bundle", "events.jsonl"))
	return string(events)
}

// screen is a program on a terminal of 100 columns.
type screen struct {
	*desk
	cmd      *exec.Cmd
	keyboard *os.File

	mu     sync.Mutex
	raw    []byte
	passed int
}

func (d *desk) open(args ...string) *screen {
	cmd := d.command(args...)
	keyboard, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 100})
	if err != nil {
		d.Fatal(err)
	}
	s := &screen{desk: d, cmd: cmd, keyboard: keyboard}
	d.Cleanup(func() { _, _ = keyboard.Close(), cmd.Wait() })
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := keyboard.Read(buffer)
			s.mu.Lock()
			s.raw = append(s.raw, buffer[:n]...)
			if s.mu.Unlock(); err != nil {
				return
			}
		}
	}()
	return s
}

func (s *screen) bytes() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.raw)
}

var steering = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b(\[[0-9;]*[A-Za-z]?)?|\r`) })

func (s *screen) text() string { return steering().ReplaceAllString(s.bytes(), "") }

// sees waits for texts, each after all that was seen before, and returns what came up to the last.
func (s *screen) sees(texts ...string) string {
	s.Helper()
	from := s.passed
	for _, want := range texts {
		for deadline := time.Now().Add(time.Minute); !strings.Contains(s.text()[s.passed:], want); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				s.Fatalf("no %q after byte %d of:\n%s", want, s.passed, s.text())
			}
		}
		s.passed += strings.Index(s.text()[s.passed:], want) + len(want)
	}
	return s.text()[from:s.passed]
}

func (s *screen) types(keys string) {
	if _, err := s.keyboard.WriteString(keys); err != nil {
		s.Fatal(err)
	}
}

func (s *screen) asks(keys string) {
	s.Helper()
	s.sees("\n> ")
	s.types(keys + "\r")
}

func (s *screen) exits(code int) {
	s.Helper()
	if _ = s.cmd.Wait(); s.cmd.ProcessState.ExitCode() != code {
		s.Fatalf("%v, want %d:\n%s", s.cmd.ProcessState, code, s.text())
	}
}

func (s *screen) quits() {
	s.Helper()
	s.asks("/quit")
	s.exits(0)
}
