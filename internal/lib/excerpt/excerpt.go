// Package excerpt says which bytes of a tool result are which lines of which file.
// Evidence is read through these spans, so only text that the model was shown can count.
package excerpt

import (
	"encoding/json"
	"slices"
	"strings"
)

// The keys of an MCP result's _meta.
const (
	// MetaKey lists the result's []File.
	MetaKey = "spoor/files"
	// EchoKey has the part of the result that only repeats the call's own words, as a note on a miss does.
	EchoKey = "spoor/echo"
	// SearchKey has the Search that gave the result.
	SearchKey = "spoor/search"
)

// File is the part of one file that a result shows.
type File struct {
	// Path is relative to the server's root, with forward slashes.
	Path string `json:"path"`
	// Version changes whenever the file does. It is empty when the server cannot tell.
	Version string `json:"version,omitempty"`
	Lines   []Line `json:"lines"`
	// Commit is set when this is no file, but what the result shows of a commit. Path is then its whole hash,
	// and the Lines count its rows, of which the first names it.
	Commit bool `json:"commit,omitempty"`
}

// Line places one line of a file at text[Start:End] of the result.
type Line struct {
	Number, Start, End int
}

// MarshalJSON writes [number, start, end], since a record holds very many of them.
func (l Line) MarshalJSON() ([]byte, error) {
	return json.Marshal([3]int{l.Number, l.Start, l.End})
}

// UnmarshalJSON reads [number, start, end].
func (l *Line) UnmarshalJSON(data []byte) error {
	var triple [3]int
	err := json.Unmarshal(data, &triple)
	*l = Line{Number: triple[0], Start: triple[1], End: triple[2]}
	return err
}

// In returns the line's text, or false when the span does not lie inside text.
func (l Line) In(text string) (string, bool) {
	if l.Number < 1 || l.Start < 0 || l.Start > l.End || l.End > len(text) {
		return "", false
	}
	return text[l.Start:l.End], true
}

// Builder writes a result and keeps the spans of the file lines in it.
// Everything written must be valid UTF-8, or JSON transport would move the spans.
type Builder struct {
	strings.Builder
	// Echo is what goes under EchoKey.
	Echo string
	// Search is what goes under SearchKey. It is nil unless the result is a search's.
	Search *Search
	files  []File
}

// WriteLine appends text and notes that it is line number of path.
func (b *Builder) WriteLine(path, version string, number int, text string) {
	line := Line{Number: number, Start: b.Len(), End: b.Len() + len(text)}
	b.WriteString(text)
	for i := range b.files {
		if b.files[i].Path == path {
			b.files[i].Lines = append(b.files[i].Lines, line)
			return
		}
	}
	b.files = append(b.files, File{Path: path, Version: version, Lines: []Line{line}})
}

// WriteCommitRow appends text and notes that it is a row of the commit with that hash.
func (b *Builder) WriteCommitRow(hash string, number int, text string) {
	b.WriteLine(hash, "", number, text)
	b.files[slices.IndexFunc(b.files, func(f File) bool { return f.Path == hash })].Commit = true
}

// Files returns the spans written so far.
func (b *Builder) Files() []File { return b.files }

// Search says what one search covered, so that a denial or a count can show its grounds.
type Search struct {
	Query string `json:"query"`
	// Path is the folder or file that was searched, or "." for the whole root.
	Path    string `json:"path"`
	Matches int    `json:"matches"`
	// Found is FoundUses or FoundMessage when the hits are more than a guess at what the query means.
	Found string `json:"found,omitempty"`
	// Omitted says what was left out, in a few words for each kind.
	Omitted []string `json:"omitted"`
	// Server is the MCP server that searched. It is set only in a turn's list.
	Server string `json:"server,omitempty"`
}

// The values of Search.Found.
const (
	// FoundUses is for a list of the places that use the name that was asked about.
	FoundUses = "uses"
	// FoundMessage is for a first hit that has a string which spells out part of the query.
	FoundMessage = "message"
)

// Meta returns a result's _meta. It has even an empty list of files, or a host would number a note as if it were the file.
func Meta(files []File, echo string, search *Search) map[string]any {
	meta := map[string]any{MetaKey: append([]File{}, files...), EchoKey: echo}
	if search != nil {
		meta[SearchKey] = search
	}
	return meta
}
