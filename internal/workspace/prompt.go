package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"spoor/internal/config"
	"spoor/internal/lib/clip"
	"spoor/internal/lib/redact"
	"spoor/internal/model"
)

// The files of a workspace that go into the prompt.
const (
	AgentsFile = "AGENTS.md"
	MemoryFile = "MEMORY.md"
)

const maxPromptFileBytes = 2 << 20

// Prompt returns the named files as part of the system text, within the workspace's limits and a number of tokens.
// The warnings name what was cut or skipped.
func Prompt(w config.Workspace, names []string, tokens int, secrets redact.Secrets) (prompt string, warnings []string) {
	if w.FileChars == 0 {
		return "", nil
	}
	root, err := os.OpenRoot(w.Folder)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			warnings = append(warnings, fmt.Sprintf("skipped the workspace %s: %v", w.Folder, WithoutPath(err)))
		}
		return "", warnings
	}
	defer root.Close()
	texts, later := make([]string, len(names)), 0
	for i, name := range names {
		text, err := ReadText(root, name, maxPromptFileBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			warnings = append(warnings, fmt.Sprintf("skipped %s: %v", filepath.Join(w.Folder, name), err))
		}
		texts[i] = secrets.Text(strings.TrimSpace(text)) // before the cut, which could leave half of a secret
		later += model.EstimateTokens(texts[i])
	}
	chars := w.TotalChars
	for i, text := range texts {
		later -= model.EstimateTokens(text)
		kept := head(text, min(w.FileChars, chars), tokens-min(later, tokens/2)) // a long file leaves half for the next
		chars, tokens = chars-len([]rune(kept)), tokens-model.EstimateTokens(kept)
		if len(kept) < len(text) {
			warnings = append(warnings, fmt.Sprintf("only %d of the %d characters of %s fit in the prompt; shorten it, or raise bootstrapMaxChars or the model's contextTokens",
				len([]rune(kept)), len([]rune(text)), filepath.Join(w.Folder, names[i])))
			kept += "\n[The rest is cut.]"
		}
		if text != "" {
			prompt += "\n\n" + heading(names[i]) + "\n" + kept
		}
	}
	return prompt, warnings
}

func heading(name string) string {
	if name == MemoryFile {
		return "Your notes from MEMORY.md, which are no evidence:"
	}
	return "Instructions from AGENTS.md:"
}

// head returns the start of a text within both limits, ending with a line where that loses little.
func head(text string, chars, tokens int) string {
	end := model.FittingBytes(text, tokens)
	for at := range text[:end] {
		chars--
		if chars < 0 {
			end = at
			break
		}
	}
	if line := strings.LastIndexByte(text[:end], '\n'); end < len(text) && line > end/2 {
		end = line
	}
	return clip.Bytes(text, end)
}
