package config

import (
	"bytes"
	"os"
	"sync"
	"time"
)

// clockGrain is how coarse a file's time may be. Two saves within it can look alike from outside.
const clockGrain = 2 * time.Second

// Live is a config that follows its file.
type Live struct {
	at Location

	mu      sync.Mutex
	current *Config
	source  []byte
	seen    os.FileInfo
	settled bool
	broken  error
}

// Watch loads the config for the first time.
func Watch(at Location) (*Live, error) {
	source, err := at.Read()
	if err != nil {
		return nil, err
	}
	current, err := Parse(at, source, os.Getenv)
	if err != nil {
		return nil, err
	}
	return &Live{at: at, current: current, source: source}, nil
}

// Current returns the config as last saved, or the last good one while the file is broken or gone.
// The pointer changes only when the text does.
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
	info, err := os.Stat(l.at.Path)
	if err == nil && l.settled && os.SameFile(info, l.seen) && info.ModTime().Equal(l.seen.ModTime()) && info.Size() == l.seen.Size() {
		return
	}
	l.seen, l.settled = info, err == nil && time.Since(info.ModTime()) > clockGrain
	at := l.at
	at.Named = at.Named || l.current.Exists // an editor may remove the file for a moment, and that must not drop its rules
	source, err := at.Read()
	if err != nil {
		l.broken, l.source, l.settled = err, []byte{0}, false
		return
	}
	if bytes.Equal(source, l.source) {
		return
	}
	l.source = source
	next, err := Parse(at, source, os.Getenv)
	if l.broken = err; err == nil {
		l.current = next
	}
}

// Defaults returns the config that holds with no file, for a command that can do without a broken one.
func Defaults(at Location) *Live {
	current, _ := Parse(at, nil, os.Getenv) // the defaults have no mistakes
	return &Live{at: at, current: current}
}
