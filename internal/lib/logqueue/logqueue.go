// Package logqueue writes a log in the background, so that a reader that stalls costs bounded memory and no time.
package logqueue

import (
	"io"
	"sync"
	"time"
)

const (
	maxBytes     = 1 << 20
	flushTimeout = time.Second
)

// Writer takes whole lines, and drops those that come while a mebibyte is waiting.
type Writer struct {
	wake, done chan struct{}

	mu      sync.Mutex
	waiting []byte
	dropped int
	closed  bool
}

// New starts writing to out. It calls onDrop once the reader is back. The caller must Close the Writer.
func New(out io.Writer, onDrop func(lines int)) *Writer {
	w := &Writer{wake: make(chan struct{}, 1), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		for range w.wake {
			w.mu.Lock()
			text, dropped := w.waiting, w.dropped
			w.waiting, w.dropped = nil, 0
			w.mu.Unlock()
			_, _ = out.Write(text) // there is nowhere to report it
			if dropped > 0 {
				onDrop(dropped)
			}
		}
	}()
	return w
}

// Write never waits, and never fails.
func (w *Writer) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || len(w.waiting) > maxBytes {
		w.dropped++
		return len(line), nil
	}
	w.waiting = append(w.waiting, line...)
	select {
	case w.wake <- struct{}{}:
	default:
	}
	return len(line), nil
}

// Close gives the reader a second to take what is waiting.
func (w *Writer) Close() {
	w.mu.Lock()
	w.closed = true
	close(w.wake)
	w.mu.Unlock()
	select {
	case <-w.done:
	case <-time.After(flushTimeout):
	}
}
