package devbench

import (
	"context"
	"errors"
	"iter"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"spoor/internal/devbench/codesearch"
	"spoor/internal/lib/textfile"
)

// maxSearchWorkers bounds memory: each holds a block of text.
const maxSearchWorkers = 8

// search is a codesearch.Project: the files at and below start. It notes what it could not read.
type search struct {
	walker
	start    entry
	searched atomic.Int64 // files of text
	// The files in which a match may be missed.
	undecoded, asciiOnly, guessed, tooLong pathSample
	metBinary                              atomic.Bool
}

// reading is how the reading of a file went.
type reading uint8

const (
	readWhole reading = iota
	readBeginning
	readByGuess
	readASCII
	undecoded
	binary
	gone
	unread
	unfinished
)

// Walk implements codesearch.Project. Running out of time is no error: it leaves a gap.
func (s *search) Walk(ctx context.Context, visit func(codesearch.Chunk)) error {
	s.searched.Store(0)
	return s.inParallel(ctx, s.everyFile, func(ctx context.Context, entries <-chan entry) {
		for e := range entries {
			outcome := s.read(ctx, e, math.MaxInt, visit)
			if s.note(e.shown, outcome); outcome < undecoded {
				s.searched.Add(1)
			}
			e.release()
		}
	})
}

// Read implements codesearch.Project.
func (s *search) Read(ctx context.Context, paths []string, visit func(codesearch.Chunk)) error {
	located := func(context.Context) iter.Seq[entry] {
		return func(yield func(entry) bool) {
			for _, path := range paths {
				if e, err := s.bench.locate(path); err == nil {
					if e.shown = path; !yield(e) {
						return
					}
				}
			}
		}
	}
	return s.inParallel(ctx, located, func(ctx context.Context, entries <-chan entry) {
		for e := range entries {
			s.note(e.shown, s.read(ctx, e, maxIndexedSize, visit))
			e.release()
		}
	})
}

// everyFile yields entries that the receiver must release.
func (s *search) everyFile(ctx context.Context) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		for file := range s.files(ctx, s.start) {
			// The target of a link is searched under its own name, if the walk comes to it.
			if !file.linked || !within(file.resolved, s.start.resolved) {
				if file.parent.retain(); !yield(file) {
					return
				}
			}
		}
	}
}

// inParallel shares files out among workers, for at most the time of one walk.
func (s *search) inParallel(ctx context.Context, files func(context.Context) iter.Seq[entry], work func(context.Context, <-chan entry)) error {
	limited, cancel := context.WithTimeout(ctx, s.bench.walkTimeout)
	defer cancel()
	entries := make(chan entry, 64)
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxSearchWorkers) {
		workers.Go(func() { work(limited, entries) })
	}
	for file := range files(limited) {
		entries <- file
	}
	close(entries)
	workers.Wait()
	return ctx.Err()
}

// read shows a file's chunks until they make up limit bytes.
func (s *search) read(ctx context.Context, e entry, limit int, visit func(codesearch.Chunk)) reading {
	file, err := s.bench.scan(ctx, e, nil, func(block textfile.Block, _ int64) bool {
		visit(codesearch.Chunk{Path: e.shown, FirstLine: block.FirstLine, Text: block.Text})
		limit -= len(block.Text)
		return limit > 0
	})
	_, isBinary := errors.AsType[*textfile.BinaryError](err)
	switch {
	case errors.Is(err, textfile.ErrUndecodable):
		return undecoded
	case isBinary:
		return binary
	case errors.Is(err, errMissing):
		return gone
	case err != nil && s.expired(ctx):
		return unfinished
	case err != nil:
		return unread
	case limit <= 0:
		return readBeginning
	case file.encoding.Basis == textfile.Unknown:
		return readASCII
	case file.encoding.Basis == textfile.Guessed || file.encoding.Basis == textfile.DamagedUTF8:
		return readByGuess
	}
	return readWhole
}

func (s *search) note(path string, outcome reading) {
	switch outcome {
	case readBeginning:
		s.tooLong.add(path)
	case readByGuess:
		s.guessed.add(path)
	case readASCII:
		s.asciiOnly.add(path)
	case undecoded:
		s.undecoded.add(path)
	case binary:
		s.metBinary.Store(true)
	case unread:
		s.gaps.unreadable.add(path)
	}
}
