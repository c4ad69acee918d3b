package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"spoor/internal/lib/json5"
	"spoor/internal/lib/wholefile"
)

// Edit is a change to one of a config's files. It keeps comments, encoding, line endings and variables.
type Edit struct {
	// change returns a file and its new text, in UTF-8.
	change func(*Config) (file, []byte, error)
	// check looks at the config that results.
	check func(*Config) error
}

// insert adds a key that the valid text lacks, and the objects that lead to it.
func insert(source []byte, keys []string, value *json5.Value) []byte {
	object, _ := json5.Parse(source)
	for len(keys) > 1 && object.Get(keys[0]) != nil {
		object, keys = object.Get(keys[0]), keys[1:]
	}
	for _, key := range slices.Backward(keys[1:]) {
		value = wrap(key, value)
	}
	return json5.Insert(source, object, keys[0], value)
}

// Preview returns the config as it would be after an edit.
func (at Location) Preview(edit Edit) (*Config, error) {
	c, _, _, err := at.edited(edit)
	return c, err
}

// Apply saves an edit, unless the config would be broken by it, and returns the file that changed.
func (at Location) Apply(edit Edit) (string, error) {
	unlock, err := at.lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	_, path, content, err := at.edited(edit)
	if err != nil {
		return "", err
	}
	return path, save(path, content)
}

func (at Location) edited(edit Edit) (c *Config, path string, content []byte, err error) {
	at.Named = false // an edit may make the file
	if c, err = Load(at); err != nil {
		return nil, "", nil, err
	}
	f, text, err := edit.change(c)
	if err != nil {
		return nil, "", nil, err
	}
	if content = f.encode(text); len(content) > maxFileBytes {
		return nil, "", nil, Errorf("%s would be over the limit of 2 MiB, so it was not changed", f.path)
	}
	c, err = load(at, func(path string) ([]byte, error) {
		if path == f.path {
			return content, nil
		}
		return readFile(path)
	})
	if err == nil && edit.check != nil {
		err = edit.check(c)
	}
	if err != nil {
		return nil, "", nil, Errorf("the config was not changed, since it would have this mistake:\n%v", err)
	}
	return c, f.path, content, nil
}

const lockTimeout = 30 * time.Second

// Create writes a whole config, if it is valid. One that exists is replaced only with force, and then its backup is returned.
func (at Location) Create(content []byte, force bool) (backup string, err error) {
	if _, err := Parse(at, content, os.Getenv); err != nil { // an imported one may be valid only in its original folder
		return "", Errorf("nothing was written, since the config would have this mistake:\n%v", err)
	}
	unlock, err := at.lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	switch old, err := os.ReadFile(at.Path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", Errorf("cannot read the config: %v. Check --config, SPOOR_CONFIG and SPOOR_HOME", err)
	case !force:
		return "", Errorf("%s exists; --force replaces it and keeps a backup", at.Path)
	default:
		backup = at.freeBackupPath()
		if err := save(backup, old); err != nil {
			return "", err
		}
	}
	return backup, save(at.Path, content)
}

// freeBackupPath is in the home folder, wherever the config is, since no project question can read there.
func (at Location) freeBackupPath() string {
	first := filepath.Join(at.Home, filepath.Base(at.Path)+".bak")
	for path, n := first, 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path
		}
		path = fmt.Sprint(first, ".", n)
	}
}

// lock keeps two edits at once from losing one of them.
func (at Location) lock() (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(at.Home, "locks", "config"), flock.SetPermissions(0o600))
	if err = os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, 15*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock the config: %w. Check that SPOOR_HOME can be written, and that no other edit is stuck", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// save replaces a file all at once. Its mode stays, and so does a link that leads to it.
func save(path string, content []byte) error {
	target, mode := followLinks(path), fs.FileMode(0o600)
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
		if mode&0o200 == 0 || !info.Mode().IsRegular() {
			return fmt.Errorf("%s is read-only or no ordinary file, so it was not changed", path)
		}
	}
	if err := wholefile.WriteBytes(target, mode, content); err != nil {
		return fmt.Errorf("cannot write %s, so it was not changed: %w", path, err)
	}
	return nil
}
