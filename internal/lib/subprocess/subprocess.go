// Package subprocess runs other programs so that neither they nor what they start outlive Spoor.
package subprocess

import (
	"os/exec"
	"runtime"
	"time"
)

// Grace is how long Stop lets a process end by itself.
const Grace = 2 * time.Second

// Process is a running program and everything that it starts.
type Process struct {
	group *group
	done  chan struct{}
	err   error
}

// Start runs cmd in a process group of its own, out of reach of the terminal's Ctrl-C.
// When the program ends, the rest of its group is killed. On Linux and Windows the group
// also dies when Spoor is killed.
//
// Start calls cmd.Wait, which closes the pipes of cmd.StdoutPipe under their reader:
// give cmd the ends of an os.Pipe instead.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends, so keep the thread.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		p.group, err = startGroup(cmd)
		started <- err
		if err != nil {
			return
		}
		p.err = cmd.Wait()
		p.group.release()
		close(p.done)
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for the program to end and returns what exec.Cmd.Wait did.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop waits for a program that was told to end, as by closing its input, and kills its
// group after grace. It returns as soon as the program has gone.
func (p *Process) Stop(grace time.Duration) {
	select {
	case <-p.done:
	case <-time.After(grace):
		p.group.kill()
		<-p.done
	}
}
