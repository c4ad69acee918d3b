package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// pipeHolds reports whether a pipe or a socket has bytes waiting.
func pipeHolds(pipe *os.File) bool {
	waiting, err := unix.IoctlGetUint32(int(pipe.Fd()), unix.TIOCINQ)
	return err == nil && waiting > 0
}
