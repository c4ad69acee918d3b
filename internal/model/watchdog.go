package model

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// Timeouts limit the waits to connect, for the first token and between tokens. There is no total, so a slow model can finish.
// Zero means the default.
type Timeouts struct {
	Connect, FirstToken, Gap time.Duration
}

// OrDefaults fills in the limits that are zero.
func (t Timeouts) OrDefaults() Timeouts {
	return Timeouts{cmp.Or(t.Connect, 10*time.Second), cmp.Or(t.FirstToken, 15*time.Minute), cmp.Or(t.Gap, 3*time.Minute)}
}

// transports has one pool of connections for each connect limit, so that opening a model again leaves no idle ones behind.
var transports sync.Map

// HTTPClient returns a client that keeps to the connect limit. It follows no redirect,
// which would take a private prompt to an address that nobody configured.
func (t Timeouts) HTTPClient() *http.Client {
	t = t.OrDefaults()
	transport, _ := transports.LoadOrStore(t.Connect, &http.Transport{
		Proxy:               proxy,
		DialContext:         (&net.Dialer{Timeout: t.Connect}).DialContext,
		TLSHandshakeTimeout: t.Connect,
		IdleConnTimeout:     time.Minute,
		MaxIdleConnsPerHost: 16,
	})
	return &http.Client{
		Transport:     transport.(*http.Transport),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// proxy leaves out a wildcard address, which servers print as their own and which means this machine.
func proxy(r *http.Request) (*url.URL, error) {
	if net.ParseIP(r.URL.Hostname()).IsUnspecified() {
		return nil, nil
	}
	return http.ProxyFromEnvironment(r)
}

// Watch returns a context that ends with a TimedOut fault when the server stays silent.
// Call alive for each piece of the reply, and stop at the end.
func (t Timeouts) Watch(parent context.Context) (ctx context.Context, alive, stop func()) {
	t = t.OrDefaults()
	ctx, cancel := context.WithCancelCause(parent)
	after := func(limit time.Duration, what, setting string) *time.Timer {
		return time.AfterFunc(limit, func() {
			cancel(Faultf(TimedOut, "the model timed out: %s %s. Use a smaller model, or raise the provider's timeouts.%s", what, limit, setting))
		})
	}
	timer, started := after(t.FirstToken, "no first token came within", "firstTokenSeconds"), false
	alive = func() {
		if started {
			timer.Reset(t.Gap)
			return
		}
		timer.Stop()
		timer, started = after(t.Gap, "its reply stalled for", "gapSeconds"), true
	}
	return ctx, alive, func() { timer.Stop(); cancel(nil) }
}
