// Package backup copies a home that may be in use.
package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"spoor/internal/lib/fail"
	"spoor/internal/lib/wholefile"
)

// Make copies home to target, which must be new or empty. If it fails, it leaves nothing there.
// The files named in passing are left out, and copyRecord is called last, so that a copy that was killed has no record.
func Make(ctx context.Context, home, target string, passing []string, copyRecord func() error, warn func(string)) error {
	home, err := filepath.EvalSymlinks(home)
	if err != nil {
		return fail.Errorf(fail.Usage, "there is no home to copy: %v. Check SPOOR_HOME", err)
	}
	undo, err := prepare(home, target)
	if err != nil {
		return err
	}
	if err = copyFiles(ctx, home, target, passing, warn); err == nil {
		err = copyRecord()
	}
	if err != nil {
		undo()
		return fmt.Errorf("no backup was made: %w", err)
	}
	return nil
}

// prepare makes the folder private, and returns the function that empties it again.
func prepare(home, target string) (undo func(), err error) {
	present, err := os.ReadDir(target)
	isNew := errors.Is(err, fs.ErrNotExist)
	if !isNew && (err != nil || slices.ContainsFunc(present, func(e fs.DirEntry) bool { return e.Name() != "lost+found" })) {
		return nil, fail.Errorf(fail.Usage, "%s exists and is no empty folder, and a backup replaces nothing; name a new folder", target)
	}
	undo = func() {
		made, _ := os.ReadDir(target)
		for _, entry := range made {
			if entry.Name() != "lost+found" {
				_ = os.RemoveAll(filepath.Join(target, entry.Name())) // the first error is the one to report
			}
		}
		if isNew {
			_ = os.Remove(target)
		}
	}
	if err := cmp.Or(os.MkdirAll(target, 0o700), os.Chmod(target, 0o700)); err != nil {
		return nil, fmt.Errorf("cannot make a private folder: %w. Choose another", err)
	}
	if resolved, _ := filepath.EvalSymlinks(target); isWithin(home, resolved) {
		undo()
		return nil, fail.Errorf(fail.Usage, "%s is inside the home; name a folder outside %s", target, home)
	}
	return undo, nil
}

func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func copyFiles(ctx context.Context, home, target string, passing []string, warn func(string)) error {
	return filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(home, path) // it is inside
		switch {
		case err != nil:
		case slices.Contains(passing, name) && entry.IsDir():
			return fs.SkipDir
		case slices.Contains(passing, name), strings.HasPrefix(entry.Name(), ".spoor-"): // a draft
		case entry.IsDir():
			err = os.MkdirAll(filepath.Join(target, name), 0o700)
		default:
			err = copyEntry(home, name, target, warn)
		}
		if errors.Is(err, fs.ErrNotExist) { // it went meanwhile
			err = nil
		}
		return cmp.Or(err, context.Cause(ctx))
	})
}

// copyEntry copies a file, also through a link. A link to a folder stays one, since that may hold anything.
func copyEntry(home, name, target string, warn func(string)) error {
	from, to := filepath.Join(home, name), filepath.Join(target, name)
	info, err := os.Stat(from)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		folder, err := filepath.EvalSymlinks(from)
		if isWithin(home, folder) {
			folder, err = filepath.Rel(filepath.Dir(from), folder)
		} else {
			warn(fmt.Sprintf("%s is a link to %s, whose files were not copied", name, folder))
		}
		return cmp.Or(err, os.Symlink(folder, to))
	case !info.Mode().IsRegular():
		return nil
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return wholefile.Write(to, info.Mode()&0o700|0o600, func(w io.Writer) error {
		_, err := io.Copy(w, file)
		return err
	})
}
