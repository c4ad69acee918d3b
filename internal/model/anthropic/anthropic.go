// Package anthropic speaks the messages protocol.
package anthropic

import (
	"context"
	"net/http"
	"strings"

	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

const (
	protocolVersion = "2023-06-01"
	claudeWindow    = 200_000
)

// Options configure one model. BaseURL needs no version, as in http://127.0.0.1:8080.
type Options = wire.Options

type chat struct {
	options  Options
	server   *wire.Server
	maxReply int
}

// New does no I/O. The model also has a Close method, which drops idle connections. Info.Ref is the caller's to set.
func New(o Options) (model.Model, model.Info) {
	header := http.Header{"Anthropic-Version": {protocolVersion}}
	if o.APIKey != "" {
		header.Set("X-Api-Key", o.APIKey)
	}
	o.BaseURL = strings.TrimSuffix(strings.TrimRight(o.BaseURL, "/"), "/v1")
	info := o.Info()
	if o.Window == 0 && strings.HasPrefix(o.Model, "claude-") {
		info.Window, info.MaxReply = claudeWindow, wire.ReplyTokens(o.MaxReply, claudeWindow)
	}
	return &chat{o, o.Server(header), info.MaxReply}, info
}

func (c *chat) Close() { c.server.Close() }

func (c *chat) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	ctx, builder := c.server.Begin(ctx, delta)
	defer builder.Stop()
	features := []wire.Feature{{Name: "cache_control"}}
	if p.Format != nil {
		features = append(features, wire.Feature{Name: "output_config", Suspect: true})
	}
	body, err := c.server.Negotiate(ctx, "/v1/messages", features, func(has func(string) bool) any { return c.request(p, has) })
	if err != nil {
		return model.Reply{}, err
	}
	defer body.Close()
	s := &stream{ReplyBuilder: builder, server: c.server, calls: map[int]*toolUse{}}
	if err := s.read(ctx, body); err != nil {
		return builder.Failed(err)
	}
	return builder.Finish(s.reason, c.maxReply)
}
