package chat

import (
	"context"
	"fmt"
	"strings"
	"time"

	"spoor/internal/cli/terminal"
	"spoor/internal/record/event"
	"spoor/internal/turn/attach"
)

// completionTimeout keeps the prompt alive on a slow disk.
const completionTimeout = 2 * time.Second

// openProject opens the next turn's root. The caller must close it.
func (c *Chat) openProject(ctx context.Context) (attach.Project, error) {
	scope, err := c.scope(ctx)
	if err != nil {
		return nil, err
	}
	return c.OpenProject(scope.Root())
}

// attachments reads the files that a question names with an @, and says which they are.
func (c *Chat) attachments(ctx context.Context, question string) ([]event.Attachment, error) {
	if !strings.Contains(question, "@") {
		return nil, nil
	}
	project, err := c.openProject(ctx)
	if err != nil {
		return nil, err
	}
	files, err := attach.Mentioned(ctx, project, question, c.progress.Note)
	var attachments []event.Attachment
	for _, file := range files {
		attachments = append(attachments, file.Attachment)
		c.progress.Note(fmt.Sprintf("attached %s (%s)", file.Name, terminal.Count(len(file.Text), "byte")))
		if file.Doubt != "" {
			c.progress.Note("warning: " + file.Doubt)
		}
	}
	return attachments, err
}

// complete is what Tab does, at a position that counts characters: it finishes an @path, or a command.
func (c *Chat) complete(line string, position int) (head string, completions []string, tail string) {
	typed := string([]rune(line)[:position])
	tail = line[len(typed):]
	head, begun, found := attach.Begun(typed)
	if !found {
		return "", commandsLike(typed), tail
	}
	ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
	defer cancel()
	project, err := c.openProject(ctx)
	if err != nil { // the next question reports it
		return head, nil, tail
	}
	for _, path := range project.Complete(ctx, begun) {
		completions = append(completions, attach.Spell(path))
	}
	return head, completions, tail
}
