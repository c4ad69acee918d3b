//go:build unix

package pgtest

import (
	"os"
	"syscall"
)

// unprivileged runs a program as nobody, since PostgreSQL refuses to run as root.
func unprivileged() *syscall.SysProcAttr {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}
