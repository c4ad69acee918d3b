// Package memory keeps notes as Markdown files that the user can edit: MEMORY.md, and all under memory/.
// The files, or a store that machines share, are the only state. Nothing in them is ever evidence.
package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"spoor/internal/workspace"
)

const (
	folder        = "memory"
	maxFileBytes  = 8 << 20
	maxTotalBytes = 64 << 20
	maxNoteBytes  = 8 << 10
)

// Memory is the notes of one workspace.
type Memory struct {
	Workspace string
	// Cache is a folder for the search index, which may be deleted at any time.
	Cache string
	// Shared, if set, takes new notes in the place of the files.
	Shared *Shared
}

// Exists reports whether there is anything to search.
func (m Memory) Exists() bool {
	if m.Shared != nil && m.Shared.exist() {
		return true
	}
	if _, err := os.Lstat(filepath.Join(m.Workspace, workspace.MemoryFile)); err == nil {
		return true
	}
	root, err := workspace.Open(m.Workspace, folder)
	if err != nil {
		return false
	}
	defer root.Close()
	list, err := root.Open(".")
	if err != nil {
		return false
	}
	defer list.Close()
	names, _ := list.Readdirnames(1) // an error leaves none
	return len(names) > 0
}

func isNotes(name string) bool {
	return strings.EqualFold(path.Ext(name), ".md") && !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.HasPrefix(part, ".") })
}

// readFile returns one file, named as a search names it. A missing file and a forbidden one get the same error.
func (m Memory) readFile(name string) (string, error) {
	missing := errors.New("there is no such memory file; path is MEMORY.md, or one that memory_search gave")
	name, inner := path.Clean(strings.ReplaceAll(name, `\`, "/")), "."
	if name != workspace.MemoryFile {
		name, inner = strings.TrimPrefix(name, folder+"/"), folder
	}
	root, err := workspace.Open(m.Workspace, inner)
	if err != nil {
		return "", missing
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || info.IsDir() || !isNotes(name) {
		return "", missing
	}
	return workspace.ReadText(root, name, maxFileBytes)
}

// Files returns the text of each of this machine's files by name, and names those that it had to skip.
func (m Memory) Files(ctx context.Context) (texts map[string]string, skipped []string) {
	texts, total := map[string]string{}, 0
	note := func(name, text string, err error) {
		total += len(text)
		if err == nil {
			texts[name] = text
		} else if !errors.Is(err, fs.ErrNotExist) {
			skipped = append(skipped, fmt.Sprintf("%s: %v", name, workspace.WithoutPath(err)))
		}
	}
	if root, err := os.OpenRoot(m.Workspace); err == nil {
		text, err := workspace.ReadText(root, workspace.MemoryFile, maxFileBytes)
		note(workspace.MemoryFile, text, err)
		_ = root.Close()
	}
	root, err := workspace.Open(m.Workspace, folder)
	if err != nil {
		note(folder, "", err)
		return texts, skipped
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error { // each error goes to note
		switch {
		case total > maxTotalBytes:
			note(path.Join(folder, name), "", errors.New("it and the files after it are past the limit of 64 MiB in all"))
			return fs.SkipAll
		case err != nil:
			note(path.Join(folder, name), "", err)
		case !entry.IsDir() && isNotes(name):
			text, err := workspace.ReadText(root, name, maxFileBytes)
			note(path.Join(folder, name), text, err)
		case entry.Type()&fs.ModeSymlink != 0:
			if _, err := root.Stat(name); err != nil {
				note(path.Join(folder, name), "", err)
			}
		}
		return ctx.Err()
	})
	return texts, skipped
}

// Warnings names the files that a search has to skip.
func (m Memory) Warnings(ctx context.Context) []string {
	_, skipped := m.readAll(ctx)
	return skipped
}

// Write adds a note to the day's file and returns that file's name. The caller chooses no path.
func (m Memory) Write(ctx context.Context, text string, day time.Time) (string, error) {
	if text = strings.TrimSpace(text); text == "" || len(text) > maxNoteBytes || strings.ContainsRune(text, 0) {
		return "", errors.New("text must be a note of at most 8 KiB")
	}
	name := day.Format(time.DateOnly) + ".md"
	add := m.add
	if m.Shared != nil {
		add = func(name, note string) error { return m.Shared.add(ctx, folder+"/"+name, note) }
	}
	if err := add(name, "- "+strings.ReplaceAll(text, "\n", "\n  ")+"\n"); err != nil {
		return "", fmt.Errorf("the note was not saved: %w", workspace.WithoutPath(err))
	}
	return folder + "/" + name, nil
}

func (m Memory) add(name, note string) error {
	if err := os.MkdirAll(filepath.Join(m.Workspace, folder), 0o700); err != nil {
		return err
	}
	if info, err := os.Lstat(filepath.Join(m.Workspace, folder)); err != nil || !info.IsDir() {
		return errors.New("the memory folder is a link")
	}
	root, err := workspace.Open(m.Workspace, folder)
	if err != nil {
		return err
	}
	defer root.Close()
	old, err := workspace.ReadText(root, name, maxFileBytes-4*maxNoteBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s/%s cannot be added to: %w", folder, name, err)
	}
	if old != "" && !strings.HasSuffix(old, "\n") {
		note = "\n" + note
	}
	file, err := root.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if isUTF16(file) {
		_ = file.Close() // nothing was written
		return fmt.Errorf("%s/%s cannot be added to: it is saved as UTF-16; save it as UTF-8", folder, name)
	}
	return errors.Join(appendWhole(file, note), file.Close())
}

// appendWhole uses one write, so that notes from several processes stay apart, and takes back a part that it left.
func appendWhole(file *os.File, note string) error {
	written, err := file.WriteString(note)
	if err = cmp.Or(err, file.Sync()); err != nil && written > 0 {
		end, _ := file.Seek(0, io.SeekCurrent)
		if info, statErr := file.Stat(); statErr == nil && info.Size() == end { // otherwise another's note follows
			err = errors.Join(err, file.Truncate(end-int64(written)))
		}
	}
	return err
}

// isUTF16 goes by the byte-order mark, as ReadText does. UTF-8 added to such a file would be read as other characters.
func isUTF16(file *os.File) bool {
	mark := make([]byte, 2)
	_, _ = file.ReadAt(mark, 0) // a shorter file has no mark
	return string(mark) == "\xFF\xFE" || string(mark) == "\xFE\xFF"
}
