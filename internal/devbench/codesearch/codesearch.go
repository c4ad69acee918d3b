// Package codesearch finds and ranks the lines of a project. It opens no files: a [Project] supplies the text.
//
// [Run] reads a query in one of two ways. An exact search lists the lines that match a name, text or expression,
// declarations first. A search by words ranks files by their [Document] in the index, cuts the best files into
// passages, and ranks those by BM25 over several fields.
package codesearch

import "context"

// Query is what the model asked for: exact text, plain words or, with Regex, an RE2 expression.
type Query struct {
	Text  string
	Regex bool
	// Offset is how many hits to skip.
	Offset int
}

// Chunk is whole lines of one file in UTF-8. Text is valid only during the visit.
type Chunk struct {
	Path      string
	FirstLine int
	Text      []byte
}

// Project is the files to search, as they are now. It may call a visit from several goroutines.
type Project interface {
	// Walk shows every chunk. One search may run it several times.
	Walk(ctx context.Context, visit func(Chunk)) error
	// Index returns a document for each file of text, in any order.
	Index(ctx context.Context) ([]*Document, error)
	// Read shows the chunks of some files of the index.
	Read(ctx context.Context, paths []string, visit func(Chunk)) error
}

// Row is one line of a file, without its line end.
type Row struct {
	Number  int
	Text    string
	Column  int  // byte offset of the match in Text
	Clipped bool // Text is only a window of a very long line
}

// Hit is a matching line, or the lines of a passage that matter, in the order of the file.
type Hit struct {
	Path string
	Rows []Row
	// Heading, if any, is about this hit and those after it.
	Heading string
}

// Result holds the hits from the query's offset on, best first.
type Result struct {
	Hits []Hit
	// Listed is the length of the list that Hits are a page of.
	Listed int
	// Matches is how many lines match, or how many passages were found by words.
	// It is 0 if the hits only resemble what was asked for.
	Matches int
	// Passages is set when a hit is more than a matching line.
	Passages bool
	// Found is as in excerpt.Search.
	Found string
	// ByWords is set when the hits are the best of a ranking, and Matches is no count of lines.
	ByWords bool
	Note    string // for the model: how the query was understood, or help on a miss
	// Echo is the part of Note that repeats the query.
	Echo string
}
