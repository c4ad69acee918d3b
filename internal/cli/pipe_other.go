//go:build !linux

package cli

import "os"

// pipeHolds has nothing to add to a pipe's size on this system.
func pipeHolds(*os.File) bool { return false }
