package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"spoor/internal/model"

	"github.com/tmaxmax/go-sse"
)

const (
	// MaxStreamBytes ends a stream that ignores the output limit.
	MaxStreamBytes = 64 << 20
	maxEventBytes  = 16 << 20
)

// Protocol is what differs among the protocols that stream server-sent events.
type Protocol struct {
	Path string
	// Features are the parts of a request that some servers refuse. FormatFeature is the one that holds a prompt's Format.
	Features      []string
	FormatFeature string
	// Request builds a body with only the features that the server has.
	Request func(o Options, p model.Prompt, has func(feature string) bool) map[string]any
	// NewReader returns the function that adds one reply's events to its builder.
	NewReader func(*Server, *ReplyBuilder) Reader
}

// Reader takes the data of one event, and reports whether that ends the stream.
type Reader func(ctx context.Context, data []byte) (last bool, err error)

// Chat is a model.Model that speaks a Protocol.
type Chat struct {
	*Server
	options  Options
	protocol Protocol
	// unsupported holds the names of features that the server has refused.
	unsupported sync.Map
}

// Complete implements model.Model.
func (c *Chat) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	ctx, builder := c.Begin(ctx, delta)
	defer builder.Stop()
	body, err := c.negotiate(ctx, p)
	if err != nil {
		return model.Reply{}, err
	}
	defer body.Close()
	switch ended, err := c.events(ctx, body, c.protocol.NewReader(c.Server, builder)); {
	case err != nil:
		return builder.Failed(err)
	case !ended && builder.Reason == "": // some servers send only one of the two signs of the end
		return builder.Failed(c.ReadFault(ctx, io.EOF))
	}
	return builder.Finish(c.options.MaxReply)
}

// negotiate sends a request, and sends it again without a feature that the server refuses: the one that the refusal
// names, or else the format. Once a request succeeds, the features dropped for it are left out of later requests.
func (c *Chat) negotiate(ctx context.Context, p model.Prompt) (io.ReadCloser, error) {
	features := c.protocol.Features
	if p.Format != nil {
		features = append(slices.Clip(features), c.protocol.FormatFeature)
	}
	if p.Logprobs {
		features = append(slices.Clip(features), "logprobs")
	}
	var dropped []string
	has := func(name string) bool {
		_, lacking := c.unsupported.Load(name)
		return !lacking && !slices.Contains(dropped, name)
	}
	for {
		body, status, err := c.send(ctx, c.protocol.Path, c.protocol.Request(c.options, p, has))
		if err == nil {
			for _, name := range dropped {
				c.unsupported.Store(name, true)
			}
			return body, nil
		}
		blamed := slices.IndexFunc(features, func(name string) bool { return has(name) && strings.Contains(err.Error(), name) })
		if blamed < 0 && has(c.protocol.FormatFeature) {
			blamed = slices.Index(features, c.protocol.FormatFeature)
		}
		if blamed < 0 || model.KindOf(err) != model.Refused || status == http.StatusUnauthorized || status == http.StatusForbidden {
			return nil, err
		}
		dropped = append(dropped, features[blamed])
	}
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
