// Package codesearch matches and ranks the lines of a project for a reader that takes the first hit as its answer.
// It opens no files: the caller supplies the text through a Walk.
package codesearch

import "context"

// Query is what the model asked for: exact text, plain words or, with Regex, an RE2 expression.
type Query struct {
	Text  string
	Regex bool
}

// Chunk is whole lines of one file in UTF-8. Text is valid only during the visit.
type Chunk struct {
	Path      string
	FirstLine int
	Text      []byte
}

// Walk shows every chunk of the project to visit, possibly from several goroutines. One search may run it several times.
type Walk func(ctx context.Context, visit func(Chunk)) error

// Line is one line of a file, without its line end.
type Line struct {
	Number int
	Text   string
}

// Hit is a line that answers the query.
type Hit struct {
	Path string
	Line
	Column  int    // byte offset of the match in Text
	Clipped bool   // Text is only a window of a very long line
	After   []Line // the next whole line, if it is worth showing
}

// Result holds the best hits, best first.
type Result struct {
	Hits  []Hit
	Total int    // matching lines, shown or not
	Note  string // for the model: how the query was understood, or help on a miss
	// Echo is the part of Note that repeats the query.
	Echo string
}
