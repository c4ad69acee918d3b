// Package permalink turns lines of a project into their address on GitHub, GitLab or Gitea.
//
// A [Linker] gives a link only if it will show those very lines: the checked-out commit has them, and a remote has
// that commit. It asks the git program, and uses no network. Its errors never hold a remote's address.
package permalink

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"spoor/internal/lib/textfile"
)

var (
	errNoRepository = errors.New("git finds no repository with a commit there")
	errNoRemote     = errors.New("the repository has no remote")
	errNotPushed    = errors.New("the commit is on no remote-tracking branch; push it first")
	errUnknownForge = errors.New("the remote is not known to be GitHub, GitLab or Gitea; `git config spoor.forge NAME` says which it is")
	errUntracked    = errors.New("the file is not in the commit")
	errDiffers      = errors.New("the commit has other text there")
)

// Linker makes links, and looks at each repository once. The zero value is ready.
type Linker struct {
	repositories map[string]repository
}

// repository is where one commit is published, or why it is not.
type repository struct {
	site site
	err  error
}

// Link returns the address of lines, which begin at line start of the file at path under root.
func (l *Linker) Link(ctx context.Context, root, path string, start int, lines []string) (string, error) {
	if !filepath.IsLocal(path) {
		return "", errUntracked
	}
	// Asking in the file's own folder finds a submodule, or one of several repositories under the root.
	folder, name := filepath.Split(filepath.Join(root, path))
	out, err := ask(ctx, folder, errNoRepository, "rev-parse", "--absolute-git-dir", "HEAD", "--show-prefix")
	facts := strings.SplitN(strings.TrimSuffix(out, "\n"), "\n", 3)
	if err != nil || len(facts) < 3 {
		return "", cmp.Or(err, errNoRepository)
	}
	gitDir, commit, path := facts[0], facts[1], facts[2]+name
	repo, known := l.repositories[gitDir]
	if !known {
		if l.repositories == nil {
			l.repositories = map[string]repository{}
		}
		repo.site, repo.err = siteWith(ctx, folder, commit)
		l.repositories[gitDir] = repo
	}
	if repo.err != nil {
		return "", repo.err
	}
	blob, err := ask(ctx, folder, errUntracked, "cat-file", "blob", commit+":"+path)
	if err != nil {
		return "", err
	}
	if !slices.Equal(linesOf(blob, start, len(lines)), lines) {
		return "", errDiffers
	}
	return repo.site.link(commit, path, start, start+len(lines)-1), nil
}

// siteWith returns the site of a remote that has the commit. It prefers origin.
func siteWith(ctx context.Context, folder, commit string) (site, error) {
	out, err := ask(ctx, folder, errNoRemote, "remote")
	remotes := strings.Fields(out)
	if len(remotes) == 0 {
		return site{}, cmp.Or(err, errNoRemote)
	}
	if slices.Contains(remotes, "origin") {
		remotes = slices.Insert(remotes, 0, "origin")
	}
	branches, err := ask(ctx, folder, errNotPushed, "for-each-ref", "--format=%(refname)", "--contains", commit, "refs/remotes")
	if err != nil {
		return site{}, err
	}
	forge, _ := ask(ctx, folder, nil, "config", "--get", "spoor.forge") // it is usually not set
	reason := errNotPushed
	for _, remote := range remotes {
		if !strings.Contains("\n"+branches, "\nrefs/remotes/"+remote+"/") {
			continue
		}
		address, err := ask(ctx, folder, errNoRemote, "remote", "get-url", "--", remote)
		if err != nil {
			return site{}, err
		}
		if found, ok := parseRemote(strings.TrimSpace(address), strings.TrimSpace(forge)); ok {
			return found, nil
		}
		reason = errUnknownForge
	}
	return site{}, reason
}

// linesOf reads a blob as the file tools read a file, so that line ends and encodings make no difference.
func linesOf(blob string, start, count int) (lines []string) {
	scanner := textfile.NewScanner(textfile.Encoding{})
	scanner.Reset(strings.NewReader(blob), int64(len(blob)), nil)
	for len(lines) < count && scanner.Scan() {
		for number, line := range scanner.Block().Lines() {
			if number == start+len(lines) && len(lines) < count {
				lines = append(lines, string(line))
			}
		}
	}
	return lines
}
