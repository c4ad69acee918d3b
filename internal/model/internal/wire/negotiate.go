package wire

import (
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"

	"spoor/internal/model"
)

// Feature is a way of writing a request that some servers refuse. A refusal that has one of the phrases blames it.
type Feature struct {
	Name    string
	Phrases []string
}

// Field is the feature of sending one field, which a refusal names.
func Field(name string) Feature { return Feature{name, []string{name}} }

// negotiate sends a request, and sends it again without a feature that the server refuses: the first that the refusal
// blames, or else the format. Once a request succeeds, the features dropped for it are left out of later requests.
func (c *Chat) negotiate(ctx context.Context, o Options, p model.Prompt) (Body, io.ReadCloser, error) {
	without := func(dropped []string) Body {
		return c.protocol.Request(o, p, func(name string) bool {
			_, lacking := c.unsupported.Load(name)
			return !lacking && !slices.Contains(dropped, name)
		})
	}
	for dropped := []string(nil); ; {
		body := without(dropped)
		response, err := c.Send(ctx, c.protocol.Path, body)
		if err == nil {
			for _, name := range dropped {
				c.unsupported.Store(name, true)
			}
			return body, response, nil
		}
		r, ok := errors.AsType[*refused](err)
		if !ok || r.Kind != model.Refused || slices.Contains([]int{http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusTooManyRequests}, r.status) {
			return nil, nil, err
		}
		features := append(slices.Clip(c.protocol.Features), Feature{c.protocol.Format, []string{""}})
		blamed := slices.IndexFunc(features, func(f Feature) bool {
			return r.says(f.Phrases...) && !reflect.DeepEqual(body, without(append(slices.Clip(dropped), f.Name)))
		})
		if blamed < 0 {
			return nil, nil, err
		}
		dropped = append(dropped, features[blamed].Name)
	}
}
