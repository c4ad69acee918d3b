package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"spoor/internal/json5"
)

const (
	maxFileBytes     = 2 << 20
	maxMistakesShown = 10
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
func (c *Config) Resolve(path string) string {
	if path = ExpandHome(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(c.Path), path)
}

// Load reads and checks the config. Its error is an *Error.
func Load(at Location) (*Config, error) {
	source, err := at.Read()
	if err != nil {
		return nil, err
	}
	return Parse(at, source, os.Getenv)
}

// Read returns the file's bytes, or nil when there is no file and none is needed.
func (at Location) Read() ([]byte, error) {
	file, err := os.Open(at.Path)
	if errors.Is(err, fs.ErrNotExist) && !at.Named {
		return nil, nil
	}
	var source []byte
	if err == nil {
		defer file.Close()
		source, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	}
	if err != nil {
		return nil, Errorf("cannot read the config: %v. Check --config, SPOOR_CONFIG and SPOOR_HOME", err)
	}
	if len(source) > maxFileBytes {
		return nil, Errorf("%s is over the limit of 2 MiB for a config. Check that it is the right file", at.Path)
	}
	return source, nil
}

// Parse checks the text of a config. A nil source gives the defaults.
func Parse(at Location, source []byte, getenv func(string) string) (*Config, error) {
	c := &Config{Path: at.Path, Home: at.Home, Exists: source != nil}
	c.origin = &origin{file: at.Path, source: decodeUTF16(source), offsets: map[string]int{}}
	d := &decoder{origin: c.origin, getenv: getenv}
	if c.Exists {
		root, err := c.origin.parse()
		if err != nil {
			return nil, err
		}
		d.decode(root, reflect.ValueOf(c).Elem(), "", nil)
	}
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
		return nil, Errorf("%s", strings.Join(d.mistakes, "\n"))
	}
	if len(d.ignored) > 0 {
		c.Warnings = slices.Insert(c.Warnings, 0, fmt.Sprintf("%s: ignoring keys for OpenClaw features that Spoor lacks: %s", at.Path, strings.Join(d.ignored, ", ")))
	}
	return c, nil
}

// decodeUTF16 reads a file that Windows saved as "Unicode".
func decodeUTF16(source []byte) []byte {
	if bytes.HasPrefix(source, []byte("\xff\xfe")) || bytes.HasPrefix(source, []byte("\xfe\xff")) {
		if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source); err == nil {
			return decoded
		}
	}
	return source
}

func (o *origin) parse() (*json5.Value, error) {
	for at := 0; at < len(o.source); {
		r, size := utf8.DecodeRune(o.source[at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return nil, Errorf("%s", o.atOffset(at, "this is not UTF-8 text; save the file as UTF-8"))
		}
		at += size
	}
	root, err := json5.Parse(o.source)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		if len(bytes.TrimSpace(o.source)) == 0 {
			return nil, Errorf("%s", o.atOffset(0, "the file is empty; write {} in it, or delete it"))
		}
		return nil, Errorf("%s", o.atOffset(syntax.Offset, "%s", syntax.Message))
	}
	if root.Kind != json5.Object {
		return nil, Errorf("%s", o.atOffset(root.Start, "a config is an object in { }, but this is %s", root.Kind))
	}
	return root, nil
}

// PrivatePaths returns Spoor's own files, which no project question may read.
func (c *Config) PrivatePaths() []string { return []string{c.Home, c.Path} }
