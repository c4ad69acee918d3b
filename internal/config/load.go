package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"spoor/internal/lib/json5"
)

const (
	maxMistakesShown = 10
	maxDropped       = 500
)

// Location says where Spoor's files are.
type Location struct {
	Home, Path string
	// Named is set when the user gave the path, so that a missing file is a mistake.
	Named bool
}

// Locate finds the home folder and the config file. The flag is the value of --config.
func Locate(flag string) (Location, error) {
	home, err := filepath.Abs(ExpandHome(cmp.Or(os.Getenv("SPOOR_HOME"), "~/.spoor")))
	if _, noUser := os.UserHomeDir(); err != nil || noUser != nil && os.Getenv("SPOOR_HOME") == "" {
		return Location{}, Errorf("cannot find a folder for Spoor's files (%v); set SPOOR_HOME", cmp.Or(err, noUser))
	}
	named := cmp.Or(flag, os.Getenv("SPOOR_CONFIG"))
	path, err := filepath.Abs(ExpandHome(cmp.Or(named, filepath.Join(home, "spoor.json"))))
	return Location{Home: home, Path: path, Named: named != ""}, err
}

// ExpandHome replaces a leading ~ with the user's home folder.
func ExpandHome(path string) string {
	rest, found := strings.CutPrefix(path, "~")
	home, err := os.UserHomeDir()
	if !found || err != nil || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path
	}
	return home + rest
}

// Resolve makes a path from the config absolute. A relative one starts at the config's folder, never at the project's.
func (c *Config) Resolve(path string) string { return resolve(filepath.Dir(c.Path), path) }

func resolve(folder, path string) string {
	if path = ExpandHome(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}

// readFunc gives the bytes of a config file.
type readFunc func(path string) ([]byte, error)

// Load reads and checks the config. Its error is an *Error.
func Load(at Location) (*Config, error) { return load(at, readFile) }

func load(at Location, read readFunc) (*Config, error) {
	source, err := read(at.Path)
	if err != nil && (at.Named || !errors.Is(err, fs.ErrNotExist)) {
		return nil, Errorf("cannot read the config: %v. Check --config, SPOOR_CONFIG and SPOOR_HOME", err)
	}
	if _, linkErr := os.Readlink(at.Path); err != nil && linkErr == nil { // falling back to the defaults would drop its tool rules
		return nil, Errorf("%s is a link to a file that does not exist; mend or delete it", at.Path)
	}
	return parse(at, source, os.Getenv, read)
}

// Parse checks the text of a config, and reads the files that it includes. A nil source gives the defaults.
func Parse(at Location, source []byte, getenv func(string) string) (*Config, error) {
	return parse(at, source, getenv, readFile)
}

func parse(at Location, source []byte, getenv func(string) string, read readFunc) (*Config, error) {
	c := &Config{Path: at.Path, Home: at.Home, Exists: source != nil, origin: &origin{offsets: map[string]int{}}}
	d := &decoder{origin: c.origin, getenv: getenv, read: read}
	if !c.Exists {
		source = []byte("{}\n")
	}
	if err := d.readTree(at.Path, source); err != nil {
		return nil, err
	}
	if err := d.fill(c); err != nil {
		return nil, err
	}
	return c, nil
}

// fill decodes the tree into c, and fails with every mistake that it has.
func (d *decoder) fill(c *Config) error {
	d.getenv = withFileVariables(d.getenv, d.tree.Get("env"))
	d.decode(d.tree, reflect.ValueOf(c).Elem(), "", nil)
	for _, variable := range d.unset {
		if !neededOnlyWhenUsed(variable.path) {
			d.mistakes = append(d.mistakes, d.describe(variable))
		}
	}
	if len(d.mistakes) == 0 {
		d.check(c)
	}
	if more := len(d.mistakes) - maxMistakesShown; more > 0 {
		d.mistakes = append(d.mistakes[:maxMistakesShown], fmt.Sprintf("and %d more", more))
	}
	if len(d.mistakes) > 0 {
		return Errorf("%s", strings.Join(d.mistakes, "\n"))
	}
	if len(d.ignored) > 0 {
		c.Warnings = slices.Insert(c.Warnings, 0, fmt.Sprintf("%s: ignoring keys for OpenClaw features that Spoor lacks: %s", c.Path, strings.Join(d.ignored, ", ")))
	}
	return nil
}

func (d *decoder) readTree(path string, source []byte) error {
	root, err := d.parseFile(path, source)
	if err != nil {
		return err
	}
	if d.tree, err = d.include(root, []string{path}); err == nil && d.tree.Kind != json5.Object {
		return d.errorAt(d.tree.Start, "a config is an object in { }, but this is %s", d.tree.Kind)
	}
	return err
}

// PrivatePaths returns Spoor's own files, which no project question may read.
func (c *Config) PrivatePaths() []string {
	paths := []string{c.Home}
	for _, f := range c.origin.files {
		paths = append(paths, f.path)
	}
	return paths
}
