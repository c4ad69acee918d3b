package devbench

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	"spoor/internal/devbench/codesearch"
)

// maxIndexedSize is how much of a file a search by words reads. A larger one is data, and would cost time and memory.
const maxIndexedSize = 4 << 20

// settleTime exceeds the coarsest clock of a file system. Until it has passed, a second edit could leave a stamp as it is.
const settleTime = 2 * time.Second

// stamp tells one state of a file from another without reading it. A program can set a file's time of
// modification, but not the time of its last change. The zero stamp stands for a system that has no such time.
type stamp struct {
	size, modified, changed int64
	inode                   uint64
}

// index has the document of each file that a search by words has met, by its shown path.
type index struct {
	mu    sync.Mutex
	files map[string]indexed
}

type indexed struct {
	stamp    stamp
	document *codesearch.Document // nil for a file without text
	reading  reading
}

func (x *index) get(path string, now stamp) (indexed, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	kept, found := x.files[path]
	return kept, found && kept.stamp == now && now != stamp{}
}

// update takes the files that a walk met. If it was complete, the others at and below its start are gone.
func (x *index) update(start string, met map[string]indexed, complete bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.files == nil || complete && start == "." {
		x.files = met
		return
	}
	if complete {
		maps.DeleteFunc(x.files, func(path string, _ indexed) bool { return strings.HasPrefix(path, start+"/") })
	}
	maps.Copy(x.files, met)
}

// Index implements codesearch.Project. It looks at every file, and reads those whose stamp has changed.
func (s *search) Index(ctx context.Context) ([]*codesearch.Document, error) {
	var (
		mu        sync.Mutex
		documents []*codesearch.Document
	)
	files := map[string]indexed{}
	err := s.inParallel(ctx, s.everyFile, func(ctx context.Context, entries <-chan entry) {
		var indexer codesearch.Indexer
		defer indexer.Close()
		for e := range entries {
			file := s.indexFile(ctx, e, &indexer)
			s.note(e.shown, file.reading)
			mu.Lock()
			if files[e.shown] = file; file.document != nil {
				documents = append(documents, file.document)
			}
			mu.Unlock()
			e.release()
		}
	})
	s.bench.index.update(s.start.shown, files, err == nil && !s.gaps.outOfTime.Load())
	s.searched.Store(int64(len(documents)))
	return documents, err
}

func (s *search) indexFile(ctx context.Context, e entry, indexer *codesearch.Indexer) indexed {
	before := e.parent.stamp(e.name)
	if kept, current := s.bench.index.get(e.shown, before); current {
		return kept
	}
	settled := time.Since(time.Unix(0, before.changed)) > s.bench.settleTime
	file := indexed{reading: s.read(ctx, e, maxIndexedSize, indexer.Add)}
	if file.document = indexer.Finish(); settled && file.reading != unread && file.reading != unfinished {
		file.stamp = before
	}
	return file
}
