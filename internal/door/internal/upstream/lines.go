package upstream

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	edgeSize = 128     // of an oversized line, enough to hold its id
	tailSize = 2 << 10 // of a subprocess's log
)

// bounded gathers one message. Past maxMessage it keeps only the two edges.
type bounded struct {
	text, end []byte
	oversized bool
}

func (b *bounded) add(part []byte) {
	if !b.oversized && len(b.text)+len(part) <= maxMessage {
		b.text = append(b.text, part...)
		return
	}
	b.cut()
	b.end = last(append(b.end, last(part, edgeSize)...), edgeSize)
}

func (b *bounded) cut() {
	if !b.oversized {
		*b = bounded{bytes.Clone(b.text[:min(len(b.text), edgeSize)]), bytes.Clone(last(b.text, edgeSize)), true}
	}
}

func readLine(r *bufio.Reader) (line bounded, err error) {
	for {
		part, err := r.ReadSlice('\n')
		line.add(part)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func last(b []byte, n int) []byte { return b[max(0, len(b)-n):] }

// decode returns the message, or nil. A message inside a log line is ignored, because
// the log may quote untrusted text. An oversized response becomes an error response.
func (b *bounded) decode() jsonrpc.Message {
	if b.oversized {
		if id, ok := idOfOversized(b.text, b.end); ok {
			return &jsonrpc.Response{ID: id, Error: errTooLarge}
		}
		return nil
	}
	line := bytes.TrimSpace(bytes.TrimPrefix(b.text, []byte("\ufeff")))
	if !bytes.HasPrefix(line, []byte("{")) {
		return nil
	}
	msg, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		return nil
	}
	return msg
}

// A response's id stands before its result or after it.
var idPatterns = sync.OnceValues(func() (atStart, atEnd *regexp.Regexp) {
	const version, id = `\s*"jsonrpc"\s*:\s*"2\.0"\s*`, `\s*"id"\s*:\s*(\d+)\s*`
	return regexp.MustCompile(`^\s*\{(?:` + version + `,)?` + id + `,(?:` + version + `,)?\s*"(?:result|error)"`),
		regexp.MustCompile(`,` + id + `(?:,` + version + `)?\}\s*$`)
})

// idOfOversized finds the request that an oversized line answers, from the line's edges.
func idOfOversized(start, end []byte) (jsonrpc.ID, bool) {
	atStart, atEnd := idPatterns()
	match := atStart.FindSubmatch(start)
	if match == nil {
		match = atEnd.FindSubmatch(end)
	}
	if match == nil {
		return jsonrpc.ID{}, false
	}
	number, _ := strconv.ParseFloat(string(match[1]), 64)
	id, err := jsonrpc.MakeID(number)
	return id, err == nil
}

// tail keeps the end of a log.
type tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.text)+len(p) > tailSize
	t.text = last(append(t.text, last(p, tailSize)...), tailSize)
	return len(p), nil
}

// String leaves out a word whose start was cut off: half a secret would escape redaction.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut {
		_, rest, _ := strings.Cut(text, "\n")
		if strings.TrimSpace(rest) == "" {
			_, rest, _ = strings.Cut(text, " ")
		}
		text = rest
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "\ufffd")
}
