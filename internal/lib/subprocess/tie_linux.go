package subprocess

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// A new session has no terminal, so a program that asks for a password fails instead of hanging.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// tie has the kernel kill the whole group when Spoor dies; Pdeathsig reaches only its leader.
//
// Spoor holds both ends of an unused pipe, each set to send SIGKILL to the group on any event.
// Closing one end is an event on the other, and a dying process closes both. This needs no
// watchdog process. Where the kernel refuses, Pdeathsig is what remains.
func tie(group int) (untie func()) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return func() {}
	}
	for _, end := range ends {
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETOWN, -group)
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
	}
	return func() {
		_ = unix.Close(ends[0])
		_ = unix.Close(ends[1])
	}
}
