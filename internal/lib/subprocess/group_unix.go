//go:build unix

package subprocess

import (
	"os/exec"
	"sync"
	"syscall"
)

type group struct {
	// kill works once, since the group's number may later belong to someone else.
	kill  func()
	untie func()
}

func startGroup(cmd *exec.Cmd) (*group, error) {
	cmd.SysProcAttr = attributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	id := cmd.Process.Pid
	kill := sync.OnceFunc(func() { _ = syscall.Kill(-id, syscall.SIGKILL) })
	return &group{kill: kill, untie: tie(id)}, nil
}

func (g *group) release() {
	g.kill()
	g.untie()
}
