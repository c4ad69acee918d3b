package devbench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"spoor/internal/devbench/codesearch"
	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/textfile"
)

// maxSearchWorkers bounds memory: each holds a block of text.
const maxSearchWorkers = 8

func (b *Bench) searchCode(ctx context.Context, raw json.RawMessage, out *excerpt.Builder) error {
	args := parseArguments(raw)
	text, asked := args.requiredText("query", "a name, text or keywords to look for"), args.text("path")
	query := codesearch.Query{Text: text, Regex: args.flag("regex")}
	if err := args.err(); err != nil {
		return err
	}
	start, err := b.find(ctx, asked)
	if err != nil {
		return err
	}
	defer start.release()
	s := &search{walker: walker{bench: b}, start: start}
	result, err := codesearch.Run(ctx, query, s.walk)
	if err != nil {
		return err
	}
	writeSearchResult(out, result, func(path string) scanned { return b.confirm(ctx, path, result.Hits) })
	if len(result.Hits) == 0 && start.resolved != "." {
		fmt.Fprintf(out, "Only %s was searched; leave out path to search the whole project.\n", start.shown)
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
	out.Search = &excerpt.Search{Query: text, Path: start.shown, Matches: result.Total, Omitted: s.omitted(text)}
	return nil
}

// search feeds the text of a project to codesearch.
type search struct {
	walker
	start entry
	// The files in which a match may be missed because of their encoding.
	undecoded, asciiOnly, guessed pathSample
	metBinary                     atomic.Bool
}

// omitted names the kinds of file in which a match for query may have been missed.
func (s *search) omitted(query string) []string {
	kinds := []string{}
	if s.start.kind.IsDir() { // whether or not there are any, since that is not to be revealed
		kinds = append(kinds, "hidden files")
	}
	kinds = append(kinds, s.gaps.kinds()...)
	if s.metBinary.Load() {
		kinds = append(kinds, "binary files")
	}
	if s.undecoded.String() != "" || !isASCII(query) && s.asciiOnly.String()+s.guessed.String() != "" {
		kinds = append(kinds, "files of uncertain encoding")
	}
	return kinds
}

// walk is a codesearch.Walk. Running out of time is no error: it leaves a gap.
func (s *search) walk(ctx context.Context, visit func(codesearch.Chunk)) error {
	limited, cancel := context.WithTimeout(ctx, s.bench.walkTimeout)
	defer cancel()
	files := make(chan entry, 64)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxSearchWorkers) {
		workers.Go(func() {
			for file := range files {
				s.read(limited, file, visit)
				file.release()
			}
		})
	}
	for file := range s.files(limited, s.start) {
		// The target of a link is searched under its own name, if the walk comes to it.
		if !file.linked || !within(file.resolved, s.start.resolved) {
			file.parent.retain()
			files <- file
		}
	}
	close(files)
	workers.Wait()
	return ctx.Err()
}

func (s *search) read(ctx context.Context, e entry, visit func(codesearch.Chunk)) {
	file, err := s.bench.scan(ctx, e, nil, func(block textfile.Block, _ int64) bool {
		visit(codesearch.Chunk{Path: e.shown, FirstLine: block.FirstLine, Text: block.Text})
		return true
	})
	_, binary := errors.AsType[*textfile.BinaryError](err)
	switch {
	case errors.Is(err, textfile.ErrUndecodable):
		s.undecoded.add(e.shown)
	case binary:
		s.metBinary.Store(true)
	case err != nil && !errors.Is(err, errMissing) && !s.expired(ctx):
		s.gaps.unreadable.add(e.shown)
	case file.encoding.Basis == textfile.Unknown:
		s.asciiOnly.add(e.shown)
	case file.encoding.Basis == textfile.Guessed || file.encoding.Basis == textfile.DamagedUTF8:
		s.guessed.add(e.shown)
	}
}
