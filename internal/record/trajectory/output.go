package trajectory

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrOccupied means that an export would have replaced something that Spoor did not write.
var ErrOccupied = errors.New("is in the way and is no export of Spoor's, so it is left as it is. Choose another --output")

// output is one file of an export.
type output struct {
	name  string
	write func(io.Writer) error
}

func content(text []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	}
}

// publish writes the files in order, and names them only once all are whole. Others in the folder are left alone.
// Files of those names are replaced only if they are ours.
func publish(dir string, ours bool, files ...output) (names []string, err error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s %w", dir, ErrOccupied)
	}
	for _, file := range files {
		path := filepath.Join(dir, file.name)
		if info, err := os.Lstat(path); err == nil && (!ours || !info.Mode().IsRegular()) {
			return nil, fmt.Errorf("%s %w", path, ErrOccupied)
		}
	}
	folders, drafts := missingFolders(dir), []string{}
	defer func() {
		if err != nil {
			for _, path := range append(drafts, folders...) {
				_ = os.Remove(path) // the first error is the one to tell
			}
			err = fmt.Errorf("cannot export to %s: %w", dir, err)
		}
	}()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for _, file := range files {
		draft, err := writeDraft(filepath.Join(dir, file.name), file.write)
		if err != nil {
			return nil, err
		}
		drafts, names = append(drafts, draft), append(names, file.name)
	}
	for i, draft := range drafts {
		if err := os.Rename(draft, filepath.Join(dir, names[i])); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// missingFolders returns the folders that MkdirAll would make, the deepest first.
func missingFolders(dir string) []string {
	var missing []string
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	return missing
}

// writeDraft writes a private, durable file beside path, and returns its name.
func writeDraft(path string, write func(io.Writer) error) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.part")
	if err != nil {
		return "", err
	}
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err = write(buffer); err == nil {
		err = buffer.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}
