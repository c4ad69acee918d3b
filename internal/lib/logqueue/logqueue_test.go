package logqueue

import (
	"bytes"
	"io"
	"testing"
)

func TestAStalledReaderCostsLinesAndIsToldHowMany(t *testing.T) {
	const lines = 5000
	reader, pipe := io.Pipe()
	dropped := 0
	w := New(pipe, func(count int) { dropped += count })
	for range lines {
		_, _ = w.Write(append(make([]byte, 999), '\n'))
	}
	go func() {
		w.Close()
		<-w.done
		pipe.Close()
	}()
	read, _ := io.ReadAll(reader)
	if kept := bytes.Count(read, []byte("\n")); kept+dropped != lines || len(read) != 1000*kept || len(read) > 3*maxBytes {
		t.Errorf("kept %d lines in %d bytes, and dropped %d", kept, len(read), dropped)
	}
}
