package upstream

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/lib/subprocess"
)

// exitTimeout bounds the wait for a dying process's exit status and the end of its stderr.
const exitTimeout = 500 * time.Millisecond

// stdio links to a subprocess, one message a line.
type stdio struct {
	conn          *connection
	process       *subprocess.Process
	stdin, stdout *os.File
	stderr        *os.File
	lines         *bufio.Reader
	writing       chan struct{}
	log           tail
	logEnded      chan struct{}
	goroutines    sync.WaitGroup
}

func (l *stdio) Connect(context.Context) (mcp.Connection, error) {
	if err := l.start(l.conn.spec); err != nil {
		return nil, err
	}
	l.lines = bufio.NewReaderSize(l.stdout, 64<<10)
	l.writing, l.logEnded = make(chan struct{}, 1), make(chan struct{})
	l.goroutines.Go(func() {
		defer close(l.logEnded)
		_, _ = io.Copy(&l.log, l.stderr)
	})
	l.goroutines.Go(func() {
		// A process that left the group may hold stdout open after the server has died.
		<-l.process.Done()
		_ = l.stdout.SetReadDeadline(time.Now().Add(exitTimeout))
	})
	return &tap{Connection: l, conn: l.conn}, nil
}

func (l *stdio) start(spec *Spec) error {
	if spec.Cwd != "" {
		if info, err := os.Stat(spec.Cwd); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not a folder; correct the server's cwd", spec.Cwd)
		}
	}
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	l.stdin, l.stdout, l.stderr = inW, outR, errR
	defer subprocess.CloseAll(inR, outW, errW)
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return err
	}
	cmd := exec.Command(program(spec), spec.Args...)
	cwd := cmp.Or(spec.Cwd, startFolder)
	if l.conn.folders = foldersOf(cwd, spec.Args); l.conn.folders[cwd] != nil || spec.Cwd != "" {
		cmd.Dir = cwd
	}
	cmd.Env = subprocess.Env(spec.Env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW
	var err error
	if l.process, err = subprocess.Start(cmd); err != nil {
		return fmt.Errorf("%w; install the program, or correct the server's command", err)
	}
	return nil
}

// program looks for a bare command on the server's own PATH, if it has one, as a shell would.
func program(spec *Spec) string {
	if filepath.Base(spec.Command) == spec.Command {
		for _, dir := range filepath.SplitList(spec.Env["PATH"]) {
			if path, err := exec.LookPath(filepath.Join(dir, spec.Command)); err == nil && filepath.IsAbs(path) {
				return path
			}
		}
	}
	return spec.Command
}

func (*stdio) SessionID() string { return "" }

// Close is called by the SDK, and must unblock Read. The process ends later, in close.
func (l *stdio) Close() error {
	l.conn.end(errClosed)
	subprocess.CloseAll(l.stdin, l.stdout)
	return nil
}

// Read returns the next message. Other lines go to the log.
func (l *stdio) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := readLine(l.lines)
		if msg := line.decode(); msg != nil {
			return msg, nil
		}
		if !line.oversized {
			_, _ = l.log.Write(line.text)
		}
		if err != nil {
			return nil, io.EOF
		}
	}
}

// Write returns when ctx ends, even if the process has stopped reading.
// The line is still finished, or the next one would be garbled.
func (l *stdio) Write(ctx context.Context, msg jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	select {
	case l.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	x, _ := exchangeOf(ctx)
	x.sent.Store(true)
	written := make(chan error, 1)
	go func() {
		defer func() { <-l.writing }()
		n, err := l.stdin.Write(append(line, '\n'))
		if err != nil {
			x.sent.Store(n > 0)
			l.conn.end(err)
		}
		written <- err
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *stdio) explain(err error) string {
	if l.process == nil {
		return err.Error()
	}
	reason := err.Error()
	if cause := context.Cause(l.conn.life); errors.Is(cause, io.EOF) || errors.Is(cause, syscall.EPIPE) {
		if exit := l.exit(); rpcError(err) == nil {
			reason = exit
		}
	}
	if log := l.log.String(); log != "" {
		return reason + ". Its last output:\n" + log
	}
	return reason
}

// exit says how a process that broke off the connection ended.
func (l *stdio) exit() string {
	ctx, cancel := context.WithTimeout(context.Background(), exitTimeout)
	defer cancel()
	select {
	case <-l.logEnded:
	case <-ctx.Done():
	}
	select {
	case <-l.process.Done():
	case <-ctx.Done():
		return "it closed its input or output"
	}
	if err := l.process.Wait(); err != nil {
		return "it ended with " + err.Error()
	}
	return "it ended with exit status 0"
}

func (l *stdio) close(endSession func()) {
	_ = l.stdin.Close()
	if l.process != nil {
		l.process.Stop(subprocess.Grace)
		if !errors.Is(context.Cause(l.conn.life), errClosed) {
			l.exit() // waits for the rest of its stderr
		}
	}
	subprocess.CloseAll(l.stdout, l.stderr)
	l.goroutines.Wait()
	endSession()
}
