package terminal

import (
	"context"
	"os"

	"golang.org/x/sys/windows"
)

// discardTyped drops the input so far.
func discardTyped(ctx context.Context, keyboard *os.File) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return windows.FlushConsoleInputBuffer(windows.Handle(keyboard.Fd()))
}

// readTyped returns the next line. The read ends with ctx, so that it cannot take a later line.
func readTyped(ctx context.Context, keyboard *os.File) (string, error) {
	console := windows.Handle(keyboard.Fd())
	defer context.AfterFunc(ctx, func() { _ = windows.CancelIoEx(console, nil) })()
	line := make([]byte, 4096)
	n, err := keyboard.Read(line)
	return string(line[:n]), err
}
