package answer

import (
	"path"
	"strings"
	"unicode"

	"spoor/internal/evidence/internal/token"
)

// likelihood says how much a word looks like a file.
type likelihood int

const (
	notFile   likelihood = iota
	ifCited              // a file only with a line reference right beside it: src/run
	maybeFile            // an unknown extension: notes.xyz
	surelyFile
)

const (
	fileExtensions = "py pyi pyx ipynb go mod sum rs js jsx mjs cjs ts tsx vue svelte java kt kts scala groovy gradle " +
		"c h cc cpp cxx hpp hh cs fs m mm swift rb erb php pl pm lua r jl dart ex exs erl hs ml clj zig nim sh bash zsh " +
		"fish ps1 bat cmd sql proto graphql tf hcl nix cmake mk html htm css scss less xml svg json json5 jsonl yaml " +
		"yml toml ini cfg conf properties env lock md mdx rst adoc txt tex csv tsv log tmpl j2"
	// memberExtensions are also common names of fields and methods, as in response.json.
	memberExtensions = "json log env lock conf cfg properties sum mod cmd html xml sql c h m r fs ts"
	bareFileNames    = "README LICENSE LICENCE COPYING NOTICE CHANGELOG AUTHORS CODEOWNERS VERSION BUILD WORKSPACE makefile " +
		"Makefile GNUmakefile Dockerfile Containerfile Jenkinsfile Gemfile Rakefile Procfile Vagrantfile Justfile " +
		"justfile Caddyfile Brewfile Pipfile Podfile Taskfile Tiltfile Earthfile"
	hostSuffixes = "com org net edu gov io ai dev app co cloud internal local localhost localdomain lan home svc " +
		"test example corp cn tw hk ru jp uk de eu us"
	maxPathLength = 1024
)

func (p *parser) likelihood(word string) likelihood {
	if len(word) > maxPathLength || !token.HasWord(word) {
		return notFile
	}
	slashed := strings.ReplaceAll(word, `\`, "/")
	base := path.Base(slashed)
	extension := strings.TrimPrefix(path.Ext(base), ".")
	lettered := extension != "" && unicode.IsLetter([]rune(extension)[0])
	switch {
	case p.record.IsFile(word):
		if word == base && extension == "" && word == strings.ToLower(word) {
			return ifCited // a script called test or build is also an ordinary word
		}
		return surelyFile
	case strings.HasPrefix(word, "self."), strings.HasPrefix(word, "this."),
		among(strings.ToLower(word), "e.g i.e a.k.a т.е т.к т.д т.п node.js vue.js next.js"):
		return notFile
	case among(base, bareFileNames), among(strings.ToLower(extension), fileExtensions), lettered && slashed != base:
		return surelyFile
	case lettered:
		return maybeFile
	case slashed != base && !isDigit([]rune(base)[0]):
		return ifCited
	}
	return notFile
}

// isAddress tells host:port and image:tag from a citation of a file that nobody has seen.
func (p *parser) isAddress(word string, number int, written string) bool {
	if p.record.IsFile(word) {
		return false
	}
	host, _, _ := strings.Cut(word, "/")
	knownHost := among(strings.TrimPrefix(path.Ext(host), "."), hostSuffixes)
	if knownHost && (number >= 1024 || host != word) || p.shown(written) {
		return true
	}
	switch number {
	case 21, 22, 25, 53, 389, 465, 587, 636, 993:
		return knownHost
	case 80, 443, 3000, 3306, 5000, 5432, 5672, 6379, 8000, 8080, 8443, 8888, 9000, 9090, 9092, 9200, 11211, 11434, 27017:
		return host == word
	}
	return false
}

func inPath(r rune) bool { return token.InWord(r) || r != 0 && strings.ContainsRune(`./\-+`, r) }

// wordEnd returns the end of the word or path that starts at the cursor.
func (c cursor) wordEnd() cursor {
	start := c.at
	if isLetter(c.peek(0)) && c.peek(1) == ':' && c.move(2).on(`\/`) { // a Windows drive
		c.at += 2
	}
	for inPath(c.peek(0)) || c.joinsName() {
		c.at++
		if c.move(-1).on(`/\`) && token.IsCJK(c.peek(0)) {
			c = c.chineseName()
		}
	}
	for c.at > start+1 && c.move(-1).on(".-+") {
		c.at--
	}
	return c
}

// joinsName reports whether an unusual character is inside a name, so that old@a.py is not read as a.py.
func (c cursor) joinsName() bool {
	return c.on("@~") && c.move(-1).on(`/\`) ||
		(c.on("@~$%‐‑") || c.peek(0) > unicode.MaxASCII && unicode.Is(unicode.Cf, c.peek(0))) && isLetter(c.peek(1)) && !c.move(1).on("L")
}

// chineseName moves over a Chinese folder or file name, up to its slash or extension.
// It stays put when the characters are prose.
func (c cursor) chineseName() cursor {
	end := c
	for end.at < c.at+maxGap && (token.IsCJK(end.peek(0)) || token.InWord(end.peek(0))) {
		end.at++
	}
	if end.on(`./\`) && (isLetter(end.peek(1)) || token.IsCJK(end.peek(1))) {
		return end
	}
	return c
}

// pathTrie holds the observed paths that word-by-word scanning would cut apart:
// those with spaces, brackets or Chinese in them.
type pathTrie map[trieEdge]int

type trieEdge struct {
	from int
	char rune
}

const endOfPath = -1

func newPathTrie(paths []string) pathTrie {
	trie := pathTrie{}
	for _, rest := range paths {
		for strings.ContainsFunc(rest, func(r rune) bool { return !inPath(r) }) {
			node := 0
			for _, r := range append([]rune(rest), endOfPath) {
				edge := trieEdge{node, r}
				if trie[edge] == 0 {
					trie[edge] = len(trie) + 1
				}
				node = trie[edge]
			}
			_, rest, _ = strings.Cut(rest, "/")
		}
	}
	return trie
}

// match returns the end of the longest whole path that starts at the cursor.
func (t pathTrie) match(c cursor) (end cursor, ok bool) {
	if len(t) == 0 || c.move(-1).on(`/\`) {
		return c, false
	}
	c, _ = c.take("./")
	for node := 0; ; c.at++ {
		r := c.peek(0)
		goesOn := token.InWord(r) || c.on(`./\-`) && token.InWord(c.peek(1))
		if t[trieEdge{node, endOfPath}] != 0 && !goesOn {
			end, ok = c, true
		}
		if r == '\\' {
			r = '/'
		}
		if node = t[trieEdge{node, r}]; node == 0 {
			return end, ok
		}
	}
}
