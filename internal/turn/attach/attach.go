// Package attach turns a file or a stream into text that goes with a question. It decodes as devbench does.
//
// [Read] takes whatever the user names. [Mentioned] takes the @paths of a question, and only those that a [Project] shows.
package attach

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"spoor/internal/lib/fail"
	"spoor/internal/lib/textfile"
	"spoor/internal/record/event"
	"spoor/internal/turn"
)

// maxRawBytes decodes to more than the limit in any encoding: UTF-32 with CRLF takes eight bytes for one.
const maxRawBytes = 8 * (turn.MaxAttachmentBytes + 2)

// ErrFolder is why a folder is refused.
var ErrFolder = errors.New("it is a folder. Attach a file in it, or name the folder in the question")

// Project is the files under a root that are not hidden. A *devbench.Bench is one.
type Project interface {
	// IsFolder fails with fs.ErrPermission for a path that is hidden or outside the root.
	IsFolder(ctx context.Context, path string) (bool, error)
	ScanFile(ctx context.Context, path string, visit func(textfile.Block) bool) (textfile.Encoding, error)
	Complete(ctx context.Context, typed string) []string
}

// File is an attachment, and what the user should know about how it was read.
type File struct {
	event.Attachment
	// Doubt is empty unless the text may have been misread.
	Doubt string
}

// Read reads a stream, and stops early if that is over the limit.
func Read(name string, from io.Reader) (File, error) {
	raw, err := io.ReadAll(io.LimitReader(from, maxRawBytes))
	if err != nil {
		return File{}, Refusal(name, err)
	}
	var text collector
	scanner := textfile.NewScanner(textfile.Encoding{})
	scanner.Reset(bytes.NewReader(raw), int64(len(raw)), nil)
	for wanted := true; wanted && scanner.Scan(); {
		wanted = text.add(scanner.Block())
	}
	return text.file(name, scanner.Encoding(), scanner.Err())
}

func fromProject(ctx context.Context, project Project, path string) (File, error) {
	var text collector
	encoding, err := project.ScanFile(ctx, path, text.add)
	return text.file(path, encoding, err)
}

// collector joins a file's blocks.
type collector struct {
	strings.Builder
	tooLarge bool
}

func (c *collector) add(block textfile.Block) (wantsMore bool) {
	c.Write(bytes.ReplaceAll(block.Text, []byte("\r\n"), []byte("\n")))
	c.tooLarge = c.Len() > turn.MaxAttachmentBytes || block.Resumes // a line in pieces is over the limit by itself
	return !c.tooLarge
}

func (c *collector) file(name string, encoding textfile.Encoding, err error) (File, error) {
	switch {
	case err != nil:
		return File{}, Refusal(name, err)
	case strings.ContainsRune(c.String(), 0):
		return File{}, Refusal(name, textfile.ErrUndecodable)
	case c.tooLarge:
		return File{}, Refusal(name, fmt.Errorf("it is over the limit of %d KiB. Attach the part that matters, or keep it in the project, where the model can search it",
			turn.MaxAttachmentBytes>>10))
	}
	file := File{Attachment: event.Attachment{Name: strings.ToValidUTF8(name, "\uFFFD"), Text: c.String()}}
	switch encoding.Basis {
	case textfile.Guessed:
		file.Doubt = fmt.Sprintf("%s is not UTF-8, and was read as %s. If that is wrong, convert it to UTF-8", name, encoding.Name)
	case textfile.DamagedUTF8, textfile.Unknown:
		file.Doubt = name + " is not valid UTF-8, so some characters were lost. Convert it to UTF-8 if they matter"
	}
	return file, nil
}

// Refusal words why something cannot be attached, and what to do.
func Refusal(name string, cause error) error {
	var why string
	if binary, ok := errors.AsType[*textfile.BinaryError](cause); ok {
		why = "it is a " + binary.Error() + ". Only text can be attached; convert or unpack it first"
	} else if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		why = pathError.Err.Error() + ". Check the path, which starts from the current folder"
	}
	switch {
	case errors.Is(cause, context.Canceled):
		return cause
	case errors.Is(cause, textfile.ErrUndecodable):
		why = "it has NUL bytes. If it is text, convert it to UTF-8"
	}
	return fail.Errorf(fail.Usage, "cannot attach %s: %s", name, cmp.Or(why, cause.Error()))
}
