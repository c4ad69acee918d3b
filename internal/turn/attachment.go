package turn

import (
	"slices"
	"strings"
	"unicode/utf8"

	"spoor/internal/agent"
	"spoor/internal/lib/redact"
	"spoor/internal/record/event"
)

const (
	// MaxAttachmentBytes bounds a question's attachments together. It is about half of a large window.
	MaxAttachmentBytes = 256 << 10
	maxAttachments     = 32
	maxNameBytes       = 1024
)

func checkAttachments(attachments []event.Attachment) error {
	if len(attachments) > maxAttachments {
		return usagef("a question takes at most %d attachments; leave some out", maxAttachments)
	}
	size := 0
	for _, a := range attachments {
		switch {
		case a.Name == "" || len(a.Name) > maxNameBytes:
			return usagef("each attachment needs a name of at most %d bytes, such as trace.txt", maxNameBytes)
		case !isText(a.Name) || !isText(a.Text):
			return usagef("the attachment %.80q is not UTF-8 text; convert it", a.Name)
		}
		size += len(a.Text)
	}
	if size > MaxAttachmentBytes {
		return usagef("the attachments are over the limit of %d KiB together; attach only the parts that matter", MaxAttachmentBytes>>10)
	}
	return nil
}

// withoutSecrets redacts attachments as a tool's result would be.
func withoutSecrets(attachments []event.Attachment) []event.Attachment {
	attachments = slices.Clone(attachments)
	for i, a := range attachments {
		attachments[i].Text = redact.Known.Text(a.Text)
	}
	return attachments
}

func isText(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// checkAttachmentsFit leaves half of the window for the instructions, the results and the answer.
func (r Request) checkAttachmentsFit(window int) error {
	if tokens := agent.AttachmentTokens(r.Attachments); tokens > window/2 && r.Report == nil {
		return usagef("the attachments take about %d tokens, and may take %d, half of the model's window. Attach only the parts that matter, or raise the model's contextTokens",
			tokens, window/2)
	}
	return nil
}
