package devbench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"spoor/internal/devbench/codesearch"
	"spoor/internal/lib/excerpt"
)

func (b *openBench) searchCode(ctx context.Context, raw json.RawMessage, out *excerpt.Builder) error {
	args := parseArguments(raw)
	text, asked := args.requiredText("query", "a name, text or keywords to look for"), args.text("path")
	query := codesearch.Query{Text: text, Regex: args.flag("regex"), Offset: args.integer("offset")}
	if err := args.err(); err != nil {
		return err
	}
	start, err := b.find(ctx, asked)
	if err != nil {
		return err
	}
	defer start.release()
	s := &search{walker: walker{bench: b}, start: start}
	result, err := codesearch.Run(ctx, query, s)
	if err != nil {
		return err
	}
	writeSearchResult(out, result, query.Offset, func(path string) scanned { return b.confirm(ctx, path, result.Hits) })
	omitted := s.omitted(text)
	if result.Matches == 0 {
		s.writeCoverage(out, omitted)
	}
	if paths := s.tooLong.String(); paths != "" {
		fmt.Fprintf(out, "Partial result: a search by words reads only the first %d MiB of %s.\n", maxIndexedSize>>20, paths)
	}
	if paths := s.undecoded.String(); paths != "" {
		fmt.Fprintf(out, "Partial result: cannot tell the encoding of %s, so it was not searched; the user can name it in the `encoding` setting.\n", paths)
	}
	if paths := s.asciiOnly.String(); paths != "" && !isASCII(text) {
		fmt.Fprintf(out, "Partial result: cannot tell the encoding of %s, so only ASCII can match there; the user can name it in the `encoding` setting.\n", paths)
	}
	if paths := s.guessed.String(); paths != "" && !isASCII(text) {
		fmt.Fprintf(out, "The encoding of %s was guessed, so text there may be missed; the user can name it in the `encoding` setting.\n", paths)
	}
	s.gaps.write(out)
	out.Search = &excerpt.Search{Query: text, Path: start.shown, Matches: result.Matches, Found: result.Found, Omitted: omitted}
	return nil
}

// writeCoverage says what a miss is worth.
func (s *search) writeCoverage(out io.Writer, omitted []string) {
	if s.start.resolved == "." {
		fmt.Fprintf(out, "Files searched: %d.", s.searched.Load())
	} else {
		fmt.Fprintf(out, "Only %s was searched; leave out path to search the whole project.", s.start.shown)
	}
	if len(omitted) > 0 {
		fmt.Fprintf(out, " Left out: %s.", strings.Join(omitted, ", "))
	}
	fmt.Fprintln(out)
}

// omitted names the kinds of file in which a match for query may have been missed.
func (s *search) omitted(query string) []string {
	kinds := []string{}
	if s.start.kind.IsDir() { // whether or not there are any, since that is not to be revealed
		kinds = append(kinds, "hidden files")
	}
	kinds = append(kinds, s.gaps.kinds()...)
	if s.tooLong.String() != "" {
		kinds = append(kinds, "the ends of very large files")
	}
	if s.metBinary.Load() {
		kinds = append(kinds, "binary files")
	}
	if s.undecoded.String() != "" || !isASCII(query) && s.asciiOnly.String()+s.guessed.String() != "" {
		kinds = append(kinds, "files of uncertain encoding")
	}
	return kinds
}
