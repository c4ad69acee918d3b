// Package wholefile replaces a file in one step, so that a crash leaves the old one or the new one.
package wholefile

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives path to what fill writes, once all of it is on disk. Missing folders are made private.
func Write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".spoor-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	// The draft is private already, and some file systems refuse any change of mode.
	if err = fill(draft); err == nil && mode != 0o600 {
		err = draft.Chmod(mode)
	}
	if err := cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// WriteBytes is Write for content that is at hand.
func WriteBytes(path string, mode fs.FileMode, content []byte) error {
	return Write(path, mode, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
