package claudecli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"

	"spoor/internal/lib/subprocess"
	"spoor/internal/model"
)

const (
	maxLineBytes = 64 << 20
	// maxBriefBytes is how much of the CLI's own words goes into an error.
	maxBriefBytes = 400
	// exitLimit lets a CLI that has finished write its transcript, even on a busy machine.
	exitLimit = 10 * time.Second
)

// running is a CLI, here or on a node.
type running interface {
	// lines is closed when its output ends.
	lines() <-chan line
	send(input)
	stop(finished bool, each func(line))
	stderrTail() string
	// close frees what it had, after stop.
	close()
}

// input is one of the three things that the CLI is ever told. Others could make it run a command.
type input struct {
	Kind string `json:"kind"`
	Text string `json:"text,omitempty"`
}

const (
	askStatus = "status"
	askTools  = "tools"
	sayPrompt = "prompt"
)

func (in input) message() object {
	// client_composed keeps the CLI from acting on an @path or a slash command.
	switch in.Kind {
	case askTools:
		return object{"type": "user", "shouldQuery": false, "client_composed": true, "message": object{"role": "user", "content": []object{}}}
	case sayPrompt:
		return object{"type": "user", "client_composed": true, "message": object{"role": "user", "content": in.Text}}
	}
	return object{"type": "control_request", "request_id": mark(), "request": object{"subtype": "mcp_status"}}
}

// process is a CLI on this machine.
type process struct {
	said               chan line
	cmd                *exec.Cmd
	child              *subprocess.Process
	input, output      *os.File
	scratch, errorFile string
}

// start also returns where the CLI's calls arrive, if it has tools.
func (c CLI) start(l launch) (_ running, calls net.Listener, err error) {
	if l.Token != "" {
		if calls, l.bridgeURL, err = listenForCLI(); err != nil {
			return nil, nil, fmt.Errorf("cannot offer tools to the Claude CLI: %w", err)
		}
	}
	var p *process
	var cmd *exec.Cmd
	scratch := filepath.Join(workFolder(c.Home), l.ID)
	if err = cmp.Or(os.RemoveAll(scratch), os.MkdirAll(scratch, 0o700)); err == nil {
		cmd, err = c.command(l, scratch)
	}
	if err == nil {
		p, err = start(cmd, scratch)
	}
	if err == nil {
		return p, calls, nil
	}
	if _ = os.RemoveAll(scratch); calls != nil {
		_ = calls.Close() // the first error is the one to tell
	}
	return nil, nil, model.Faultf(model.Unreachable, "cannot start the Claude CLI: %v. Check agentRuntime.command", err)
}

func (p *process) lines() <-chan line { return p.said }

func (p *process) close() { _ = os.RemoveAll(p.scratch) } // Forget removes what is left

func start(cmd *exec.Cmd, scratch string) (*process, error) {
	p := &process{cmd: cmd, said: make(chan line, 64), scratch: scratch, errorFile: filepath.Join(scratch, "stderr")}
	stdin, input, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	stderr, fileErr := os.OpenFile(p.errorFile, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	defer subprocess.CloseAll(stdin, stdout, stderr)
	err := errors.Join(inErr, outErr, fileErr)
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
		p.child, err = subprocess.Start(cmd)
	}
	if err != nil {
		subprocess.CloseAll(input, output)
		return nil, err
	}
	p.input, p.output = input, output
	go p.read()
	return p, nil
}

// read passes on what it understands. A field of an unexpected type costs only that field, and other text is skipped.
func (p *process) read() {
	defer close(p.said)
	scanner := bufio.NewScanner(p.output)
	scanner.Buffer(nil, maxLineBytes)
	for scanner.Scan() {
		if l := readLine(bytes.Clone(scanner.Bytes())); l.Type != "" {
			p.said <- l
		}
	}
}

func readLine(raw []byte) (l line) {
	_ = json.Unmarshal(raw, &l)
	l.raw = raw
	return l
}

// send does not wait, since a CLI that has stopped reading must not hold up Ctrl-C. One that has gone shows in lines.
func (p *process) send(in input) {
	encoded, _ := json.Marshal(in.message()) // it holds only strings and booleans
	go p.input.Write(append(encoded, '\n'))  //nolint:errcheck // see above
}

// stop ends the CLI, and passes on its last lines. One that has not finished is sent a signal,
// since closing its input would let the turn run on. It is not killed at once: it may be saving its login.
func (p *process) stop(finished bool, each func(line)) {
	grace := exitLimit
	if !finished {
		grace = subprocess.Grace
		if p.cmd.Process.Signal(syscall.SIGTERM) != nil {
			grace = 0
		}
	}
	subprocess.CloseAll(p.input)
	drained := make(chan struct{})
	go func() {
		p.child.Stop(grace)
		select { // something that it started may have left its group and kept the pipe
		case <-drained:
		case <-time.After(subprocess.Grace):
		}
		subprocess.CloseAll(p.output)
	}()
	for l := range p.said {
		each(l)
	}
	close(drained)
	<-p.child.Done()
}

// stderrTail returns the end of a stopped CLI's stderr, or else its exit status.
func (p *process) stderrTail() string {
	text, _ := os.ReadFile(p.errorFile) // it may have said nothing
	if from := len(text) - maxBriefBytes; from > 0 {
		text = bytes.TrimLeftFunc(text[from:], isInWord)
	}
	return cmp.Or(brief(string(text)), p.cmd.ProcessState.String())
}

// brief cuts between words, since half a secret would escape redaction.
func brief(text string) string {
	if len(text) > maxBriefBytes {
		text = strings.TrimRightFunc(text[:maxBriefBytes], isInWord)
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
}

// isInWord lets Chinese, which has no spaces, be cut anywhere.
func isInWord(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Han, r) }
