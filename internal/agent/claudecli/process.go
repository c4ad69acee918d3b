package claudecli

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"

	"spoor/internal/lib/subprocess"
)

const (
	maxLineBytes = 64 << 20
	// maxBriefBytes is how much of the CLI's own words goes into an error.
	maxBriefBytes = 400
	// exitLimit lets a CLI that has finished write its transcript, even on a busy machine.
	exitLimit = 10 * time.Second
)

// process is a running CLI.
type process struct {
	// lines is closed when its output ends.
	lines chan line

	cmd           *exec.Cmd
	child         *subprocess.Process
	input, output *os.File
	errorFile     string
}

func start(cmd *exec.Cmd, scratch string) (*process, error) {
	p := &process{cmd: cmd, lines: make(chan line, 64), errorFile: filepath.Join(scratch, "stderr")}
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
	defer close(p.lines)
	scanner := bufio.NewScanner(p.output)
	scanner.Buffer(nil, maxLineBytes)
	for scanner.Scan() {
		var l line
		_ = json.Unmarshal(scanner.Bytes(), &l)
		if l.Type != "" {
			p.lines <- l
		}
	}
}

// send does not wait, since a CLI that has stopped reading must not hold up Ctrl-C. One that has gone shows in lines.
func (p *process) send(message object) {
	encoded, _ := json.Marshal(message)     // it holds only strings and booleans
	go p.input.Write(append(encoded, '\n')) //nolint:errcheck // see above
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
	for l := range p.lines {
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
