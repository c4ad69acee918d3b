package config

import (
	"fmt"
	"strings"

	"spoor/internal/lib/fail"
	"spoor/internal/lib/json5"
)

// Error is a mistake in the config, or a choice that it does not allow, such as an unknown agent.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }

// FailType implements fail.Typed.
func (e *Error) FailType() fail.Type { return fail.Config }

// Errorf makes an Error.
func Errorf(format string, args ...any) error { return &Error{Message: fmt.Sprintf(format, args...)} }

// keyPath locates a value. Names may contain dots, so it is joined only for display.
type keyPath []string

func (p keyPath) with(keys ...string) keyPath { return append(p[:len(p):len(p)], keys...) }

func (p keyPath) String() string { return strings.Join(p, ".") }

func (p keyPath) under(prefix keyPath) bool {
	return len(p) >= len(prefix) && p[:len(prefix)].id() == prefix.id()
}

func (p keyPath) id() string { return strings.Join(p, "\x00") }

// origin maps keys to their positions in the files, for error messages and edits.
type origin struct {
	files []file
	// tree is the config as written, with what it includes.
	tree    *json5.Value
	offsets map[string]int
	unset   []unsetVariable
}

type unsetVariable struct {
	path keyPath
	name string
	// mistake takes the place of name for a wrong value that matters only when its part is used.
	mistake string
}

func (o *origin) fileAt(offset int) file {
	i := len(o.files) - 1
	for o.files[i].base > offset {
		i--
	}
	return o.files[i]
}

func (o *origin) place(offset int) string {
	f := o.fileAt(offset)
	line, column := json5.Position(f.source, offset-f.base)
	return fmt.Sprintf("%s:%d:%d", f.path, line, column)
}

func (o *origin) atOffset(offset int, format string, args ...any) string {
	return o.place(offset) + ": " + fmt.Sprintf(format, args...)
}

func (o *origin) errorAt(offset int, format string, args ...any) error {
	return &Error{Message: o.atOffset(offset, format, args...)}
}

// at formats a message about a key, with the position of the nearest enclosing key that is in the file.
func (o *origin) at(path keyPath, format string, args ...any) string {
	known := path
	for len(known) > 0 && o.offsets[known.id()] == 0 {
		known = known[:len(known)-1]
	}
	return o.atOffset(o.offsets[known.id()], "%s: %s", path, fmt.Sprintf(format, args...))
}

func (o *origin) describe(v unsetVariable) string {
	if v.mistake != "" {
		return v.mistake
	}
	return o.at(v.path, "the environment variable %s is not set; export it, or write $${%[1]s} for the text itself", v.name)
}

// Need fails if a value at or under a key, given as its parts, is wrong or uses an environment variable that is not set.
func (c *Config) Need(keys ...string) error {
	for _, variable := range c.origin.unset {
		if variable.path.under(keys) {
			return Errorf("%s", c.origin.describe(variable))
		}
	}
	return nil
}

// Mistake is Need for a user that reads none of the variables under the key.
func (c *Config) Mistake(keys ...string) error {
	for _, variable := range c.origin.unset {
		if variable.mistake != "" && variable.path.under(keys) {
			return Errorf("%s", variable.mistake)
		}
	}
	return nil
}

// Unset describes each use of an unset variable in a part of the config that is not always needed.
func (c *Config) Unset() []string {
	var notes []string
	for _, variable := range c.origin.unset {
		notes = append(notes, c.origin.describe(variable))
	}
	return notes
}

// ErrorAt makes an Error that points at a key, given as its parts.
func (c *Config) ErrorAt(keys []string, format string, args ...any) error {
	return Errorf("%s", c.origin.at(keys, format, args...))
}
