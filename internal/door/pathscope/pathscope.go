// Package pathscope checks the path arguments of a call to a server that is not trusted to confine itself.
package pathscope

import (
	"cmp"
	"encoding/json"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

const (
	maxPathBytes = 4096
	maxLinks     = 40
	// trimmed is what some servers strip from the ends of a path.
	trimmed = " \t\r\n\"'"
)

// Scope is a folder, less the parts of it that Deny matches.
type Scope struct {
	// Root is absolute.
	Root string
	// Cwd is another folder against which the server may resolve relative paths, or "".
	Cwd  string
	Deny []string
	// Private are absolute paths that are refused too, unless Root lies inside them.
	Private []string
	// Arguments are names that hold paths, besides those that namesPath recognises.
	Arguments []string
}

// Permits reports whether every path in a call's arguments, at any depth, is inside the scope.
func (s Scope) Permits(args json.RawMessage) bool {
	var value any
	return json.Unmarshal(args, &value) == nil && s.permitsValue(value, false)
}

func (s Scope) permitsValue(value any, isPath bool) bool {
	switch value := value.(type) {
	case string:
		return !isPath && !s.looksLikePath(value) || s.permitsPath(value)
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !s.permitsValue(item, isPath) })
	case map[string]any:
		for name, member := range value {
			// Some tools take a map from paths to contents.
			if isPath && !s.permitsPath(name) || !s.permitsValue(member, s.namesPath(name)) {
				return false
			}
		}
	}
	return true
}

func (s Scope) namesPath(argument string) bool {
	name := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(argument))
	hasEnding := func(ending string) bool {
		return strings.HasSuffix(name, ending) || strings.HasSuffix(name, ending+"s")
	}
	return slices.Contains(s.Arguments, argument) ||
		slices.Contains(strings.Fields("source src destination dest dst target cwd root directories"), name) ||
		slices.ContainsFunc(strings.Fields("path file filename dir directory folder"), hasEnding)
}

// looksLikePath detects a path in an argument whose name does not suggest one.
func (s Scope) looksLikePath(text string) bool {
	if address := strings.ReplaceAll(asAddress(text), `\`, "/"); hasFileScheme(address) && address[len("file:")] == '/' {
		return true
	}
	text = strings.Trim(text, trimmed)
	if !strings.HasPrefix(text, `\`) { // a leading backslash usually starts a regular expression
		text = strings.ReplaceAll(text, `\`, "/")
	}
	if len(text) > maxPathBytes || strings.Contains(text, "\n") || strings.Trim(text, "/") == "" {
		return false
	}
	if hasFileScheme(text) || strings.HasPrefix(text, "~/") || slices.Contains(segments(text), "..") {
		return true
	}
	if parts := segments(text); len(parts) > 1 { // the file may not exist yet, so look for its folder
		text, _ = path.Split(strings.TrimRight(text, "/"))
	}
	return slices.ContainsFunc(s.absolute(text), func(place string) bool {
		_, err := os.Lstat(place)
		return err == nil
	})
}

func (s Scope) permitsPath(text string) bool {
	if hasFileScheme(text) {
		address, err := url.Parse(text)
		if err != nil || address.Path == "" || strings.ContainsAny(text, "?#") || address.Host != "" && address.Host != "localhost" {
			return false
		}
		text = address.Path
	}
	if len(text) > maxPathBytes || strings.ContainsRune(text, 0) || strings.Contains(text, "://") {
		return false
	}
	// Servers differ in what they trim, decode and take for a separator, so every reading has to be inside.
	decoded, _ := url.PathUnescape(text)
	bare := strings.Trim(text, trimmed)
	for _, reading := range slices.Compact([]string{text, bare, strings.ReplaceAll(bare, `\`, "/"), cmp.Or(decoded, text), expandVariables(text), asAddress(text)}) {
		if strings.HasPrefix(reading, "~") || reading != text && hasFileScheme(reading) {
			return false
		}
		for _, written := range s.absolute(reading) {
			if !s.holds(filepath.Clean(written)) || !s.holds(followLinks(written)) || !s.holds(followLinks(filepath.Clean(written))) {
				return false
			}
		}
	}
	return true
}

// expandVariables leaves a name such as $id.tsx alone.
func expandVariables(text string) string {
	return os.Expand(text, func(name string) string { return cmp.Or(os.Getenv(name), "$"+name) })
}

// asAddress drops the characters that a WHATWG URL parser ignores.
func asAddress(text string) string {
	return strings.TrimLeftFunc(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(text), func(r rune) bool { return r <= ' ' })
}

func hasFileScheme(text string) bool { return len(text) > 5 && strings.EqualFold(text[:5], "file:") }

// absolute returns the places that a path may mean. It does not clean them, because link/.. is the parent of the link's target.
func (s Scope) absolute(text string) []string {
	if filepath.IsAbs(text) || strings.HasPrefix(text, "/") {
		return []string{text}
	}
	text = string(filepath.Separator) + text
	return slices.Compact([]string{s.Root + text, cmp.Or(s.Cwd, s.Root) + text})
}

func (s Scope) holds(absolute string) bool {
	for _, private := range s.Private {
		private = followLinks(private)
		if within(private, absolute) && !within(private, followLinks(s.Root)) {
			return false
		}
	}
	for _, root := range []string{s.Root, followLinks(s.Root)} {
		if relative, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(relative) {
			return !s.denies(filepath.ToSlash(relative))
		}
	}
	return false
}

func within(folder, absolute string) bool {
	relative, err := filepath.Rel(fold(folder), fold(absolute))
	return err == nil && filepath.IsLocal(relative)
}

func fold(text string) string { return strings.ToLower(norm.NFC.String(text)) }

// denies ignores case and Unicode form, as some file systems do. Denying a folder denies its contents,
// and a pattern without a slash applies at any depth.
func (s Scope) denies(relative string) bool {
	for _, pattern := range s.Deny {
		pattern = strings.TrimSuffix(strings.TrimPrefix(fold(pattern), fold(filepath.ToSlash(s.Root))+"/"), "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		pattern = strings.TrimPrefix(path.Clean(pattern), "/")
		for at := fold(relative); at != "."; at = path.Dir(at) {
			if doublestar.MatchUnvalidated(pattern, at) {
				return true
			}
		}
	}
	return false
}

func segments(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == filepath.Separator })
}

// followLinks resolves a path as the system would, even if its end does not exist yet. It gives "" for a loop.
func followLinks(absolute string) string {
	top := func(of string) (string, []string) {
		volume := filepath.VolumeName(of)
		return volume + string(filepath.Separator), segments(of[len(volume):])
	}
	resolved, rest := top(absolute)
	for links := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return ""
		}
		parts := segments(target)
		if filepath.IsAbs(target) {
			resolved, parts = top(target)
		}
		rest = append(parts, rest...)
	}
	return resolved
}
