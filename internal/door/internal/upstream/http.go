package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/lib/subprocess"
)

// httpLink links to a server over streamable HTTP or legacy SSE.
// It is also the http.RoundTripper under the SDK's transport.
type httpLink struct {
	conn   *connection
	auth   *authenticator
	legacy bool
	origin *url.URL
	base   *http.Transport

	// requests bounds every HTTP request. It outlasts the connection, so that the session's DELETE can be sent.
	requests       context.Context
	cancelRequests context.CancelFunc
	listening      sync.WaitGroup
	// maybeLegacy is set when a POST was refused as a legacy SSE server would refuse it.
	maybeLegacy atomic.Bool
}

func (c *connection) dialHTTP(ctx context.Context, auth *authenticator) error {
	first, err := c.openHTTP(ctx, auth, c.spec.Transport == "sse")
	if err == nil || c.spec.Transport != "" || first == nil || !first.maybeLegacy.Load() {
		return err
	}
	first.close(func() {})
	second, legacyErr := c.openHTTP(ctx, auth, true)
	if legacyErr != nil && second != nil {
		return fmt.Errorf("as streamable HTTP, %s; as legacy SSE, %s", first.explain(err), second.explain(legacyErr))
	}
	return legacyErr
}

func (c *connection) openHTTP(ctx context.Context, auth *authenticator, legacy bool) (*httpLink, error) {
	origin, base, err := httpSettings(c.spec)
	if err != nil {
		return nil, err
	}
	l := &httpLink{conn: c, auth: auth, legacy: legacy, origin: origin, base: base}
	l.requests, l.cancelRequests = context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, l.cancelRequests)() // parts of the SDK's handshake ignore their context
	return l, c.open(ctx, l)
}

func httpSettings(spec *Spec) (*url.URL, *http.Transport, error) {
	origin, err := url.Parse(spec.URL)
	if err != nil || origin.Host == "" || origin.Scheme != "http" && origin.Scheme != "https" {
		return nil, nil, errors.New("it needs a command, or a url that begins with http:// or https://")
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.TLSClientConfig = &tls.Config{InsecureSkipVerify: spec.SkipTLSVerify}
	if spec.ClientCert != "" || spec.ClientKey != "" {
		pair, err := tls.LoadX509KeyPair(spec.ClientCert, spec.ClientKey)
		if err != nil {
			return nil, nil, fmt.Errorf("%w; clientCert and clientKey must name a PEM certificate and its key", err)
		}
		base.TLSClientConfig.Certificates = []tls.Certificate{pair}
	}
	return origin, base, nil
}

func sameOrigin(a, b *url.URL) bool {
	host := func(u *url.URL) string {
		if u.Scheme == "https" {
			return strings.TrimSuffix(u.Host, ":443")
		}
		return strings.TrimSuffix(u.Host, ":80")
	}
	return a.Scheme == b.Scheme && strings.EqualFold(host(a), host(b))
}

func (l *httpLink) Connect(ctx context.Context) (mcp.Connection, error) {
	const noLimit = 2 * maxMessage // sseFilter has already applied maxMessage
	client := &http.Client{Transport: l}
	if !l.legacy {
		// Wrapping this connection in a tap would hide methods that the SDK looks for.
		return (&mcp.StreamableClientTransport{Endpoint: l.conn.spec.URL, HTTPClient: client, MaxEventSize: noLimit, MaxRetries: 2}).Connect(ctx)
	}
	stream, err := (&mcp.SSEClientTransport{Endpoint: l.conn.spec.URL, HTTPClient: client, MaxEventSize: noLimit}).Connect(l.requests)
	if err != nil {
		return nil, err
	}
	return &tap{Connection: stream, conn: l.conn}, nil
}

// explain leaves out the URL, which may hold a key.
func (*httpLink) explain(err error) string {
	var (
		request *url.Error
		status  *statusError
		trust   *tls.CertificateVerificationError
		local   interface{ Timeout() bool }
	)
	switch {
	case errors.As(err, &status):
		return status.Error()
	case errors.As(err, &trust):
		return trust.Error() + "; add its authority to the system's store or to SSL_CERT_FILE"
	case !errors.As(err, &request):
		return err.Error()
	case errors.As(request.Err, &local):
		return request.Err.Error() + "; check the url, and that the server is running"
	}
	return request.Err.Error()
}

func (l *httpLink) close(endSession func()) {
	defer time.AfterFunc(subprocess.Grace, l.cancelRequests).Stop()
	endSession()
	l.cancelRequests()
	l.listening.Wait()
	l.base.CloseIdleConnections()
}
