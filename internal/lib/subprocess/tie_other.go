//go:build unix && !linux

package subprocess

import "syscall"

func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// tie has no counterpart here: when Spoor is killed, its children only see their input end.
func tie(int) (untie func()) { return func() {} }
