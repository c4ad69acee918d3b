// Package node is the process that dials a gateway and offers this machine's tools. Package link is the protocol.
package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/semaphore"

	"spoor/internal/config"
	"spoor/internal/lib/fail"
	"spoor/internal/link"
)

const (
	dialTimeout = 10 * time.Second
	firstPause  = 100 * time.Millisecond
	maxPause    = 5 * time.Second
	// maxRequests run at once. Further ones wait.
	maxRequests = 256
)

// Node is one connection, kept up.
type Node struct {
	// Gateways are tried in turn.
	Gateways []*url.URL
	Token    string
	Handlers map[string]link.Handler
	Logger   *slog.Logger
	// OnConnect is called each time.
	OnConnect func(gateway *url.URL)
}

// ParseGateway refuses plain HTTP to another machine unless that is allowed.
func ParseGateway(address string, allowHTTP bool) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err == nil {
		parsed.Scheme = strings.Replace(parsed.Scheme, "ws", "http", 1)
	}
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.User != nil || parsed.RawQuery != "":
		return nil, fail.Errorf(fail.Usage, "--gateway takes a URL such as https://spoor.example.org; the token goes in $SPOOR_NODE_TOKEN")
	case parsed.Scheme == "http" && !config.IsLocal(parsed.Hostname()) && !allowHTTP:
		return nil, fail.Errorf(fail.Usage, "plain HTTP would carry the token and the project's text to %s unencrypted. Use https, or give --allow-http on a network that you trust", parsed.Host)
	}
	return parsed, nil
}

// errFinal marks a failure that only the user can mend.
var errFinal = errors.New("cannot connect")

// Run connects again and again until ctx ends. It fails only if a gateway turns it down before any has let it in.
func (n *Node) Run(ctx context.Context) error {
	pause, welcomed, complaint := firstPause, false, ""
	for attempt := 0; ctx.Err() == nil; attempt++ {
		gateway := n.Gateways[attempt%len(n.Gateways)]
		switch conn, err := n.dial(ctx, gateway); {
		case err == nil:
			n.Logger.Info("connected", "gateway", gateway.String())
			n.OnConnect(gateway)
			n.serve(ctx, conn)
			n.Logger.Info("disconnected", "gateway", gateway.String())
			pause, welcomed, complaint = firstPause, true, ""
		case errors.Is(err, errFinal) && !welcomed:
			return err
		case ctx.Err() == nil && err.Error() != complaint:
			complaint = err.Error()
			n.Logger.Warn("not connected; trying again", "error", complaint)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause/2 + rand.N(pause/2)):
			pause = min(2*pause, maxPause)
		}
	}
	return nil
}

func (n *Node) dial(ctx context.Context, gateway *url.URL) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	// A redirect could lead the token elsewhere.
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	conn, response, err := websocket.Dial(ctx, gateway.JoinPath(link.Path).String(), &websocket.DialOptions{ //nolint:bodyclose // Dial does
		HTTPClient: client, HTTPHeader: http.Header{"Authorization": {"Bearer " + n.Token}}, Subprotocols: []string{link.Protocol},
	})
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("%w to %s: %w. Name the certificate that signed it in SSL_CERT_FILE", errFinal, gateway, err)
	} else if err == nil || response == nil {
		return conn, err
	}
	var refusal struct{ Error fail.Error }
	_ = json.NewDecoder(response.Body).Decode(&refusal) // it may be a proxy's page
	err = fmt.Errorf("%s answered HTTP %d: %.300s", gateway, response.StatusCode, cmp.Or(refusal.Error.Message, "check that this is a Spoor gateway, and whether it speaks https"))
	if slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}, response.StatusCode) {
		err = fmt.Errorf("%w: %w", errFinal, err)
	}
	return nil, err
}

// serve returns when the connection has ended, and every request on it with it.
func (n *Node) serve(ctx context.Context, conn *websocket.Conn) {
	var requests sync.WaitGroup
	defer requests.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	session := link.NodeEnd(link.Over(ctx, conn))
	defer session.Close()
	for running := semaphore.NewWeighted(maxRequests); running.Acquire(ctx, 1) == nil; {
		stream, err := session.Accept()
		if err != nil {
			return
		}
		requests.Go(func() {
			defer running.Release(1)
			link.Answer(ctx, stream, n.Handlers)
		})
	}
}
