package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	renewTimeout = 15 * time.Second
	maxSecrets   = 64
)

// authenticator supplies one server's OAuth token. The token file is read for every request,
// so that a login, logout or renewal in another process takes effect at once.
type authenticator struct {
	spec *Spec

	mu        sync.Mutex
	seen      []string // recent secrets, for redaction
	challenge []string // the WWW-Authenticate header of the last 401 or 403, for Login
	refused   bool
}

func (a *authenticator) secrets() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.seen)
}

func (a *authenticator) remember(g *grant) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, secret := range []string{g.ClientSecret, g.RefreshToken, g.AccessToken} {
		if secret != "" {
			a.seen = append(slices.DeleteFunc(a.seen, func(s string) bool { return s == secret }), secret)
		}
	}
	a.seen = a.seen[max(0, len(a.seen)-maxSecrets):]
}

func (s *Spec) loginHint() string { return fmt.Sprintf("run `spoor mcp login %s`", s.Name) }

// token returns an access token, renewed if it has expired or is the one that the server rejected.
func (a *authenticator) token(ctx context.Context, rejected string) (string, error) {
	usable := func(g *grant) bool {
		return g.AccessToken != rejected && (&oauth2.Token{AccessToken: g.AccessToken, Expiry: g.Expiry}).Valid()
	}
	g, err := loadGrant(ctx, a.spec)
	if err == nil && !usable(g) {
		a.remember(g)
		g, err = updateGrant(ctx, a.spec, func(g *grant) error {
			if usable(g) {
				return nil // someone else renewed it while we waited for the lock
			}
			return g.renew(ctx, a.spec)
		})
	}
	if err != nil {
		return "", err
	}
	a.remember(g)
	return g.AccessToken, nil
}

func (g *grant) renew(ctx context.Context, spec *Spec) error {
	errLoginExpired := errors.New("the login has expired; " + spec.loginHint())
	if g.RefreshToken == "" {
		return errLoginExpired
	}
	client, done, err := oauthClient(spec)
	if err != nil {
		return err
	}
	defer done()
	// A refresh token may work only once, so a renewal that has begun is not cancelled.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewTimeout)
	defer cancel()
	// oauth2.Config cannot add the resource that MCP requires to a renewal. This type can.
	token, err := (&clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: authStyles()[g.AuthMethod],
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource}},
	}).Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	var denied *oauth2.RetrieveError
	switch {
	case err == nil:
		g.accept(token)
		return nil
	case !errors.As(err, &denied):
		return fmt.Errorf("the login could not be renewed: %s; try again later", err.Error())
	case denied.Response.StatusCode >= http.StatusInternalServerError || denied.Response.StatusCode == http.StatusTooManyRequests:
		return fmt.Errorf("the login could not be renewed: HTTP %d; try again later", denied.Response.StatusCode)
	}
	return errLoginExpired
}

// recordChallenge keeps a 401 or 403 for Login, and returns advice for the user.
func (a *authenticator) recordChallenge(resp *http.Response) (hint string) {
	header := resp.Header.Values("WWW-Authenticate")
	a.mu.Lock()
	a.challenge, a.refused = header, true
	a.mu.Unlock()
	if a.spec.OAuth == nil {
		return `check the server's headers, or set auth: "oauth" and ` + a.spec.loginHint()
	}
	challenges, _ := oauthex.ParseWWWAuthenticate(header)
	for _, c := range challenges {
		if scope := c.Params["scope"]; c.Params["error"] == "insufficient_scope" && scope != "" {
			if a.spec.OAuth.Scope != "" {
				return fmt.Sprintf("it wants the scope %q: add that to oauth.scope and %s", scope, a.spec.loginHint())
			}
			// If this cannot be saved, the next login asks for less and the hint comes again.
			_, _ = updateGrant(resp.Request.Context(), a.spec, func(g *grant) error {
				g.Scopes = union(g.Scopes, strings.Fields(scope))
				return nil
			})
			return fmt.Sprintf("it wants the scope %q: %s", scope, a.spec.loginHint())
		}
	}
	return a.spec.loginHint()
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// oauthClient reaches authorization servers. It carries none of the server's headers, and uses
// the server's TLS settings only on the server's own origin.
func oauthClient(spec *Spec) (client *http.Client, done func(), err error) {
	origin, own, err := httpSettings(spec)
	if err != nil {
		return nil, nil, err
	}
	other := http.DefaultTransport.(*http.Transport).Clone()
	client = &http.Client{
		Timeout: spec.ConnectTimeout,
		Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
			if sameOrigin(req.URL, origin) {
				return own.RoundTrip(req)
			}
			return other.RoundTrip(req)
		}),
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) >= 10 || via[0].Method != http.MethodGet && !sameOrigin(req.URL, via[0].URL) {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
	return client, func() { own.CloseIdleConnections(); other.CloseIdleConnections() }, nil
}
