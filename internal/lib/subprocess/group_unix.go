//go:build unix

package subprocess

import (
	"os/exec"
	"sync"
	"syscall"
)

// startGroup makes cmd lead a process group. kill works once, since the group's number may later belong to someone else.
func startGroup(cmd *exec.Cmd) (kill, untie func(), err error) {
	cmd.SysProcAttr = attributes()
	if err := cmd.Start(); err != nil {
		return nil, nil, err
	}
	id := cmd.Process.Pid
	return sync.OnceFunc(func() { _ = syscall.Kill(-id, syscall.SIGKILL) }), tie(id), nil
}

// Detach prepares a command that is meant to outlive Spoor and its terminal.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
