package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"spoor/internal/cli/terminal"
	"spoor/internal/evidence"
)

// quickfixRow returns "path:line: text" for the first line of a citation.
func quickfixRow(folder string, c evidence.Citation) string {
	first, _, _ := strings.Cut(strings.TrimSpace(c.Text), "\n")
	text := terminal.Line(terminal.StandingOf(c).Label+" "+first, 300)
	for likeAPlace().MatchString(text) { // one pass misses places that overlap
		text = likeAPlace().ReplaceAllString(text, "$1$2 :$3")
	}
	path := strings.ReplaceAll(terminal.Safe(shortPath(filepath.Join(folder, filepath.FromSlash(c.Path)))), "\n", `\n`)
	return fmt.Sprintf("%s:%d: %s", path, c.Start, cmp.Or(text, "(a blank line)"))
}

// likeAPlace matches the code that Vim's default errorformat would take for the row's file and line,
// such as f(1): and :2:3: and "a", 4: . A space before the last colon stops that.
var likeAPlace = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\(\d+\)|:\d+:\d+):|(".+"\D*\d+):( )`)
})

// shortPath returns a path relative to the current folder if it lies inside, and else as it is.
func shortPath(path string) string {
	here, err := os.Getwd()
	if err != nil {
		return path
	}
	resolved, _ := filepath.EvalSymlinks(here) // a root is recorded without links
	for _, base := range []string{here, resolved} {
		relative, err := filepath.Rel(base, path)
		if err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
