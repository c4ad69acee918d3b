package skill

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"spoor/internal/door"
	"spoor/internal/lib/rank"
	"spoor/internal/model"
	"spoor/internal/workspace"
)

// ToolName is the tool that loads a skill.
const ToolName = "skill_read"

const (
	maxFilesListed = 30
	maxSuggestions = 5
	promptHeading  = "\n\nSkills. When one fits the question, load it with skill_read first:"
)

// Prompt lists skills within a number of tokens. Descriptions are shortened before any skill is left out.
// The warning says if either happened.
func Prompt(active []Skill, tokens int) (prompt, warning string) {
	if len(active) == 0 {
		return "", ""
	}
	const advice = " to fit the model's window; choose fewer with the agent's skills list"
	for _, chars := range []int{maxDescriptionChars, 400, 200, 100, 50, 0} {
		var list strings.Builder
		list.WriteString(promptHeading)
		for _, s := range active {
			list.WriteString("\n- " + s.Name)
			if chars > 0 {
				list.WriteString(": " + oneLine(s.Description, chars))
			}
		}
		if prompt = list.String(); model.EstimateTokens(prompt) <= tokens {
			return prompt, warning
		}
		warning = fmt.Sprintf("the descriptions of %d skills were cut%s", len(active), advice)
	}
	prompt = prompt[:max(strings.LastIndexByte(prompt[:model.FittingBytes(prompt, tokens)], '\n'), len(promptHeading))]
	left := len(active) - strings.Count(prompt, "\n- ")
	return prompt + fmt.Sprintf("\n%d more: give skill_read a few words as the name to find one.", left), fmt.Sprintf("%d skills were left out of the prompt%s", left, advice)
}

// Tool returns skill_read. It asks for the active skills at each call, so that one turned off meanwhile is gone.
func Tool(active func() []Skill, pageTokens int) door.Builtin {
	return door.Builtin{
		Name: ToolName, Description: "Load a skill's instructions, or with path another file of that skill.",
		Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"path":{"type":"string"},"start_line":{"type":"integer"}},"required":["name"]}`),
		Run: func(_ context.Context, raw json.RawMessage) (string, error) {
			var args struct {
				Name, Path string
				StartLine  float64 `json:"start_line"`
			}
			if err := json.Unmarshal(raw, &args); err != nil {
				return "", err
			}
			s, err := find(active(), args.Name)
			if err != nil {
				return "", err
			}
			text, err := s.read(args.Path)
			if err != nil {
				return "", err
			}
			return workspace.Page(text, int(min(args.StartLine, 1e9)), 0, pageTokens, "start_line")
		},
	}
}

func find(active []Skill, name string) (Skill, error) {
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if i := slices.IndexFunc(active, func(s Skill) bool { return same(s.Name, strings.TrimSpace(name)) }); i >= 0 {
			return active[i], nil
		}
	}
	entries := make([]string, len(active))
	for i, s := range active {
		entries[i] = s.Name + ": " + oneLine(s.Description, 200)
	}
	var closest []string
	for _, i := range rank.Best(oneLine(name, 200), entries, maxSuggestions) {
		closest = append(closest, entries[i])
	}
	if closest == nil {
		closest = entries[:min(len(entries), maxSuggestions)]
	}
	return Skill{}, errors.New(strings.Join(append([]string{"no skill has that name. The nearest:"}, closest...), "\n- "))
}

// read returns one of the skill's files. A missing file and a forbidden one get the same error.
func (s Skill) read(name string) (string, error) {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "{baseDir}/"), filepath.Dir(s.Path)+string(filepath.Separator))
	if name = path.Clean(strings.ReplaceAll(name, `\`, "/")); name == "." || name == s.file {
		body, err := s.Body()
		if files := s.files(); len(files) > 0 {
			body = strings.TrimRight(body, "\n") + "\n\nIts other files, for path: " + strings.Join(files, ", ")
		}
		return body, err
	}
	if s.Folder() != "" && filepath.IsLocal(name) && !slices.ContainsFunc(strings.Split(name, "/"), hidden) {
		if text, err := s.text(name); err == nil {
			return text, nil
		} else if slices.Contains(s.files(), name) {
			return "", fmt.Errorf("that file cannot be read: %w", err)
		}
	}
	return "", fmt.Errorf("the skill has no such file. It has: %s", strings.Join(append([]string{s.file}, s.files()...), ", "))
}

// files lists the first of the skill's other files.
func (s Skill) files() []string {
	root, err := workspace.Open(s.base, s.inner)
	if err != nil {
		return nil
	}
	defer root.Close()
	var files []string
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed cannot be read either
		switch {
		case s.Folder() == "" || len(files) == maxFilesListed:
			return fs.SkipAll
		case err != nil || name != "." && entry.IsDir() && hidden(entry.Name()):
			return fs.SkipDir
		case entry.Type().IsRegular() && name != mainFile && !hidden(entry.Name()):
			files = append(files, name)
		}
		return nil
	})
	return files
}
