// Package eval runs a suite of questions with known answers, and says how well a model does.
package eval

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"spoor/internal/config"
	"spoor/internal/evidence"
	"spoor/internal/lib/nearest"
	"spoor/internal/lib/textfile"
)

const maxSuiteBytes = 4 << 20

// Suite is a list of questions about one project.
type Suite struct {
	Name string
	// Root is "" when the suite leaves it to the command line.
	Root  string
	Cases []Case
}

// Case is a question, and what its turn has to show. Empty expectations hold.
type Case struct {
	Name, Ask              string
	Verdict                evidence.Verdict
	Cites                  []Cite
	Contains, Calls, Never []string
}

// Cite is a line that a checked citation has to cover.
type Cite struct {
	Path  string
	Match *regexp.Regexp
}

// Load reads a suite. A mistake in it is a *config.Error with file and line.
func Load(path string) (*Suite, error) {
	file, err := os.Open(path)
	var source []byte
	if err == nil {
		defer file.Close()
		source, err = io.ReadAll(io.LimitReader(file, maxSuiteBytes+1))
	}
	switch {
	case err != nil:
		return nil, config.Errorf("cannot read the suite: %v", err)
	case len(source) > maxSuiteBytes:
		return nil, config.Errorf("%s is over the limit of 4 MiB for a suite; split it", path)
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(textfile.Decode(source)))
	if err = decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, config.Errorf("%s:1: the suite is empty; it needs a list under cases", path)
	} else if err != nil {
		problem, hasLine := strings.CutPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "line ")
		if !hasLine {
			problem = "1: " + problem
		}
		return nil, config.Errorf("%s:%s", path, problem)
	}
	r := &reader{path: path}
	if !errors.Is(decoder.Decode(&second), io.EOF) {
		r.fail(&second, "a suite is one document; remove the second")
	}
	suite := r.suite(document.Content[0])
	return suite, r.mistake
}

// reader walks the nodes itself, so that each mistake has a line and names the right key. It keeps the first.
type reader struct {
	path    string
	mistake error
}

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	if r.mistake == nil {
		r.mistake = config.Errorf("%s:%d: %s", r.path, max(at.Line, 1), fmt.Sprintf(format, args...))
	}
}

func resolved(node *yaml.Node) *yaml.Node {
	if node != nil && node.Alias != nil {
		return node.Alias
	}
	return node
}

// members returns a mapping's values by key. An absent mapping has none.
func (r *reader) members(node *yaml.Node, what string, keys ...string) map[string]*yaml.Node {
	members := map[string]*yaml.Node{}
	if node = resolved(node); node == nil || node.Tag == "!!null" {
		return members
	}
	if node.Kind != yaml.MappingNode {
		r.fail(node, "%s is a mapping with the keys %s", what, strings.Join(keys, ", "))
		return members
	}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key := pair[0].Value; {
		case members[key] != nil:
			r.fail(pair[0], "%s is set twice", key)
		case slices.Contains(keys, key):
			members[key] = resolved(pair[1])
		case nearest.Name(key, keys) != "":
			r.fail(pair[0], "unknown key %s; did you mean %s?", key, nearest.Name(key, keys))
		default:
			r.fail(pair[0], "unknown key %s; %s has the keys %s", key, what, strings.Join(keys, ", "))
		}
	}
	return members
}

func (r *reader) text(node *yaml.Node, what string) string {
	if node == nil {
		return ""
	}
	if node.Kind != yaml.ScalarNode || node.Tag == "!!null" || strings.TrimSpace(node.Value) == "" {
		r.fail(node, "%s needs a text that is not empty", what)
	}
	return node.Value
}

// items lets a single value stand for a list of one.
func items(node *yaml.Node) []*yaml.Node {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

func (r *reader) texts(node *yaml.Node, what string) []string {
	var texts []string
	for _, item := range items(node) {
		texts = append(texts, r.text(resolved(item), what))
	}
	return texts
}

func (r *reader) suite(node *yaml.Node) *Suite {
	members := r.members(node, "a suite", "root", "cases")
	suite := &Suite{Name: strings.TrimSuffix(filepath.Base(r.path), filepath.Ext(r.path)), Root: config.ExpandHome(r.text(members["root"], "root"))}
	if suite.Root != "" && !filepath.IsAbs(suite.Root) {
		suite.Root = filepath.Join(filepath.Dir(r.path), suite.Root)
	}
	if cases := members["cases"]; cases == nil || cases.Kind != yaml.SequenceNode || len(cases.Content) == 0 {
		r.fail(node, "the suite needs a list under cases, with at least one")
		return suite
	}
	named := map[string]bool{}
	for _, item := range members["cases"].Content {
		c := r.oneCase(item)
		if named[c.Name] {
			r.fail(item, "there is already a case named %s; give each its own name", c.Name)
		}
		named[c.Name], suite.Cases = true, append(suite.Cases, c)
	}
	return suite
}

func (r *reader) oneCase(node *yaml.Node) Case {
	members := r.members(node, "a case", "name", "ask", "expect")
	expect := r.members(members["expect"], "expect", "verdict", "cites", "contains", "calls", "never")
	c := Case{
		Name: r.text(members["name"], "name"), Ask: r.text(members["ask"], "ask"), Verdict: evidence.Verdict(r.text(expect["verdict"], "verdict")),
		Contains: r.texts(expect["contains"], "contains"), Calls: r.texts(expect["calls"], "calls"), Never: r.texts(expect["never"], "never"),
	}
	if c.Name == "" || c.Ask == "" {
		r.fail(node, "a case needs a name and a question under ask")
	}
	if !slices.Contains([]evidence.Verdict{"", evidence.Verified, evidence.Observed, evidence.NotFound, evidence.Unverified}, c.Verdict) {
		r.fail(expect["verdict"], "unknown verdict %q; use verified, observed, not_found or unverified", c.Verdict)
	}
	for _, item := range items(expect["cites"]) {
		cite := r.members(item, "cites", "path", "match")
		match, err := regexp.Compile(r.text(cite["match"], "match"))
		if err != nil {
			r.fail(cite["match"], "match is a regular expression: %v", err)
		} else if len(cite) == 0 {
			r.fail(item, "cites needs a path, a match or both")
		}
		c.Cites = append(c.Cites, Cite{Path: r.text(cite["path"], "path"), Match: match})
	}
	return c
}
