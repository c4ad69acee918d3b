//go:build unix

package terminal

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// typingPause is longer than the gap between the keys of someone who is still typing.
const typingPause = 250 * time.Millisecond

// discardTyped drops all input until the keyboard has been still for a moment.
func discardTyped(ctx context.Context, keyboard *os.File) error {
	for buffer := make([]byte, 4096); ; {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if _, err := readable(keyboard, typingPause); err != nil {
			return err
		}
		if typed, err := drain(keyboard, buffer); err != nil || !typed {
			return err
		}
	}
}

// drain reads in raw mode, where half a line can be read too.
func drain(keyboard *os.File, buffer []byte) (typed bool, err error) {
	mode, err := term.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, term.Restore(int(keyboard.Fd()), mode)) }()
	for {
		if ready, err := readable(keyboard, 0); err != nil || !ready {
			return typed, err
		}
		if _, err := keyboard.Read(buffer); err != nil {
			return typed, err
		}
		typed = true
	}
}

// readTyped returns the next line. It reads only when one is there, so that no read outlives ctx and takes a later line.
func readTyped(ctx context.Context, keyboard *os.File) (string, error) {
	for ctx.Err() == nil {
		if ready, err := readable(keyboard, 50*time.Millisecond); err != nil {
			return "", err
		} else if ready {
			line := make([]byte, 4096)
			n, err := keyboard.Read(line)
			return string(line[:n]), err
		}
	}
	return "", ctx.Err()
}

// readable uses select, since poll does not work on every terminal of macOS.
func readable(keyboard *os.File, wait time.Duration) (bool, error) {
	for {
		var set unix.FdSet
		set.Set(int(keyboard.Fd()))
		limit := unix.NsecToTimeval(wait.Nanoseconds())
		if ready, err := unix.Select(int(keyboard.Fd())+1, &set, nil, nil, &limit); !errors.Is(err, unix.EINTR) {
			return ready > 0, err
		}
	}
}
