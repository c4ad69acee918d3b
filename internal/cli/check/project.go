package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"spoor/internal/evidence"
	"spoor/internal/lib/fail"
)

// maxCitedBytes bounds the files that one document can have loaded.
const maxCitedBytes = 128 << 20

// Files is the only way to the project. A devbench.Bench is one, so its scope holds whatever a text cites.
type Files interface {
	Lines(ctx context.Context, path string) (shown string, lines []string, err error)
	Paths(ctx context.Context) (paths []string, whole bool)
	Relative(absolute string) (string, bool)
}

// Project checks documents against Files. It lists them once, so make a new one to see a new file.
type Project struct {
	Files Files

	// byEnding has each path under the end of its name that any spelling of it must share.
	byEnding   map[string][]string
	extensions map[string]bool
	whole      bool
}

func (p *Project) pathsEndingLike(ctx context.Context, name string) []string {
	if p.byEnding == nil {
		var paths []string
		paths, p.whole = p.Files.Paths(ctx)
		p.byEnding, p.extensions = map[string][]string{}, map[string]bool{}
		for _, found := range paths {
			p.byEnding[ending(found)] = append(p.byEnding[ending(found)], found)
			p.extensions[path.Ext(found)] = path.Ext(found) != ""
		}
	}
	return p.byEnding[ending(name)]
}

func ending(name string) string { return name[len(strings.TrimRightFunc(name, isPlain)):] }

func isPlain(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune("._-+", r)
}

func slashed(written string) string { return path.Clean(strings.ReplaceAll(written, `\`, "/")) }

func hasTail(whole, tail string) bool { return whole == tail || strings.HasSuffix(whole, "/"+tail) }

type file struct {
	path  string
	lines []string
}

// match is the file that a written path means, or why there is none.
type match struct {
	file *file
	why  string
	// foreign is set when no file of the project has its extension either.
	foreign bool
}

// cited is the files that one document names.
type cited struct {
	*Project
	name, text string
	// folder is the document's, from the root. It is empty for one that is not inside.
	folder  string
	byName  map[string]match
	byPath  map[string]match
	endings map[string]bool
	size    int
}

func (p *Project) citedBy(d *Document, text string) *cited {
	c := &cited{Project: p, name: d.Name, text: text, byName: map[string]match{}, byPath: map[string]match{}, endings: map[string]bool{}}
	if d.path != "" {
		c.folder, _ = p.Files.Relative(filepath.Dir(d.path))
	}
	return c
}

func (c *cited) add(ctx context.Context, mentions []evidence.Mention) error {
	for _, m := range mentions {
		if _, known := c.byName[m.Written]; known {
			continue
		}
		name := slashed(m.Written)
		c.byName[m.Written] = c.resolve(ctx, name)
		if c.byName[m.Written].file == nil && strings.Contains(m.Written, `\_`) { // Markdown's escape, not a separator
			c.byName[m.Written] = c.resolve(ctx, slashed(strings.ReplaceAll(m.Written, `\_`, "_")))
		}
		c.addOddNames(ctx, name)
		if c.size > maxCitedBytes {
			return fail.Errorf(fail.Usage, "the files that %s cites add up to over %d MiB; split it", c.name, maxCitedBytes>>20)
		}
	}
	return ctx.Err()
}

// resolve tries a path from the root, then from the document, and then as the trailing part of one file's path.
func (c *cited) resolve(ctx context.Context, name string) match {
	for _, whole := range []string{name, strings.TrimPrefix(name, "/"), path.Join(c.folder, name)} {
		if found := c.load(ctx, whole); found != (match{}) {
			return found
		}
	}
	var fits []string
	for _, whole := range c.pathsEndingLike(ctx, name) {
		if len(fits) < 2 && hasTail(whole, name) && c.load(ctx, whole) != (match{}) {
			fits = append(fits, whole)
		}
	}
	switch {
	case len(fits) > 1:
		return match{why: fmt.Sprintf("several files fit, such as %s and %s", fits[0], fits[1])}
	case !c.whole:
		return match{why: "there is no such path from the root, and the project is too large to search for it"}
	case len(fits) == 0:
		return match{why: "there is no such file", foreign: !c.extensions[path.Ext(name)]}
	}
	return c.load(ctx, fits[0])
}

// addOddNames loads the files of which name may be only the end, as notes.py is of "my notes.py".
func (c *cited) addOddNames(ctx context.Context, name string) {
	if c.endings[ending(name)] {
		return
	}
	c.endings[ending(name)] = true
	for _, whole := range c.pathsEndingLike(ctx, name) {
		isOdd := strings.ContainsFunc(whole, func(r rune) bool { return r != '/' && !isPlain(r) })
		if _, known := c.byName[whole]; known || !isOdd || c.size > maxCitedBytes || !strings.Contains(c.text, path.Base(whole)) {
			continue
		}
		if found := c.load(ctx, whole); found.file != nil {
			c.byName[whole], c.byName[width.Fold.String(whole)] = found, found
		}
	}
}

// load returns the zero match if there is no such file.
func (c *cited) load(ctx context.Context, name string) match {
	if found, known := c.byPath[name]; known {
		return found
	}
	shown, lines, err := c.Files.Lines(ctx, name)
	found, known := c.byPath[shown]
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		found = match{why: err.Error()}
	case !known:
		found = match{file: &file{shown, lines}}
		c.byPath[shown] = found
		for _, line := range lines {
			c.size += len(line) + 1
		}
	}
	c.byPath[name] = found
	return found
}

// observation shows each file under its path. Where the checker could not get from a spelling to its file,
// as with ../a.py or two files of one name, it shows that file under each spelling.
func (c *cited) observation() evidence.Observation {
	only, spelled := map[string]*file{}, map[string]bool{}
	for written, found := range c.byName {
		if found.file != nil {
			name := slashed(written)
			base := path.Base(name)
			spelled[base] = spelled[base] || !hasTail(found.file.path, name) || only[base] != nil && only[base] != found.file
			only[base] = found.file
		}
	}
	shown, count := map[string]*file{}, 0
	for _, written := range slices.Sorted(maps.Keys(c.byName)) {
		name, f := slashed(written), c.byName[written].file
		if f != nil && !spelled[path.Base(name)] {
			name = f.path
		}
		if f != nil && shown[name] == nil {
			shown[name] = f
			count += len(f.lines)
		}
	}
	lines := make([]evidence.Line, 0, count)
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		for i, text := range shown[name].lines {
			lines = append(lines, evidence.Line{Path: name, Number: i + 1, Text: text})
		}
	}
	return evidence.Observation{Lines: lines, AboutFiles: true}
}

func (c *cited) countLines(mentions []evidence.Mention) (count int) {
	for _, m := range mentions {
		if f := c.byName[m.Written].file; f != nil {
			count += max(min(m.End, len(f.lines))-m.Start+1, 0)
		}
	}
	return count
}
