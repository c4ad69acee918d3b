package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/record/event"
	"spoor/internal/turn/attach"
)

// checkInputs refuses a - that would not do what it seems to, and points out a file that is about to become part of the question.
func (a *app) checkInputs(cmd *cobra.Command, args, attached []string) error {
	first := slices.Index(attached, "-")
	switch {
	case len(args) > 1 && (args[0] == "-" || args[len(args)-1] == "-"):
		return misuse(cmd, "a - beside a question is not read from stdin; to send stdin with the question, use --attach -")
	case first >= 0 && (slices.Equal(args, []string{"-"}) || slices.Contains(attached[first+1:], "-")):
		return misuse(cmd, "stdin can be read only once; give - either as the question or to one --attach")
	case slices.Contains(attached, ""):
		return misuse(cmd, "--attach is empty; give it a file, or - for stdin")
	case len(attached) == 0 || len(args) < 2:
		return nil
	}
	for _, word := range args { // as after --attach *.log
		if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
			a.warn(word + " is taken as a word of the question; each file needs an --attach of its own")
			break
		}
	}
	return nil
}

// attachments reads what --attach names. Unlike the tools it takes any file, since the user chose it.
func (a *app) attachments(ctx context.Context, paths []string) ([]event.Attachment, error) {
	var attachments []event.Attachment
	for _, path := range paths {
		file, err := interruptible(ctx, func() (attach.File, error) { return a.readAttachment(path) })
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(file.Text) == "" {
			return nil, attach.Refusal(file.Name, errors.New("it is empty. Check what wrote it; a command's errors need 2>&1"))
		}
		if file.Doubt != "" {
			a.warn(file.Doubt)
		}
		if !filepath.IsLocal(file.Name) { // the folders of this machine are of no use to a model or a gateway
			file.Name = filepath.Base(file.Name)
		}
		attachments = append(attachments, file.Attachment)
	}
	return attachments, nil
}

func (a *app) readAttachment(path string) (attach.File, error) {
	if path == "-" {
		if terminal.IsTerminal(a.in) {
			fmt.Fprintln(a.err, "Paste the text to attach, then press Ctrl-D on an empty line.")
		}
		return attach.Read("stdin", a.in)
	}
	file, err := os.Open(path)
	if err != nil {
		return attach.File{}, attach.Refusal(path, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return attach.File{}, attach.Refusal(path, attach.ErrFolder)
	}
	return attach.Read(path, file)
}

// interruptible lets Ctrl-C end a read that waits for a terminal or a pipe.
func interruptible[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}

// noteUnreadInput warns if stdin holds something, now or when the returned function is called: a slow command
// may not have written yet. It neither reads nor waits, since stdin may be meant for a later command.
func (a *app) noteUnreadInput() (again func()) {
	noted := false
	again = func() {
		if !noted && hasUnread(a.in) {
			noted = true
			a.warn("the input on stdin was not read; to send it with the question, add --attach -")
		}
	}
	again()
	return again
}

func hasUnread(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	switch info, err := file.Stat(); {
	case err != nil || info.Mode()&(os.ModeDevice|os.ModeDir) != 0:
		return false
	case info.Mode().IsRegular():
		offset, err := file.Seek(0, io.SeekCurrent)
		return err == nil && offset < info.Size()
	default: // macOS gives what a pipe holds as its size
		return info.Size() > 0 || pipeHolds(file)
	}
}
