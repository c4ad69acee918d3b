// Package link carries requests from gateways to nodes. A node is a machine that dials a gateway and offers its own tools.
//
//	Hub      a process's way to every node, whichever gateway that is connected to
//	session  one WebSocket, with a stream on it for each request
//	request  a line of JSON that names an operation, and a line of JSON in answer; some operations then keep the stream
//
// A request is sent once. Closing its stream cancels it.
package link

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"

	"spoor/internal/lib/plainjson"
)

// Protocol is the WebSocket subprotocol, and holds the version. Operations and their fields may be added, and never change.
const Protocol = "spoor-node.1"

// Path is the gateway's route for nodes.
const Path = "/v1/nodes/connect"

const (
	maxLineBytes = 64 << 20
	// A session ends when a ping, sent at this interval, goes unanswered for as long.
	keepAlive = 5 * time.Second
)

// The ways in which a request fails, for errors.Is. Any other error is the node's own answer.
var (
	ErrAbsent = errors.New("is not connected")
	ErrLost   = errors.New("was lost during the request")
)

type request struct {
	Op   string          `json:"op"`
	Body json.RawMessage `json:"body"`
}

type answer struct {
	Error string          `json:"error,omitempty"`
	Body  json.RawMessage `json:"body,omitempty"`
}

// Stream is a connection that carries lines of JSON, and may go on to carry anything.
type Stream struct {
	io.WriteCloser
	*bufio.Reader
}

// NewStream takes over a connection.
func NewStream(conn io.ReadWriteCloser) *Stream { return &Stream{conn, bufio.NewReader(conn)} }

// Send writes one line.
func (s *Stream) Send(value any) error {
	_, err := s.Write(append(plainjson.Of(value), '\n'))
	return err
}

// Receive reads one line.
func (s *Stream) Receive(into any) error {
	var line []byte
	for {
		part, err := s.ReadSlice('\n')
		switch line = append(line, part...); {
		case len(line) > maxLineBytes:
			return fmt.Errorf("a message is over the limit of %d MiB", maxLineBytes>>20)
		case err == nil:
			return json.Unmarshal(line, into)
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

func settings() *yamux.Config {
	config := yamux.DefaultConfig()
	config.LogOutput, config.KeepAliveInterval, config.ConnectionWriteTimeout = io.Discard, keepAlive, keepAlive
	return config
}

// Over returns a WebSocket as bytes, until ctx ends.
func Over(ctx context.Context, conn *websocket.Conn) io.ReadWriteCloser {
	return socket{websocket.NetConn(ctx, conn, websocket.MessageBinary), conn}
}

type socket struct {
	io.ReadWriter
	conn *websocket.Conn
}

// Close does not wait for the other end, which may be frozen.
func (s socket) Close() error { return s.conn.CloseNow() }

// Session is several streams on one connection. It is a net.Listener for those that the other end opens.
type Session = yamux.Session

// GatewayEnd starts the gateway's end of a session.
func GatewayEnd(conn io.ReadWriteCloser) *Session {
	session, _ := yamux.Client(conn, settings()) // it fails only for bad settings
	return session
}

// NodeEnd starts the node's end of a session.
func NodeEnd(conn io.ReadWriteCloser) *Session {
	session, _ := yamux.Server(conn, settings()) // it fails only for bad settings
	return session
}

// Open opens a stream whose Close also ends a Read, which yamux's own leaves waiting for the other end.
func Open(session *Session) (io.ReadWriteCloser, error) {
	conn, err := session.Open()
	return wholeClose{conn}, err
}

type wholeClose struct{ net.Conn }

func (c wholeClose) Close() error {
	return errors.Join(c.SetDeadline(time.Now()), c.Conn.Close())
}

// Splice copies both ways until either side ends, and then closes both.
func Splice(a, b io.ReadWriteCloser) {
	ended := make(chan struct{}, 2)
	for _, pair := range [][2]io.ReadWriteCloser{{a, b}, {b, a}} {
		go func() {
			_, _ = io.Copy(pair[0], pair[1]) // whatever ended it, the other end sees the close
			ended <- struct{}{}
		}()
	}
	<-ended
	_, _ = a.Close(), b.Close()
}

// Handler answers one operation. If it returns a function, that is given the stream after the answer.
type Handler func(ctx context.Context, body json.RawMessage) (reply any, keep func(*Stream), err error)

// Handle makes a Handler of a function that only answers.
func Handle[In, Out any](run func(context.Context, In) (Out, error)) Handler {
	return func(ctx context.Context, body json.RawMessage) (any, func(*Stream), error) {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return nil, nil, err
		}
		out, err := run(ctx, in)
		return out, nil, err
	}
}

// Answer serves the request on one stream, and closes it.
func Answer(ctx context.Context, conn net.Conn, handlers map[string]Handler) {
	stream := NewStream(wholeClose{conn})
	defer stream.Close()
	var r request
	if stream.Receive(&r) != nil {
		return
	}
	handle, known := handlers[r.Op]
	if !known {
		_ = stream.Send(answer{Error: fmt.Sprintf("it does not know the operation %.40q; upgrade it", r.Op)}) // the gateway has gone
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	spoke := make(chan struct{})
	go func() { // the gateway says nothing more before the answer, unless by closing
		defer close(spoke)
		if _, err := stream.Peek(1); err != nil {
			cancel()
		}
	}()
	reply, keep, err := handle(ctx, r.Body)
	out := answer{Body: plainjson.Of(reply)}
	if err != nil {
		out = answer{Error: err.Error()}
	}
	if stream.Send(out) == nil && keep != nil {
		<-spoke
		keep(stream)
	}
}
