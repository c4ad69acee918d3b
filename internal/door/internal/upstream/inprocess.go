package upstream

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// inProcess links to a server in this process, over the SDK's in-memory transport.
type inProcess struct {
	mcp.Connection
	conn *connection
}

func (l *inProcess) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := l.conn.spec.InProcess.Connect(l.conn.life, serverEnd, nil); err != nil {
		return nil, err
	}
	l.Connection, err = clientEnd.Connect(ctx)
	return &tap{Connection: l, conn: l.conn}, err
}

func (l *inProcess) Write(ctx context.Context, msg jsonrpc.Message) error {
	x, _ := exchangeOf(ctx)
	x.sent.Store(true)
	return l.Connection.Write(ctx, msg)
}

func (*inProcess) explain(err error) string { return err.Error() }

func (*inProcess) close(endSession func()) { endSession() }
