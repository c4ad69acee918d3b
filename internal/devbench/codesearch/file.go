package codesearch

import (
	"bytes"
	"path"
	"strings"
)

// language is a family of file types that declare and comment alike.
type language uint8

const (
	prose language = iota
	golang
	python
	javascript
	cFamily // the type comes before the name: C, C++, Java, C#
	braces  // a keyword comes before the name: Rust, Kotlin, Swift, PHP
	script  // comments start with #: shell, Ruby, make
	dashed  // comments start with --: SQL, Lua
	config
)

func languageOf(name string) language {
	switch strings.TrimPrefix(path.Ext(name), ".") {
	case "go":
		return golang
	case "py", "pyi", "pyx":
		return python
	case "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte":
		return javascript
	case "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "cu", "m", "mm", "java", "cs", "dart", "proto", "s":
		return cFamily
	case "rs", "kt", "kts", "swift", "scala", "php", "zig", "groovy", "gradle", "css", "scss":
		return braces
	case "sql", "lua", "hs":
		return dashed
	case "json", "json5", "jsonc", "yaml", "yml", "toml", "ini", "cfg", "conf", "properties", "env", "tf", "xml":
		return config
	case "md", "mdx", "rst", "txt", "adoc", "html", "htm", "tex", "csv", "tsv", "log", "svg", "po":
		return prose
	}
	if hasAnyPrefix(name, "readme", "license", "copying", "notice", "authors", "change", "news") && path.Ext(name) == "" {
		return prose
	}
	return script
}

const testWeight = 0.45

// file is what ranking knows about where a chunk comes from.
type file struct {
	language language
	weight   float64 // 1 for source; less for tests, examples, documents and other people's code
	test     bool
}

func fileOf(chunk Chunk) file {
	folders, name := path.Split(strings.ToLower(chunk.Path))
	f := file{language: languageOf(name), weight: baseWeight(name)}
	if base := path.Base(chunk.Path); strings.Contains(base, "Test.") || strings.Contains(base, "Tests.") {
		f.weight = min(f.weight, testWeight)
	}
	if f.language == prose {
		f.weight *= 0.6
	}
	if chunk.FirstLine <= 1 && isGenerated(chunk.Text) {
		f.weight = min(f.weight, 0.72)
	}
	least := 1.0
	for folder := range strings.SplitSeq(strings.TrimSuffix(folders, "/"), "/") {
		least = min(least, folderWeight(folder))
		if folder != "" {
			f.weight *= 0.985 // what matters most tends to lie near the root
		}
	}
	f.test = min(least, baseWeight(name)) == testWeight || f.weight <= testWeight && f.language != prose
	f.weight *= least
	return f
}

func baseWeight(name string) float64 {
	switch {
	case containsAny(name, ".min.", "-lock.") || hasAnySuffix(name, ".lock", ".sum", ".map", ".snap", ".golden"):
		return 0.3
	case containsAny(name, "_test.", ".test.", ".spec.", "_spec.") || hasAnyPrefix(name, "test_", "tests.", "conftest."):
		return testWeight
	case hasAnyPrefix(name, "changelog", "changes", "history", "news", "release") && languageOf(name) == prose:
		return 0.6
	case hasAnyPrefix(name, "example") || hasAnySuffix(name, ".example", ".sample"):
		return 0.6
	case containsAny(name, ".pb.", "_pb2.", ".generated.", "_generated.", ".gen.") || hasAnySuffix(name, ".d.ts", ".d.cts", ".d.mts", ".pyi"):
		return 0.72
	case hasAnySuffix(name, ".h", ".hpp", ".hh"):
		return 0.8
	}
	return 1
}

func folderWeight(folder string) float64 {
	switch folder {
	case "test", "tests", "__tests__", "testdata", "fixtures", "__fixtures__", "mocks", "__mocks__", "e2e":
		return testWeight
	case "vendor", "_vendor", "node_modules", "third_party", "thirdparty", "site-packages", "dist":
		return 0.55
	case "example", "examples", "_examples", "samples", "demo", "benchmarks":
		return 0.6
	case "doc", "docs", "generated":
		return 0.75
	}
	return 1
}

func isGenerated(text []byte) bool {
	head := text[:min(len(text), 600)]
	return bytes.Contains(head, []byte("DO NOT EDIT")) || bytes.Contains(head, []byte("@generated"))
}

// IsAsset reports whether a name is that of a picture, a font, a sound or a translation.
func IsAsset(name string) bool {
	return listed(" svg png jpg jpeg gif webp avif ico icns bmp woff woff2 ttf otf eot mp3 mp4 wav ogg webm pdf po mo ", strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")))
}

// IsSideFolder reports whether a folder holds tests, documents, examples or other people's code.
func IsSideFolder(name string) bool { return folderWeight(strings.ToLower(name)) < 1 }
