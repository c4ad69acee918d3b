package door

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"spoor/internal/config"
	"spoor/internal/door/internal/upstream"
	"spoor/internal/lib/excerpt"
	"spoor/internal/record/event"
)

// maxNumberedBytes is more than any window holds, so later lines would be clipped anyway.
const maxNumberedBytes = 1 << 20

// sourceOf says which lines of which files a result holds. It is nil when the tool is not about files.
func (a attempt) sourceOf(answer upstream.Result, turnRoot string) *event.Source {
	source := &event.Source{Server: a.tool.Server, Files: answer.Files, Echo: answer.Echo, Search: answer.Search}
	if bench := a.tool.route.connection.launch.Bench; bench != nil {
		source.Root = bench.Root
		return source
	}
	if a.paths != nil {
		source.Root = a.paths.Root
	}
	reader, isReader := a.tool.reader()
	switch {
	case answer.Files != nil: // the server has said which lines these are, if any
	case isReader && answer.Bare:
		if file, ok := readFile(reader, a.call.Args, answer.Text); ok {
			source.Root, file.Path = locate(file.Path, source.Root, turnRoot)
			source.Files = []excerpt.File{file}
		}
	case !isReader && answer.Search == nil && !a.tool.soundsLikeFiles():
		return nil
	}
	return source
}

func (t *Tool) reader() (config.Reader, bool) {
	if t.method != upstream.CallTool {
		return config.Reader{}, false
	}
	for _, reader := range t.route.entry.Readers {
		if reader.Tool == t.Raw {
			return reader, true
		}
	}
	return config.Reader{}, t.Raw == "read_file" || t.Raw == "read_text_file"
}

// soundsLikeFiles errs towards yes, which asks more of the answer.
func (t *Tool) soundsLikeFiles() bool {
	name := strings.ToLower(t.Raw)
	return slices.Contains(t.schema.Properties(), "path") ||
		slices.ContainsFunc(strings.Fields("file directory search_code grep glob"), func(word string) bool {
			return strings.Contains(strings.ReplaceAll(name, "profile", ""), word)
		})
}

// readFile numbers the lines of a reading tool's result. It declines when they could be any part of the file.
func readFile(reader config.Reader, args json.RawMessage, text string) (excerpt.File, bool) {
	var given map[string]any
	if json.Unmarshal(args, &given) != nil {
		return excerpt.File{}, false
	}
	pathArgument := cmp.Or(reader.Path, "path")
	path, _ := given[pathArgument].(string)
	file, head := excerpt.File{Path: path}, text
	if len(head) > maxNumberedBytes {
		head = head[:strings.LastIndexByte(head[:maxNumberedBytes], '\n')+1]
	}
	whole := true
	for name, value := range given {
		whole = whole && (name == pathArgument || name == "encoding" && isTextEncoding(value) || value == nil)
	}
	first, hasFirst := given[reader.FirstLine].(float64)
	switch {
	case reader.Numbered:
		file.Lines = selfNumbered(head)
	case looksNumbered(head) || looksWrapped(path, head):
	case hasFirst && reader.FirstLine != "" && first >= 1 && first < 1<<31:
		file.Lines = numberFrom(int(first), head)
	case whole:
		file.Lines, file.Version = numberFrom(1, head), fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
	}
	return file, namesOneFile(path) && len(file.Lines) > 0
}

func isTextEncoding(value any) bool {
	name := strings.ToLower(fmt.Sprint(value))
	return !strings.HasPrefix(name, "base") && name != "hex"
}

// namesOneFile declines link/../a, which is not a, and a path that would add lines to a reply that repeats it.
func namesOneFile(path string) bool {
	return path != "" && !strings.ContainsFunc(path, unicode.IsControl) && !strings.Contains(strings.TrimLeft(filepath.ToSlash(path), "./"), "/../")
}

func numberFrom(number int, text string) []excerpt.Line {
	var lines []excerpt.Line
	start := len(text) - len(strings.TrimPrefix(text, "\ufeff"))
	for line := range strings.Lines(text[start:]) {
		lines = append(lines, excerpt.Line{Number: number + len(lines), Start: start, End: start + len(strings.TrimRight(line, "\r\n"))})
		start += len(line)
	}
	return lines
}

// selfNumbered reads lines such as "12: text", "  12<tab>text" and "12 | text". Others are the server's own remarks.
func selfNumbered(text string) []excerpt.Line {
	var lines []excerpt.Line
	for _, line := range numberFrom(1, text) {
		row := strings.TrimLeft(text[line.Start:line.End], " ")
		rest := strings.TrimLeft(row, "0123456789")
		number, err := strconv.Atoi(row[:len(row)-len(rest)])
		for _, mark := range []string{": ", ":", "\t", " | ", " |", "| ", "|", "→"} {
			if content, marked := strings.CutPrefix(rest, mark); marked && err == nil {
				lines = append(lines, excerpt.Line{Number: number, Start: line.End - len(content), End: line.End})
				break
			}
		}
	}
	return lines
}

// looksNumbered spots a server that numbers lines under a heading, where counting from the top would be off.
func looksNumbered(text string) bool {
	lines := selfNumbered(text[:min(len(text), 2000)])
	return len(lines) >= 2 && lines[1].Number == lines[0].Number+1 && strings.Count(text[:lines[0].Start], "\n")+1 != lines[0].Number &&
		2*len(lines) > strings.Count(text[:min(len(text), 2000)], "\n")
}

// locate makes a path relative to the root that is known to hold it.
func locate(path, scopeRoot, turnRoot string) (root, relative string) {
	if filepath.IsAbs(path) {
		for _, root := range []string{scopeRoot, turnRoot} {
			if relative, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(relative) {
				return root, filepath.ToSlash(relative)
			}
		}
		scopeRoot = ""
	}
	return scopeRoot, filepath.ToSlash(filepath.Clean(path))
}
