// Package wholefile replaces a file in one step, so that a crash leaves the old one or the new one.
package wholefile

import (
	"bufio"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write gives path to what fill writes, once all of it is on disk. Missing folders are made private.
func Write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	draft, err := Draft(path, mode, fill)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	return os.Rename(draft, path)
}

// WriteBytes is Write for content that is at hand.
func WriteBytes(path string, mode fs.FileMode, content []byte) error {
	return Write(path, mode, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Draft is the first half of Write. It returns a finished file beside path, which the caller renames or removes.
func Draft(path string, mode fs.FileMode, fill func(io.Writer) error) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".spoor-*")
	if err != nil {
		return "", err
	}
	buffer := bufio.NewWriterSize(file, 64<<10)
	err = fill(buffer)
	if err == nil && mode != 0o600 { // it is private already, and some file systems refuse any change of mode
		err = file.Chmod(mode)
	}
	if err := cmp.Or(err, buffer.Flush(), file.Sync(), file.Close()); err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
		return "", err
	}
	return file.Name(), nil
}
