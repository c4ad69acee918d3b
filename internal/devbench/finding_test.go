package devbench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheIndexFollowsEveryChangeToTheFiles(t *testing.T) {
	for name, settle := range map[string]bool{"just written": false, "settled": true} {
		t.Run(name, func(t *testing.T) {
			h := project(t, files{"a/limits.py": "# The walrus quota.\nQUOTA = 1\n", "b.py": "# The otter slide.\nx = 1\n"})
			if settle {
				h.bench.settleTime = 0
			}
			h.search("What is the walrus quota?").shows("a/limits.py:2")

			path := filepath.Join(h.root, "a/limits.py")
			before, err := os.Stat(path)
			must(t, err)
			for edited := false; !edited; { // until the file system's clock has moved on
				h.write(files{"a/limits.py": "# The badger burrow\nDEPTH = 2\n"})
				after, err := os.Stat(path)
				must(t, err)
				edited = !settle || after.ModTime().After(before.ModTime())
			}
			must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
			h.search("How deep is the badger burrow?").shows("a/limits.py:2: DEPTH")

			must(t, os.Rename(filepath.Join(h.root, "b.py"), filepath.Join(h.root, "c.py")))
			h.search("Where is the otter slide?").shows("c.py:1").lacks("b.py")
			h.write(files{".gitignore": "c.py\n"})
			h.search("Where is the otter slide?").shows("otter", "Left out:").lacks("c.py")
		})
	}
}

func TestAFileIsReadBySymbolAndListedAsAnOutline(t *testing.T) {
	source := "import os\n\nclass Till:\n    # Rings.\n    def open(self):\n        cents = 1\n        return cents\n\ndef open():\n    pass\n"
	for name, text := range map[string]string{"clean": source, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
		t.Run(name, func(t *testing.T) {
			h := project(t, files{"till.py": text, "notes.txt": "Just words.\n", ".env": "KEY=1\n", "wide.py": "x = '" + strings.Repeat("a", 600_000) + "'\n" + text})
			h.call("read_file", args{"path": "wide.py", "symbol": "Till.open"}).shows("lines 5-8 of 11")
			h.call("read_file", args{"path": "till.py", "symbol": "Till.open"}).shows("lines 4-7 of 10").lacks("pass", "go on", "also")
			h.call("read_file", args{"path": "till.py", "symbol": "open"}).shows("lines 4-7", "also declared at line 9")
			h.call("read_file", args{"path": "till.py", "symbol": "shut"}).fails("list_files with this path")
			h.call("list_files", args{"path": "till.py"}).shows("3: class Till:", "5:     def open(self):", "9: def open():").lacks("cents")
			h.call("list_files", args{"path": "notes.txt"}).shows("use read_file")
			h.call("list_files", args{"path": ".env"}).fails("hidden")
		})
	}
}

func TestTheRootListingOpensCodeBeforePicturesAndTests(t *testing.T) {
	content := files{}
	for i := range 90 {
		for _, name := range []string{"public/i%d.svg", "tests/t%d.ts", "src/app/lib/l%d.ts", "src/app/api/a%d.ts"} {
			content[fmt.Sprintf(name, i)] = "x\n"
		}
	}
	h := project(t, content)
	h.call("list_files", args{}).shows("src/app/lib/l89.ts", "src/app/api/a89.ts", "public/\n", "tests/\n").lacks(".svg")
	h.call("list_files", args{"path": "public"}).shows("public/i89.svg")
}
