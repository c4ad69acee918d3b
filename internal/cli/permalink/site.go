package permalink

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"
)

// forge is how one kind of server writes the address of lines.
type forge struct {
	// files stands between the repository and the commit, and through between the first line and the last.
	files, through string
	// source is the query that shows a document's lines in place of its rendering.
	source string
}

func forgeNamed(name string) (forge, bool) {
	switch name {
	case "github":
		return forge{"blob", "-L", "?plain=1"}, true
	case "gitlab":
		return forge{"-/blob", "-", "?plain=1"}, true
	case "gitea", "forgejo", "codeberg":
		return forge{"src/commit", "-L", "?display=source"}, true
	}
	return forge{}, false
}

// site is a repository's page on a forge.
type site struct {
	forge
	home string
}

// parseRemote builds the page's address from the remote's host and path alone, so it holds no credentials.
// The forge is the one that the host's name tells, else the named one.
func parseRemote(remote, named string) (site, bool) {
	if !strings.Contains(remote, "://") { // user@host:path, as scp has it
		host, repo, found := strings.Cut(remote, ":")
		if !found || strings.Contains(host, "/") {
			return site{}, false
		}
		remote = "ssh://" + host + "/" + repo
	}
	address, err := url.Parse(remote)
	if err != nil {
		return site{}, false
	}
	scheme, host := address.Scheme, strings.ToLower(address.Host)
	switch scheme {
	case "http", "https":
	case "ssh", "git", "git+ssh":
		scheme, host = "https", webHost(strings.ToLower(address.Hostname()))
	default:
		return site{}, false
	}
	repo := strings.TrimSuffix(strings.Trim(address.Path, "/"), ".git")
	// A password with a slash in it ends up in the path, before an @.
	if host == "" || repo == "" || !holdsOnly(host, ".-_:") || !holdsOnly(repo, ".-_/~+") {
		return site{}, false
	}
	for _, name := range append(strings.Split(host, "."), strings.ToLower(named)) {
		if kind, ok := forgeNamed(name); ok {
			return site{kind, scheme + "://" + host + "/" + repo}, true
		}
	}
	return site{}, false
}

// webHost knows the hosts that serve only SSH, and aliases such as github.com-work.
func webHost(host string) string {
	for _, public := range []string{"github.com", "gitlab.com", "codeberg.org"} {
		if host == "ssh."+public || host == "altssh."+public || strings.HasPrefix(host, public+"-") {
			return public
		}
	}
	return host
}

func holdsOnly(text, punctuation string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

func (s site) link(commit, file string, first, last int) string {
	parts := []string{s.home, s.files, commit}
	for name := range strings.SplitSeq(file, "/") {
		parts = append(parts, url.PathEscape(name))
	}
	link := strings.Join(parts, "/")
	if slices.Contains(strings.Fields(".md .markdown .mdx .rst .adoc .asciidoc .org .textile .csv .tsv .svg .ipynb"), strings.ToLower(path.Ext(file))) {
		link += s.source
	}
	link += fmt.Sprint("#L", first)
	if last > first {
		link += fmt.Sprint(s.through, last)
	}
	return link
}
