// Package client talks to a gateway over HTTP, for the commands that take --gateway.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"spoor/internal/config"
	"spoor/internal/gateway/api"
	"spoor/internal/lib/fail"
	"spoor/internal/record"
	"spoor/internal/record/event"
)

const (
	maxAnswerBytes = 64 << 20
	// maxSilence is several keep-alives long. A gateway that misses them all is gone.
	maxSilence = time.Minute
	// cancelWait is how long an interrupted client stays to hear how its turn ended.
	cancelWait = 3 * time.Second
)

// Client talks to a gateway.
type Client struct {
	address *url.URL
	token   string
	// id tells this client's turn from others on the same session.
	id string
}

// New checks a gateway's URL. With no token, it takes the owner's from the config that load returns,
// and only for the loopback address that this config listens on. A URL of "" means that address.
func New(address, token string, load func() (*config.Config, error)) (*Client, error) {
	var c *config.Config
	var err error
	if address == "" || token == "" {
		if c, err = load(); err != nil {
			return nil, err
		}
		address = cmp.Or(address, c.Gateway.Scheme()+"://"+ownAddress(c))
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.User != nil || parsed.RawQuery != "" {
		return nil, fail.Errorf(fail.Usage, "--gateway takes a URL such as http://127.0.0.1:18780; a token goes in $SPOOR_TOKEN")
	}
	if token == "" {
		own := strings.Replace(strings.ToLower(parsed.Host), "localhost:", "127.0.0.1:", 1) == ownAddress(c)
		if !own || !api.IsLoopback(parsed.Hostname()) {
			return nil, fail.Errorf(fail.Usage, "set SPOOR_TOKEN to the token of the gateway at %s. This home's own token goes only to the loopback address in its config", parsed.Host)
		}
		if token, err = c.OwnerToken(); err != nil {
			return nil, err
		}
	}
	return &Client{address: parsed, token: strings.TrimSpace(token), id: uuid.NewString()}, nil
}

func ownAddress(c *config.Config) string {
	address := c.Gateway.Address()
	if address.Addr().IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(int(address.Port())))
	}
	return address.String()
}

// send returns a response of status 200, or the gateway's own words as an error.
func (c *Client) send(ctx context.Context, method, path, accept string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.address.String(), "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Accept": {accept}, "Content-Type": {"application/json"}, api.RequestHeader: {c.id}}
	response, err := http.DefaultTransport.RoundTrip(request) // no redirect is followed, so the token goes nowhere else
	if err != nil {
		return nil, c.broken(ctx, "cannot reach the gateway at %s: %v. Start it with `spoor gateway run`", err)
	}
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), accept) {
		return response, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return nil, fail.Errorf(fail.Unauthorized, "the gateway at %s refused the token. Set SPOOR_TOKEN to one that it knows: its gateway.auth.token, or what its home has in gateway.token", c.address.Host)
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // part of it is as good as none
	return nil, c.failureIn(text, response.Status)
}

func (c *Client) failureIn(body []byte, otherwise string) error {
	var refused struct{ Error *fail.Error }
	if json.Unmarshal(body, &refused) == nil && refused.Error != nil && refused.Error.Type != "" {
		return refused.Error
	}
	return fail.Errorf(fail.Other, "%s did not answer as a Spoor gateway does (%s); check the URL", c.address, otherwise)
}

func (c *Client) broken(ctx context.Context, format string, err error) error {
	if errors.Is(context.Cause(ctx), context.Canceled) {
		return context.Canceled
	}
	return fail.Errorf(fail.Other, format, c.address.Host, cmp.Or(context.Cause(ctx), err))
}

func (c *Client) exchange(ctx context.Context, method, path string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	response, err := c.send(ctx, method, path, "application/json", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(into); err != nil {
		return c.failureIn(nil, err.Error())
	}
	return nil
}

// DefaultAgent returns the agent that the gateway uses for this caller when none is named, or "".
func (c *Client) DefaultAgent(ctx context.Context) (string, error) {
	var listed struct{ Agents []api.Agent }
	err := c.exchange(ctx, http.MethodGet, "/v1/agents", &listed)
	for _, agent := range listed.Agents {
		if agent.Default {
			return agent.ID, nil
		}
	}
	return "", err
}

// SessionKey returns the key of the session that has this id, or "".
func (c *Client) SessionKey(ctx context.Context, id string) (string, error) {
	var listed struct{ Sessions []record.Summary }
	err := c.exchange(ctx, http.MethodGet, "/v1/sessions?limit=1000&q="+url.QueryEscape(id), &listed)
	for _, summary := range listed.Sessions {
		if summary.ID == id {
			return summary.Key, nil
		}
	}
	return "", err
}

// SessionID returns the id of the session that has this key.
func (c *Client) SessionID(ctx context.Context, key string) (string, error) {
	var page struct {
		Events [1]struct{ Data event.SessionStarted }
	}
	err := c.exchange(ctx, http.MethodGet, api.SessionPath(key)+"/events?limit=1", &page)
	return page.Events[0].Data.ID, err
}

// ViewerLink returns an address that signs a browser in once, and shows a session, or the list when key is "".
// The code is in the fragment, which browsers do not send.
func (c *Client) ViewerLink(ctx context.Context, key string) (string, error) {
	var issued struct{ Code string }
	if err := c.exchange(ctx, http.MethodPost, "/viewer/code", &issued); err != nil {
		return "", err
	}
	page := "/"
	if key != "" {
		page = "/sessions/" + url.PathEscape(key)
	}
	return c.address.String() + "/#" + page + "?code=" + url.QueryEscape(issued.Code), nil
}
