package devbench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

func TestEverySpellingOfAPathNamesTheSameFile(t *testing.T) {
	h := project(t, files{"src/config.go": "package src\n"})
	t.Chdir(t.TempDir())
	for _, path := range []string{"src/config.go", "./src/config.go", `src\config.go`, "src//x/../config.go", h.root + "/src/config.go"} {
		h.read(path).shows("src/config.go (lines 1-1 of 1)", "1: package src")
	}
	for _, path := range []string{"config.go", "src/confg.go", "SRC/Config.py"} {
		h.read(path).fails("did you mean src/config.go").lacks(h.root)
	}
	h.read("src/config.go:1").fails("start_line=1")
	h.read("src").fails("list_files")
}

func TestEncodedFilesAreReadAndSearched(t *testing.T) {
	for _, c := range []struct {
		codec       encoding.Encoding
		words, note string
	}{
		{unicode.UTF8BOM, "主力模型", ""},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "主力模型", ""},
		{traditionalchinese.Big5, "請不要修改這個檔案的內容", "guessed as Big5"},
		{simplifiedchinese.GBK, "请不要修改这个文件的内容", "guessed as GBK"},
		{charmap.Windows1251, "Основная модель задана здесь", "guessed as CP1251"},
	} {
		raw, err := c.codec.NewEncoder().String("first\r\nneedle " + c.words + "\r\n")
		must(t, err)
		h := project(t, files{"a.txt": raw})
		for _, r := range []reply{h.read("a.txt"), h.search("needle"), h.search(c.words)} {
			r.shows("2: needle "+c.words, c.note).lacks("\r", "\uFEFF")
		}
	}
}

func TestAnUnclearEncodingPointsToTheSetting(t *testing.T) {
	for _, c := range []struct{ name, raw, query, note, setting, line string }{
		{"no guess", "\x81\xFF\x90\xFF\x8D\n", "Ѓя", "cannot tell", "cp1251", "1: ЃяђяЌ"},
		{"a wrong guess", "G\xB3\xF3wny model\n", "Główny", "guessed", "cp1250", "1: Główny model"},
		{"UTF-16 without a mark", "i\x00d\x00\x3B\x4E\x9B\x52\n\x00", "id", "a.txt", "utf-16le", "1: id主力"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := project(t, files{"a.txt": c.raw})
			h.read("a.txt").shows(c.note, "`encoding` setting")
			h.search(c.query).shows(c.note, "`encoding` setting")
			serve(t, Options{Root: h.root, Encoding: c.setting}).read("a.txt").shows(c.line, "read as")
		})
	}
}

func TestABinaryGivesOnlyItsSizeAndType(t *testing.T) {
	h := project(t, files{"a.bin": "\x7FELF\x00\x00\x00needle"})
	h.read("a.bin").shows("application/x-elf", "13 bytes").lacks("needle")
	h.search("needle").lacks("a.bin")
}

func TestLongLinesAreClippedVisiblyAndSearchedWhole(t *testing.T) {
	half := strings.Repeat("x ", 300_000)
	h := project(t, files{"wide.js": half + "inside_wide " + half + "\nafter_wide\n"})
	for _, r := range []reply{h.read("wide.js").shows(clipMark, "2: after_wide"), h.search("inside_wide").shows("wide.js:1: "+clipMark, "inside_wide")} {
		if len(r.text) > pageBytes {
			t.Errorf("the result has %d bytes", len(r.text))
		}
	}
	h.search("after_wide").shows("wide.js:2: after_wide")
}

func TestReadsSayWhereToGoOn(t *testing.T) {
	var text strings.Builder
	for n := range 50_000 {
		fmt.Fprintf(&text, "row-%d\n", n+1)
	}
	h := project(t, files{"big.txt": text.String(), "empty": ""})
	h.read("big.txt").shows("lines 1-200 of 50000", "start_line=201").lacks("row-201")
	h.call("read_file", args{"path": "big.txt", "start_line": 49_999}).shows("50000: row-50000").lacks("go on")
	h.call("read_file", args{"path": "big.txt", "end_line": -1}).shows("go on").lacks("row-9999")
	h.call("read_file", args{"path": "big.txt", "start_line": 50_001}).fails("ends at line 50000")
	h.call("read_file", args{"path": "big.txt", "start_line": 9, "end_line": 3}).fails("before start_line")
	h.search("row-").shows("Matching lines: 50000.", "offset=50")
	h.read("empty").shows("is empty")
}

func TestAHugeFileIsNotReadToItsEndAndHasNoVersion(t *testing.T) {
	h := project(t, files{"huge.log": strings.Repeat("row\n", 100_000)})
	must(t, os.Truncate(filepath.Join(h.root, "huge.log"), 1<<30))
	r := h.call("read_file", args{"path": "huge.log", "end_line": 20}).shows("of a file of 1024 MiB", "start_line=21")
	if r.files[0].Version != "" || h.bench.Version("huge.log") != "" {
		t.Error("a file that was not hashed has a version")
	}
}

func TestIgnoredFilesAreLeftOutUnlessNamed(t *testing.T) {
	h := project(t, files{
		".gitignore": "node_modules/\n*.log\n", "node_modules/x/a.js": "needle", "src/.gitignore": "!keep.log",
		"src/keep.log": "needle", "src/drop.log": "needle",
	})
	for _, r := range []reply{h.list(), h.search("needle"), h.call("list_files", args{"path": "src", "pattern": "*.log"})} {
		r.shows("src/keep.log").lacks("node_modules", "drop.log")
	}
	h.read("src/drop.log").shows("1: needle")
	h.call("search_code", args{"query": "needle", "path": "node_modules"}).shows("node_modules/x/a.js:1:")
}

func TestPartialResultsAreLabelled(t *testing.T) {
	h := project(t, files{strings.Repeat("d/", maxDepth+1) + "a": "needle"})
	for n := range listRows + 10 {
		h.write(files{fmt.Sprintf("many/%d.txt", n): ""})
	}
	h.call("list_files", args{"path": "many"}).shows("10 more are not shown")
	h.call("list_files", args{"pattern": "*.txt"}).shows("10 more are not shown")
	h.search("needle").shows("Partial result", "64 deep")
	h.bench.walkTimeout = 0
	h.search("needle").shows("time ran out")
	h.list().shows("time ran out")
}

func BenchmarkSearchOfGoSource(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	h := serve(b, Options{Root: filepath.Join(strings.TrimSpace(string(goroot)), "src")})
	for name, arguments := range map[string]args{
		"literal": {"query": "DefaultMaxHeaderBytes"},
		"regex":   {"query": `func \w+BasicAuth\(`, "regex": true},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				h.call("search_code", arguments).shows("net/http/")
			}
		})
	}
}

func BenchmarkNewAndFirstRead(b *testing.B) {
	root := project(b, files{"src/a.py": strings.Repeat("x = 1\n", 30)}).root
	for b.Loop() {
		bench, err := New(Options{Root: root})
		must(b, err)
		_, err = bench.handle(b.Context(), (*openBench).readFile, []byte(`{"path":"src/a.py"}`))
		must(b, err)
	}
}
