// Package openai speaks the chat completions protocol, as llama.cpp, vLLM, LM Studio and hosted services serve it.
package openai

import (
	"context"
	"net/http"

	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

// Options configure one model. BaseURL includes the version, as in http://127.0.0.1:8080/v1.
type Options = wire.Options

type chat struct {
	options  Options
	server   *wire.Server
	maxReply int
}

// New does no I/O. The model also has a Close method, which drops idle connections. Info.Ref is the caller's to set.
func New(o Options) (model.Model, model.Info) {
	header := http.Header{}
	if o.APIKey != "" {
		header.Set("Authorization", "Bearer "+o.APIKey)
	}
	info := o.Info()
	return &chat{o, o.Server(header), info.MaxReply}, info
}

func (c *chat) Close() { c.server.Close() }

func (c *chat) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	ctx, builder := c.server.Begin(ctx, delta)
	defer builder.Stop()
	features := []wire.Feature{{Name: "stream_options"}, {Name: "max_tokens"}}
	if p.Format != nil {
		features = append(features, wire.Feature{Name: "response_format", Suspect: true})
	}
	body, err := c.server.Negotiate(ctx, "/chat/completions", features, func(has func(string) bool) any { return c.request(p, has) })
	if err != nil {
		return model.Reply{}, err
	}
	defer body.Close()
	s := &stream{ReplyBuilder: builder, server: c.server, byIndex: map[int]*wire.PartialCall{}, byID: map[string]*wire.PartialCall{}}
	if err := s.read(ctx, body); err != nil {
		return builder.Failed(err)
	}
	return builder.Finish(s.reason, c.maxReply)
}
