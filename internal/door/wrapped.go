package door

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"
)

// looksWrapped spots a reply that is not the file as it stands, though the server calls it a success:
// an error in words, or the file under a heading, in a fence or in JSON. Its lines are not the file's.
func looksWrapped(file, text string) bool {
	name := strings.ToLower(path.Base(strings.ReplaceAll(file, `\`, "/")))
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	first, _, _ := strings.Cut(text, "\n")
	first = strings.ToLower(strings.TrimSpace(first))
	isFenced := strings.HasPrefix(first, "```") && strings.HasSuffix(text, "\n```") && path.Ext(name) != ".md"
	return isFenced || isHeading(first, name) || strings.Count(text, "\n") < 3 && isComplaint(first) || isEnvelope(text, name)
}

// isHeading takes a comment or a statement that names the file for the file's own.
func isHeading(line, name string) bool {
	line = strings.Trim(line, "=-*[]<>`: \t📄")
	before, after, named := strings.Cut(line, name)
	if !named || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
		return false
	}
	isAlone := after == "" && strings.Contains(name, ".") && !strings.ContainsAny(before, " =:(\"'")
	return isAlone || beginsWith(before, "file", "filename", "path", "content", "contents", "read", "reading", "here", "successfully", "файл", "содержимое", "文件")
}

func isComplaint(line string) bool {
	return beginsWith(strings.TrimLeft(line, "[❌⚠️ "), "error", "errno", "enoent", "eacces", "failed", "cannot", "could not", "unable to", "no such file",
		"not found", "file not found", "access denied", "permission denied", "ошибка", "错误", "錯誤", "文件不存在") ||
		slices.ContainsFunc([]string{"not found", "does not exist", "не найден"}, func(end string) bool { return strings.HasSuffix(strings.TrimSuffix(line, "."), end) })
}

// beginsWith wants a whole word of prose: error_code and error = 1 do not begin with error.
func beginsWith(line string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		rest, found := strings.CutPrefix(line, word)
		return found && (rest == "" || strings.IndexAny(rest, " :：,") == 0 && !strings.HasPrefix(rest, " =") ||
			strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Han, r) }))
	})
}

// isEnvelope asks more of a JSON file, which may have such keys of its own.
func isEnvelope(text, name string) bool {
	var members map[string]json.RawMessage
	if !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &members) != nil {
		return false
	}
	has := func(keys string) bool {
		return slices.ContainsFunc(strings.Fields(keys), func(key string) bool { return members[key] != nil })
	}
	holdsJSON := bytes.HasPrefix(members["content"], []byte(`"{`)) || bytes.HasPrefix(members["content"], []byte(`"[`))
	return has("content contents text data result lines error") &&
		(!strings.HasPrefix(path.Ext(name), ".json") || holdsJSON || has("path file filename success"))
}
