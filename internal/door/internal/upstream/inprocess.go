package upstream

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// inProcess links to a server in this process. Messages cross on channels, which spares
// the framing and the two extra parses of the SDK's in-memory transport.
type inProcess struct {
	server *mcp.Server
	conn   *connection
}

func (l *inProcess) Connect(context.Context) (mcp.Connection, error) {
	up, down := make(chan jsonrpc.Message), make(chan jsonrpc.Message)
	if _, err := l.server.Connect(l.conn.life, &channels{in: up, out: down, conn: l.conn}, nil); err != nil {
		return nil, err
	}
	return &tap{Connection: &channels{in: down, out: up, conn: l.conn}, conn: l.conn}, nil
}

func (*inProcess) explain(err error) string { return err.Error() }

func (*inProcess) close(endSession func()) { endSession() }

// channels is one end of an in-process link.
type channels struct {
	in   <-chan jsonrpc.Message
	out  chan<- jsonrpc.Message
	conn *connection
}

func (c *channels) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (*channels) SessionID() string                                 { return "" }

func (c *channels) Close() error {
	c.conn.end(io.EOF)
	return nil
}

func (c *channels) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case msg := <-c.in:
		return msg, nil
	case <-c.conn.life.Done():
		return nil, io.EOF
	}
}

func (c *channels) Write(ctx context.Context, msg jsonrpc.Message) error {
	select {
	case c.out <- msg:
		x, _ := exchangeOf(ctx)
		x.setSent(true)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.conn.life.Done():
		return io.ErrClosedPipe
	}
}
