package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
)

// mtimeResolution is the coarsest step of modification times, which FAT has. Two saves within it can have the same time.
const mtimeResolution = 2 * time.Second

// Live is a config that follows its file, and the files that it includes.
type Live struct {
	at    Location
	added map[string]Server

	mu      sync.Mutex
	current *Config
	broken  error
	// seen is every file that the last load tried to read.
	seen []*snapshot
}

// snapshot is the result of reading a file.
type snapshot struct {
	path   string
	source []byte
	err    error
	info   fs.FileInfo
	// statSuffices is set when the file is old enough that any change would alter info.
	statSuffices bool
}

// Watch loads the config for the first time.
func Watch(at Location) (*Live, error) { return WatchWith(at, nil) }

// Defaults returns the config that holds with no file, for a command that can do without a broken one.
func Defaults(at Location) *Live {
	current, _ := Parse(at, nil, os.Getenv) // the defaults have no mistakes
	return &Live{at: at, current: current}
}

// Current returns the config as last saved, or the last good one while a file is broken or gone.
// The pointer changes only when some text does. While none does, it costs one stat for each file.
func (l *Live) Current() *Config {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh()
	return l.current
}

// Broken returns what is wrong with the file, if Current is older than it.
func (l *Live) Broken() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refresh()
	return l.broken
}

func (l *Live) refresh() {
	if l.seen == nil || slices.ContainsFunc(l.seen, (*snapshot).changed) {
		l.load()
	}
}

func (l *Live) load() {
	l.seen = nil
	next, err := load(l.at, func(path string) ([]byte, error) {
		s := takeSnapshot(path)
		l.seen = append(l.seen, s)
		return s.source, s.err
	})
	l.broken = err
	if err == nil {
		next.addServers(l.added)
		l.current = next
		// An editor may remove the file for a moment, and that must not drop its rules.
		l.at.Named = l.at.Named || next.Exists
	}
}

func takeSnapshot(path string) *snapshot {
	s := &snapshot{path: path}
	s.info, _ = os.Stat(path) // reading gives the same error
	s.source, s.err = readFile(path)
	s.statSuffices = s.err == nil && s.info != nil && time.Since(s.info.ModTime()) > mtimeResolution
	return s
}

func (s *snapshot) changed() bool {
	info, err := os.Stat(s.path)
	if errors.Is(err, fs.ErrNotExist) && errors.Is(s.err, fs.ErrNotExist) ||
		err == nil && s.statSuffices && os.SameFile(info, s.info) && info.ModTime().Equal(s.info.ModTime()) && info.Size() == s.info.Size() {
		return false
	}
	before := *s
	*s = *takeSnapshot(s.path)
	return !bytes.Equal(s.source, before.source) || fmt.Sprint(s.err) != fmt.Sprint(before.err)
}
