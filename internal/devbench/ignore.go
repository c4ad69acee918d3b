package devbench

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"time"

	"spoor/internal/devbench/gitignore"
	"spoor/internal/lib/git"
)

const (
	maxGitignoreSize = 1 << 20
	// gitPatience leaves a walk time to go on without git, which waits for ever on a .gitignore that is a pipe.
	gitPatience = 3 * time.Second
)

// ignores says what a walk leaves out in one folder. In a repository git decides, since it alone knows what is tracked
// and where all the rules are. Elsewhere, or when git fails, the .gitignore files do.
type ignores struct {
	// asked is set once the walk has looked for a repository above its start.
	asked bool
	// byGit holds resolved paths. It is nil unless git decides.
	byGit map[string]bool
	files *gitignore.Rules
}

func (r ignores) has(e entry) bool {
	if r.byGit != nil {
		return r.byGit[e.resolved]
	}
	return r.files.Ignores(e.resolved, e.kind.IsDir())
}

// rulesIn returns the rules for the items of a folder.
func (b *openBench) rulesIn(ctx context.Context, at entry, opened *folder, items []item) ignores {
	rules, isRepository := at.rules, has(items, ".git")
	if !rules.asked && !isRepository {
		_, isRepository = git.Top(b.absolute(at.resolved))
	}
	if isRepository {
		rules.byGit = b.ignoredByGit(ctx, at.resolved)
	}
	rules.asked = true
	if rules.byGit == nil && has(items, ".gitignore") {
		rules.files = addRules(rules.files, opened, at.resolved)
	}
	return rules
}

// ignoredByGit is nil if git fails, or ignores the folder as a whole: whoever names such a folder wants to see inside.
func (b *openBench) ignoredByGit(ctx context.Context, resolved string) map[string]bool {
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	paths, err := git.Ignored(ctx, b.absolute(resolved))
	if err != nil {
		return nil
	}
	ignored := make(map[string]bool, len(paths))
	for _, path := range paths {
		if path == "." || within(path, "..") {
			return nil
		}
		ignored[join(resolved, path)] = true
	}
	return ignored
}

func (b *openBench) absolute(resolved string) string {
	return filepath.Join(b.realRoot, filepath.FromSlash(resolved))
}

// withRules gives start the .gitignore files of the folders above it, up to the root.
func (b *openBench) withRules(start entry) entry {
	above := "."
	for name := range strings.SplitSeq(start.resolved, "/") {
		if name == "." {
			break
		}
		if file, err := b.reach(join(above, ".gitignore")); err == nil {
			start.rules.files = addRules(start.rules.files, file.parent, above)
			file.release()
		}
		above = join(above, name)
	}
	return start
}

// addRules passes over a .gitignore that is a link or cannot be read, as git does.
func addRules(rules *gitignore.Rules, in *folder, resolved string) *gitignore.Rules {
	if kind, err := in.kind(".gitignore"); err != nil || !kind.IsRegular() {
		return rules
	}
	file, size, err := in.openFile(".gitignore")
	if err != nil {
		return rules
	}
	defer file.Close()
	if size > maxGitignoreSize {
		return rules
	}
	content, err := io.ReadAll(io.NewSectionReader(file, 0, size))
	if err != nil {
		return rules
	}
	return rules.With(resolved, string(content))
}
