package check_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"spoor/internal/cli/check"
	"spoor/internal/lib/textfile"
)

// versions turns each {old>new} of a template into old, and into new.
func versions(template string) (before, after string) {
	change := regexp.MustCompile(`\{([^{}]*)>([^{}]*)\}`)
	template = strings.ReplaceAll(template, "'", "`")
	return change.ReplaceAllString(template, "$1"), change.ReplaceAllString(template, "$2")
}

func fixed(t *testing.T, project *check.Project, name string, setting textfile.Encoding) string {
	document, err := check.Open(name, setting)
	must(t, err)
	_, err = project.Fix(t.Context(), document)
	must(t, err)
	saved, err := os.ReadFile(name)
	must(t, err)
	return string(saved)
}

func TestFixChangesOnlyLineNumbersThatAreCertain(t *testing.T) {
	project, root := sample(t)
	for _, template := range []string{
		"a.py:{2>11} 'limit = 30'\n\nPython 2 has no limit.",
		"'a.py:{200>11}:200' 'limit = 30'",
		"'a.py:{2>11}: limit = 30'",
		"v2/a2.py:{2>11} 'limit = 30'",
		"2/2.py:{2>11} 'limit = 30'",
		"my notes 2.py:{2>11} 'limit = 30'",
		"a.py#L{2>10}-L{3>11} 'def load(): limit = 30'",
		"[a2.py:{2>11}](v2/a2.py#L{2>11}) 'limit = 30'",
		"['a.py:{2>10}-{3>11}'](src/a.py#L{2>10}-L{3>11}): 'def load(): limit = 30'",
		"[line {2>11}](my%20notes%202.py#L{2>11}) 'limit = 30'",
		"[a.py for Python 2](src/a.py#L{2>11}) 'limit = 30'",
		"配置.py 第 {2>11} 行：'limit = 30'",
		"a.py 第{２>１１}行：'limit = 30'",
		"a.py：{２>１１} 'limit = 30'",
		"a.py, строка {2>11}: 'limit = 30'",
		"'limit = 30' is on line {2>11} of a2.py.",
		"In a.py, 'def load' and 'limit = 30' are on lines {9>10} and {10>11}.",
		"| File | Line | Code |\n|---|---|---|\n| a2.py | {2>11} | 'limit = 30' |",
		"a.py:1 'import os', a.py:{1>11} 'limit = 30'",
		"a.py:{2>10}-{5>13}:\n\n'''python\ndef load():\n    limit = 30\n\n    return limit\n'''",
		"'''python\n# a2.py:{2>10}\ndef load():\n    limit = 30\n'''",
		"'''{2>10}:{3>11}:src/a.py\ndef load():\n    limit = 30\n'''",
		"'''python title=a.py\n{2>10}: def load():\n{3>11}:     limit = 30\n{4>12}:\n{5>13}:     return limit\n'''",
		"a.py:{2>10}-{3>11}:\n'''\n{2>10} | def load():\n{3>11} |     limit = 30\n'''",
		"'''\n# a.py:{3>11}\n{2>10}: def load():\n{3>11}:     limit = 30\n'''",
		"'''\na2.py:1: import os\na2.py:{3>11}: limit = 30\na2.py:{9>13}: return limit\n'''",
		"'''\ndef load():  # a.py:{2>10}\n    limit = 30  # a.py:{3>11}\n'''",
		"a.py:{2>10}:\n'''\ndef load():\n...\nreturn limit\n'''",
		"a.py:2-5:\n'''\ndef load():\n...\nreturn limit\n'''",
		"a.py:2 'same = 1'",
		"a.py:2-6 'limit = 30'",
		"'limit = 30' is at a.py:2 and a.py:11.",
		"The limit is 60: a.py:2 'limit = 30'",
		"a.py, on line two: 'limit = 30'",
	} {
		before, want := versions(template)
		name := filepath.Join(root, "doc.md")
		must(t, os.WriteFile(name, []byte(before), 0o600))
		if got := fixed(t, project, name, textfile.Encoding{}); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestFixKeepsEveryOtherByte(t *testing.T) {
	project, root := sample(t)
	const chinese, russian = "- 說明 a.py 第{２>１１}行：'limit = 30'\r\n- a.py:{3>13} 'return limit' 完\n", "Предел: a.py, строка {2>11}: 'limit = 30'\n"
	for _, c := range []struct{ encoding, template string }{
		{"", "\uFEFF'''\n# a.py:{2>11}\nlimit = 30\n'''"},
		{"", "- a.py:{2>11} 'limit = 30'\r- a.py:{3>13} 'return limit'\r"},
		{"", "\uFEFF\xff é a.py:{2>11} 'limit = 30' \xc3"},
		{"utf-16le", "\uFEFF😀\n" + chinese},
		{"utf-16be", "\uFEFF" + chinese},
		{"big5", chinese},
		{"gb18030", "😀\n" + chinese},
		{"cp1251", russian},
	} {
		setting, err := textfile.ParseSetting(c.encoding)
		must(t, err)
		before, want := versions(c.template)
		before, err = setting.Codec().NewEncoder().String(before)
		must(t, err)
		want, err = setting.Codec().NewEncoder().String(want)
		must(t, err)
		name := filepath.Join(root, "doc.md")
		must(t, os.WriteFile(name, []byte(before), 0o600))
		if got := fixed(t, project, name, setting); got != want {
			t.Errorf("%s: got %q, want %q", c.encoding, got, want)
		}
	}
}

func TestFixFollowsALinkAndKeepsTheMode(t *testing.T) {
	project, root := sample(t)
	before, want := versions("a.py:{2>11} 'limit = 30'")
	target, link := filepath.Join(root, "doc.md"), filepath.Join(root, "link.md")
	must(t, os.WriteFile(target, []byte(before), 0o600))
	must(t, os.Chmod(target, 0o754))
	must(t, os.Symlink("doc.md", link))
	got := fixed(t, project, link, textfile.Encoding{})
	_, err := os.Readlink(link)
	must(t, err)
	info, err := os.Stat(target)
	must(t, err)
	if got != want || info.Mode() != 0o754 {
		t.Errorf("%q, mode %v", got, info.Mode())
	}
}
