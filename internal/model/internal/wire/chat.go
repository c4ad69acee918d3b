package wire

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"spoor/internal/model"

	"github.com/tmaxmax/go-sse"
)

const (
	// MaxStreamBytes ends a stream whose bulk is no part of the reply.
	MaxStreamBytes = 64 << 20
	maxEventBytes  = 16 << 20
)

// Body is a request's JSON.
type Body = map[string]any

// Protocol is what differs among the protocols that stream server-sent events.
type Protocol struct {
	Path string
	// Features are tried in order when a request is refused. Format is the one that holds a prompt's Format.
	Features []Feature
	Format   string
	// Request builds a body with only the features that the server has. The prompt has been through Author.Recall.
	Request func(o Options, p model.Prompt, has func(feature string) bool) Body
	// NewReader returns the function that adds the events of the reply to a request to its builder.
	NewReader func(*Server, *ReplyBuilder, Body) Reader
}

// Reader takes the data of one event, and reports whether that ends the stream.
type Reader func(ctx context.Context, data []byte) (last bool, err error)

// Chat is a model.Model that speaks a Protocol.
type Chat struct {
	*Server
	options  Options
	protocol Protocol
	info     model.Info
	// unsupported holds the names of features that the server has refused.
	unsupported sync.Map
	// window is the one that the server has named in a refusal, or 0.
	window atomic.Int64
}

// Complete implements model.Model.
func (c *Chat) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	reply, err := c.complete(ctx, p, delta)
	if fault, ok := errors.AsType[*model.Fault](err); ok && fault.Window > 0 {
		c.window.Store(int64(fault.Window))
	}
	return reply, err
}

func (c *Chat) complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	author, options := c.Author(c.protocol.Path, c.options.Model), c.options
	options.MaxReply = c.info.Within(int(c.window.Load())).MaxReply
	p.Messages = author.Recall(p.Messages, callID)
	ctx, builder := c.Begin(ctx, author, options.MaxReply, delta)
	defer builder.Stop()
	sent, response, err := c.negotiate(ctx, options, p)
	if err != nil {
		return model.Reply{}, err
	}
	defer response.Close()
	read := c.protocol.NewReader(c.Server, builder, sent)
	switch ended, err := c.events(ctx, response, func(ctx context.Context, data []byte) (bool, error) {
		last, err := read(ctx, data)
		return last, cmp.Or(err, builder.Endless())
	}); {
	case err != nil:
		return builder.Failed(err)
	case !ended && builder.reason == "": // some servers send only one of the two signs of the end
		return builder.Failed(c.ReadFault(ctx, io.EOF))
	}
	return builder.Finish(options.MaxReply)
}

// events passes the data of each server-sent event to take, until that reports the last one or the body ends.
// A body that is one JSON document, from a server that does not stream, counts as one event.
func (s *Server) events(ctx context.Context, body io.ReadCloser, take Reader) (ended bool, err error) {
	stream := bufio.NewReader(io.LimitReader(body, MaxStreamBytes))
	first, err := stream.Peek(1)
	switch {
	case err != nil:
		return false, s.ReadFault(ctx, err)
	case first[0] == '<':
		return false, s.ProtocolFault()
	case first[0] == '{':
		var whole json.RawMessage
		if err := json.NewDecoder(stream).Decode(&whole); err != nil {
			return false, s.ReadFault(ctx, err)
		}
		return take(ctx, whole)
	}
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil {
			return false, s.ReadFault(ctx, err)
		}
		data := strings.TrimSpace(event.Data)
		if data == "" {
			continue
		}
		last, err := take(ctx, []byte(data))
		if err != nil {
			return false, err
		}
		if last {
			Drain(body)
			return true, nil
		}
	}
	return false, nil
}
