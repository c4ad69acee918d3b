package trajectory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"spoor/internal/lib/wholefile"
)

// ErrOccupied means that an export would have replaced something that Spoor did not write.
var ErrOccupied = errors.New("is in the way and is no export of Spoor's, so it is left as it is. Choose another --output")

// output is one file of an export.
type output struct {
	name  string
	write func(io.Writer) error
}

// WriteFile exports one file into dir. It replaces a file of that name only if that has mark near its start.
func WriteFile(dir, name, mark string, write func(io.Writer) error) (names []string, err error) {
	head, _ := readHead(filepath.Join(dir, name), 200) // a file that cannot be read is not taken for ours
	return publish(dir, bytes.Contains(head, []byte(mark)), output{name, write})
}

// publish writes drafts of the files in order, and renames them only once all are complete. A failure leaves
// nothing behind. Existing files of those names are replaced only if ours says that Spoor wrote them.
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
				_ = os.Remove(path) // the first error is the one to report
			}
			err = fmt.Errorf("cannot export to %s: %w", dir, err)
		}
	}()
	for _, file := range files {
		draft, err := wholefile.Draft(filepath.Join(dir, file.name), 0o600, file.write)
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
