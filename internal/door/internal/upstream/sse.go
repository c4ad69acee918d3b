package upstream

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// listenTimeout is how long the handshake waits for the server to open its stream of notifications.
const listenTimeout = 250 * time.Millisecond

// sseFilter passes on a stream of server-sent events without those that would make the SDK end
// the session: noise is dropped, and an oversized response becomes an error response.
type sseFilter struct {
	io.Closer
	lines *bufio.Reader
	x     *exchange
	// conn judges the server's own requests. It is nil when a tap does that.
	conn    *connection
	pending bytes.Buffer
	err     error
}

func newSSEFilter(body io.ReadCloser, x *exchange, conn *connection) *sseFilter {
	return &sseFilter{Closer: body, lines: bufio.NewReader(body), x: x, conn: conn}
}

func (e *sseFilter) Read(p []byte) (int, error) {
	for e.pending.Len() == 0 {
		if e.err != nil {
			return 0, e.err
		}
		e.pending = bytes.Buffer{} // one large event must not hold its memory for the whole session
		e.next()
	}
	return e.pending.Read(p)
}

// event is one server-sent event.
type event struct {
	name, id, retry []byte
	data            bounded
}

func (e *sseFilter) next() {
	var ev event
	for e.err == nil {
		var line bounded
		line, e.err = readLine(e.lines)
		if len(bytes.TrimSpace(line.text)) == 0 {
			break
		}
		ev.add(line)
	}
	if e.err != nil && !errors.Is(e.err, io.EOF) {
		return
	}
	e.field("id", ev.id)
	e.field("retry", ev.retry)
	switch string(ev.name) {
	case "endpoint":
		e.field("event", ev.name)
		e.field("data", ev.data.text)
	case "", "message":
		e.field("data", e.message(&ev.data))
	}
	if e.pending.Len() > 0 {
		e.pending.WriteByte('\n')
	}
}

// add joins data lines with nothing between them, which leaves JSON valid.
func (ev *event) add(line bounded) {
	name, value, _ := bytes.Cut(bytes.TrimRight(line.text, "\r\n"), []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "event":
		ev.name = value
	case "id":
		ev.id = value
	case "retry":
		ev.retry = value
	case "data":
		ev.data.add(value)
		if line.oversized {
			ev.data.cut()
			ev.data.add(line.end)
		}
	}
}

// message returns what the SDK should get for data, and hands a response to the exchange.
func (e *sseFilter) message(data *bounded) []byte {
	msg := data.decode()
	if request, ok := msg.(*jsonrpc.Request); msg == nil || ok && e.conn != nil && !e.conn.passes(request) {
		return nil
	}
	if response, ok := msg.(*jsonrpc.Response); ok {
		e.x.response.Store(response)
	}
	if data.oversized {
		encoded, _ := jsonrpc.EncodeMessage(msg)
		return encoded
	}
	return data.text
}

func (e *sseFilter) field(name string, value []byte) {
	if len(value) > 0 {
		e.pending.WriteString(name + ": ")
		e.pending.Write(value)
		e.pending.WriteByte('\n')
	}
}

// listen answers the SDK's request for the server's stream of notifications with one that never
// fails, and keeps the real one open behind it. The SDK would wait for its headers without
// limit, and end the session, calls and all, after a proxy had cut it a few times.
func (l *httpLink) listen(req *http.Request) *http.Response {
	r, w := io.Pipe()
	opened := make(chan struct{}, 1)
	l.listening.Go(func() {
		defer w.Close()
		for pause := firstBackoff; l.relay(req, w, opened); pause = min(2*pause, maxBackoff) {
			select {
			case <-time.After(pause):
			case <-l.requests.Done():
				return
			}
		}
		<-l.requests.Done()
	})
	select {
	case <-opened:
	case <-time.After(listenTimeout):
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: r, Request: req}
}

// relay copies one stream of notifications to w, and says whether to reconnect.
func (l *httpLink) relay(req *http.Request, w io.Writer, opened chan<- struct{}) (again bool) {
	resp, err := (&http.Client{Transport: roundTripper(l.sendToOrigin)}).Do(req)
	select {
	case opened <- struct{}{}:
	default:
	}
	if err != nil {
		return true
	}
	defer resp.Body.Close()
	if !isEventStream(resp) {
		return resp.StatusCode >= http.StatusInternalServerError
	}
	_, _ = io.Copy(w, newSSEFilter(resp.Body, new(exchange), l.conn))
	return true
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }
