// Package devbench is the built-in MCP server: it reads, lists and searches the files under one root.
//
// A [Bench] holds the root, and [Bench.Server] serves its tools: read_file, list_files and search_code. Every path
// from a model becomes an entry, which is a file or folder that is inside the root and not hidden as a secret.
// A walker yields the entries below a folder, less what git ignores. Bench.scan is the only reader of a
// file's text, and codesearch ranks that text for a search.
//
// A result says which of its bytes are which lines of which file, and gives each file's version, a hash of its
// content. Answers are checked against those lines. See package excerpt.
package devbench

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"spoor/internal/lib/textfile"
)

// Options configure a Bench.
type Options struct {
	Root string
	// Encoding is the encoding setting, for files that are not Unicode. It may be empty.
	Encoding string
	// Hide lists absolute paths that no tool may show, whether or not they exist yet.
	Hide []string
	// History adds the history tool.
	History bool
	// Version is Spoor's, for the MCP handshake.
	Version string
}

// Bench serves one root. Between calls it keeps only an index of words, which each search brings up to date.
// It is safe for concurrent use.
type Bench struct {
	options     Options
	walkTimeout time.Duration
	settleTime  time.Duration
	scanners    sync.Pool
	index       index
}

// openBench is a Bench for one call, on the folder that is at its root then. A deploy may have replaced it.
type openBench struct {
	*Bench
	root          *os.Root
	realRoot      string
	rootSpellings []string
	hiddenPaths   []string // relative to the root, as canonicalKey gives them
}

// New checks the options.
func New(o Options) (*Bench, error) {
	setting, err := textfile.ParseSetting(o.Encoding)
	if err != nil {
		return nil, err
	}
	b := &Bench{options: o, walkTimeout: 10 * time.Second, settleTime: settleTime}
	b.scanners.New = func() any { return textfile.NewScanner(setting) }
	opened, err := b.open()
	if err != nil {
		return nil, err
	}
	b.options.Root = opened.rootSpellings[1]
	opened.close()
	return b, nil
}

func (b *Bench) open() (*openBench, error) {
	given, resolved, err := findRoot(b.options.Root)
	if err != nil {
		return nil, err
	}
	opened := &openBench{Bench: b, realRoot: resolved, rootSpellings: []string{resolved, given}}
	if err := opened.hide(b.options.Hide); err != nil {
		return nil, err
	}
	if opened.root, err = os.OpenRoot(resolved); err != nil {
		return nil, fmt.Errorf("cannot open the root: %w", err)
	}
	return opened, nil
}

func (b *openBench) close() { _ = b.root.Close() } // it only ever read

func findRoot(root string) (given, resolved string, err error) {
	var info fs.FileInfo
	if given, err = filepath.Abs(root); err == nil {
		info, err = os.Stat(given)
	}
	if err == nil {
		resolved, err = filepath.EvalSymlinks(given)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", "", fmt.Errorf("the root %s does not exist: give the folder of a project", root)
	case err != nil:
		return "", "", fmt.Errorf("cannot open the root: %w", err)
	case !info.IsDir():
		return "", "", fmt.Errorf("the root %s is a file: give the folder that holds it", root)
	}
	return given, resolved, nil
}
