package skill

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	maxFrontMatterBytes = 16 << 10
	// The Agent Skills format sets these two.
	maxNameChars        = 64
	maxDescriptionChars = 1024
)

type frontMatter struct {
	Name, Description string
	AllowedTools      yaml.Node `yaml:"allowed-tools"`
	ForUsersOnly      bool      `yaml:"disable-model-invocation"`
	Metadata          yaml.Node
}

// requirements are what a skill needs on this machine, from its OpenClaw metadata.
type requirements struct {
	Always   bool
	OS       []string
	Requires struct {
		Bins, Env, Config []string
		AnyBins           []string `yaml:"anyBins"`
	}
}

// split divides a file into its front matter, which is "" if there is none, and its body.
func split(text string) (front, body string, err error) {
	first, rest, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	if strings.TrimSpace(first) != "---" {
		return "", text, nil
	}
	size := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return "\n" + rest[:size], strings.TrimLeft(rest[size+len(line):], "\n"), nil // the \n keeps YAML's line numbers right
		}
		size += len(line)
		if size > maxFrontMatterBytes {
			break
		}
	}
	return "", "", errors.New("its front matter does not end with a --- line within 16 KiB")
}

// quoteLooseValues quotes what other hosts read although YAML does not: a colon in a plain description, and any argument-hint.
func quoteLooseValues(front string) string {
	lines := strings.Split(front, "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ":")
		end := i + 1
		for end < len(lines) && (lines[end] == "" || lines[end][0] == ' ' || lines[end][0] == '\t') { // a value may be wrapped
			end++
		}
		value = strings.TrimSpace(value + " " + strings.Join(lines[i+1:end], " "))
		if first, _ := utf8.DecodeRuneInString(value); key == "argument-hint" || key == "description" && !strings.ContainsRune(`"'|>[{`, first) {
			lines[i] = key + ": '" + strings.ReplaceAll(value, "'", "''") + "'"
			clear(lines[i+1 : end])
		}
	}
	return strings.Join(lines, "\n")
}

// parse fills in a skill from its file. A command may go without front matter.
func (s *Skill) parse(text string) error {
	front, body, err := split(text)
	if err != nil {
		return err
	}
	var meta frontMatter
	if err := yaml.Unmarshal([]byte(front), &meta); err != nil && yaml.Unmarshal([]byte(quoteLooseValues(front)), &meta) != nil {
		return fmt.Errorf("its front matter cannot be read: %s", oneLine(strings.TrimPrefix(err.Error(), "yaml: "), 200))
	}
	if s.file != mainFile && meta.Description == "" {
		meta.Description, _, _ = strings.Cut(strings.TrimLeft(body, "# \n"), "\n")
	}
	name := cmp.Or(strings.TrimSpace(meta.Name), s.Name)
	s.Description = oneLine(meta.Description, maxDescriptionChars)
	switch {
	case utf8.RuneCountInString(name) > maxNameChars || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("its name must be one line of at most %d characters", maxNameChars)
	case s.Description == "":
		return errors.New("it has no description; begin the file with the lines ---, description: WHEN TO USE IT, and ---")
	}
	s.Name, s.AllowedTools = name, toolNames(&meta.AllowedTools)
	var metadata struct{ Openclaw, Clawdbot, Moltbot, Clawdis *requirements } // OpenClaw's name, and its earlier ones
	_ = meta.Metadata.Decode(&metadata)                                       // other hosts keep all sorts of things there
	s.Inactive = cmp.Or(metadata.Openclaw, metadata.Clawdbot, metadata.Moltbot, metadata.Clawdis, &requirements{}).unmet()
	if meta.ForUsersOnly {
		s.Inactive = "it sets disable-model-invocation"
	}
	return nil
}

func oneLine(text string, chars int) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if len(text) > chars && utf8.RuneCountInString(text) > chars {
		return string([]rune(text)[:chars]) + "…"
	}
	return text
}

// toolNames reads a list, or words such as "Read, Bash(git add:*)", and drops what is in brackets.
func toolNames(node *yaml.Node) []string {
	text, depth := node.Value, 0
	for _, item := range node.Content {
		text += " " + item.Value
	}
	return strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case depth == 0 && r != ',':
			return r
		}
		return ' '
	}, text))
}

// unmet names the first thing that the machine lacks, or returns "".
func (n requirements) unmet() string {
	found := func(program string) bool { _, err := exec.LookPath(program); return err == nil }
	if len(n.OS) > 0 && !slices.Contains(n.OS, runtime.GOOS) && (runtime.GOOS != "windows" || !slices.Contains(n.OS, "win32")) {
		return "it is only for " + strings.Join(n.OS, ", ")
	}
	if n.Always {
		return ""
	}
	for _, program := range n.Requires.Bins {
		if !found(program) {
			return "it needs the program " + program
		}
	}
	for _, name := range n.Requires.Env {
		if os.Getenv(name) == "" {
			return "it needs the environment variable " + name
		}
	}
	switch {
	case len(n.Requires.AnyBins) > 0 && !slices.ContainsFunc(n.Requires.AnyBins, found):
		return "it needs one of the programs " + strings.Join(n.Requires.AnyBins, ", ")
	case len(n.Requires.Config) > 0:
		return "it needs OpenClaw's setting " + n.Requires.Config[0]
	}
	return ""
}
