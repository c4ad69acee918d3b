package devbench

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"spoor/internal/lib/textfile"
)

// This file serves paths that a person types, under the rules that hold for the tools.

// maxCompletions is more than anyone would step through.
const maxCompletions = 200

// IsFolder tells a folder from a file. It fails with fs.ErrPermission for a path that is refused by its text alone,
// and otherwise with fs.ErrNotExist, so that nothing hidden is revealed.
func (b *Bench) IsFolder(ctx context.Context, asked string) (bool, error) {
	opened, err := b.open()
	if err != nil {
		return false, errMissing
	}
	defer opened.close()
	relative, err := opened.clean(asked)
	if err != nil {
		return false, fs.ErrPermission
	}
	found, err := opened.locateShowable(ctx, relative)
	if err != nil {
		return false, errMissing
	}
	defer found.release()
	return found.kind.IsDir(), nil
}

// ScanFile shows a file's blocks to visit until that returns false.
func (b *Bench) ScanFile(ctx context.Context, asked string, visit func(textfile.Block) bool) (textfile.Encoding, error) {
	opened, err := b.open()
	if err != nil {
		return textfile.Encoding{}, err
	}
	defer opened.close()
	found, err := opened.find(ctx, asked)
	if err != nil {
		return textfile.Encoding{}, err
	}
	defer found.release()
	file, err := opened.scan(ctx, found, nil, func(block textfile.Block, _ int64) bool { return visit(masked(block)) })
	if errors.Is(err, fs.ErrPermission) {
		err = fs.ErrPermission // without the absolute path
	}
	return file.encoding, err
}

// Complete returns the paths in one folder that begin with typed, as list_files would have them. A folder's ends in a slash.
func (b *Bench) Complete(ctx context.Context, typed string) []string {
	opened, err := b.open()
	if err != nil {
		return nil
	}
	defer opened.close()
	folder, begun := path.Split(typed)
	relative, err := opened.clean(folder)
	if err != nil {
		return nil
	}
	at, err := opened.locate(relative)
	if err != nil {
		return nil
	}
	defer at.release()
	var paths []string
	for child := range (&walker{bench: opened}).children(ctx, opened.withRules(at)) {
		name := path.Base(child.shown)
		if !strings.HasPrefix(name, begun) || !opened.mayShow(ctx, child) {
			continue
		}
		if child.kind.IsDir() {
			name += "/"
		}
		if paths = append(paths, folder+name); len(paths) == maxCompletions {
			break
		}
	}
	return paths
}
