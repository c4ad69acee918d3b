package attach

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

const (
	// maxPathBytes bounds the look-ups for one word.
	maxPathBytes = 512
	// maxNotes keeps pasted text that is full of @scope/name from filling the screen.
	maxNotes = 3
)

// An @ counts unless it is inside a word, a URL or an address, or opens a code span.
const beforeMention = "(?:^|[^\\w@/`])@"

var (
	opening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(beforeMention) })
	named   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:"([^"\n]+)"|((?:[\w/]@|[^\s"@])+))`)
	})
	begun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(beforeMention + `("[^"]*|[^\s"]*)$`) })
)

// Mentioned reads each file that a question names as @path or @"a path". Any other @word is plain text;
// if it may have been meant as a path, tell is told why it was not attached.
func Mentioned(ctx context.Context, project Project, question string, tell func(string)) ([]File, error) {
	var files []File
	var notes int
	seen := map[string]bool{}
	for quoted, word := range mentions(question) {
		if seen[quoted+word] || ctx.Err() != nil {
			continue
		}
		seen[quoted+word] = true
		readings := []string{quoted}
		if quoted == "" {
			readings = readingsOf(word)
		}
		path, why := firstFile(ctx, project, readings)
		if why != "" && notes < maxNotes {
			notes++
			tell(why)
		}
		if path == "" || slices.ContainsFunc(files, func(f File) bool { return f.Name == path }) {
			continue
		}
		file, err := fromProject(ctx, project, path)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, ctx.Err()
}

// Named reads the file at a path in the project.
func Named(ctx context.Context, project Project, path string) (File, error) {
	if found, why := firstFile(ctx, project, []string{path}); found == "" {
		return File{}, errors.New(cmp.Or(why, "cannot attach "+path+": the project has no such file"))
	}
	return fromProject(ctx, project, path)
}

// mentions yields what follows each @, as a quoted path or else as a word.
func mentions(question string) iter.Seq2[string, string] {
	return func(yield func(quoted, word string) bool) {
		for _, at := range opening().FindAllStringIndex(question, -1) {
			rest := question[at[1]:min(at[1]+maxPathBytes, len(question))]
			if match := named().FindStringSubmatch(rest); match != nil && !yield(match[1], match[2]) {
				return
			}
		}
	}
}

// readingsOf returns a word, and then its beginnings that end where a sentence could go on: at punctuation,
// or where a script without spaces follows. A full stop counts only at the end, or @app.route would be the file app.
func readingsOf(word string) []string {
	readings := []string{word}
	for rest := word; ; {
		last, size := utf8.DecodeLastRuneInString(rest)
		if rest = rest[:len(rest)-size]; rest == "" {
			return readings
		}
		ends := strings.ContainsRune(",;:!?)]}'#", last) || last == '.' && strings.Trim(word[len(rest):], ".)]'") == ""
		if ends || last > unicode.MaxASCII && (unicode.IsPunct(last) || rest[len(rest)-1] < utf8.RuneSelf && !strings.HasSuffix(rest, "/")) {
			readings = append(readings, rest)
		}
	}
}

// firstFile returns the first reading that is a file. Failing that, it may say why there is none.
func firstFile(ctx context.Context, project Project, readings []string) (path, why string) {
	for _, reading := range readings {
		switch isFolder, err := project.IsFolder(ctx, reading); {
		case isFolder:
			why = Refusal(reading, ErrFolder).Error()
		case err == nil:
			return reading, ""
		case errors.Is(err, fs.ErrPermission):
			why = "cannot attach " + reading + ": it is hidden or outside the project. `spoor ask --attach` takes any file"
		case why == "" && strings.Contains(reading, "/"):
			why = "@" + reading + " is no file of the project, so it stays plain text"
		}
	}
	return "", why
}

// Begun splits text that ends in an unfinished @path into what comes before the path, and the path so far.
func Begun(text string) (head, path string, found bool) {
	match := begun().FindStringSubmatchIndex(text)
	if match == nil {
		return text, "", false
	}
	return text[:match[2]], strings.TrimPrefix(text[match[2]:], `"`), true
}

// Spell writes a path so that Mentioned finds it after an @. A folder's quote stays open, for the name that follows.
func Spell(path string) string {
	switch {
	case !strings.Contains(path, " "):
		return path
	case strings.HasSuffix(path, "/"):
		return `"` + path
	}
	return `"` + path + `"`
}
