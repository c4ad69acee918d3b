package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

const loginTimeout = 10 * time.Minute

// Login signs in to the server and writes the token file. It passes show the address that
// the user must open, and waits for the browser to come back to a loopback port.
func Login(ctx context.Context, spec Spec, show func(url string)) error {
	if spec.OAuth == nil || spec.URL == "" {
		return fmt.Errorf(`MCP server %q does not use OAuth; give it a url and auth: "oauth"`, spec.Name)
	}
	spec = spec.withDefaults()
	challenge, err := fetchChallenge(ctx, spec)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, errors.New("the browser did not come back within ten minutes"))
	defer cancel()
	g, err := authorize(ctx, &spec, challenge, show)
	if err == nil {
		err = spec.OAuth.Tokens.Update(ctx, spec.OAuth.Name, func([]byte) ([]byte, error) { return json.Marshal(g) })
	}
	if err != nil {
		return fmt.Errorf("the login to MCP server %q failed: %w", spec.Name, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

// Logout deletes the token file, if there is one. It does not contact the server.
func Logout(spec Spec) error {
	if spec.OAuth == nil {
		return nil
	}
	if !HasLogin(spec) {
		return nil
	}
	return spec.OAuth.Tokens.Update(context.Background(), spec.OAuth.Name, func([]byte) ([]byte, error) { return nil, nil })
}

// HasLogin is false only if it is known that Login has stored nothing.
func HasLogin(spec Spec) bool {
	stored, err := spec.OAuth.Tokens.Get(context.Background(), spec.OAuth.Name)
	return stored != nil || err != nil
}

// fetchChallenge connects without credentials, because the server's 401 says where to sign in.
// With no 401 the challenge is empty, and the SDK tries the well-known metadata URLs.
func fetchChallenge(ctx context.Context, spec Spec) (challenge []string, err error) {
	spec.OAuth, spec.Headers = nil, maps.Clone(spec.Headers)
	maps.DeleteFunc(spec.Headers, func(name, _ string) bool { return strings.EqualFold(name, "Authorization") })
	anonymous := New(spec)
	_, err = anonymous.Listing(ctx)
	anonymous.Close()
	anonymous.auth.mu.Lock()
	defer anonymous.auth.mu.Unlock()
	if anonymous.auth.refused {
		return anonymous.auth.challenge, nil
	}
	return nil, err
}

func authorize(ctx context.Context, spec *Spec, challenge []string, show func(string)) (*grant, error) {
	client, done, err := oauthClient(spec)
	if err != nil {
		return nil, err
	}
	defer done()
	listener, redirect, err := listenOnLoopback(spec.OAuth.RedirectURL)
	if err != nil {
		return nil, err
	}
	defer listener.Close()

	g := &grant{Version: grantVersion, URLHash: hashURL(spec.URL)}
	config := clientIdentity(spec.OAuth, redirect.String())
	config.Client, config.ScopeFilter = client, scopesFor(spec)
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		address, err := url.Parse(args.URL)
		if err != nil || address.Scheme != "https" && address.Scheme != "http" {
			return nil, errors.New("the server's sign-in page is not a web address")
		}
		g.Resource = address.Query().Get("resource")
		return awaitBrowser(ctx, listener, redirect.Path, address.Query().Get("state"), func() { show(args.URL) })
	}
	config.NewTokenSource = func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		g.TokenURL, g.ClientID, g.ClientSecret, g.Scopes = c.Endpoint.TokenURL, c.ClientID, c.ClientSecret, c.Scopes
		for name, style := range authStyles() {
			if style == c.Endpoint.AuthStyle {
				g.AuthMethod = name
			}
		}
		g.accept(token)
		return oauth2.StaticTokenSource(token), nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, spec.URL, nil)
	if err != nil {
		return nil, err
	}
	unauthorized := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": challenge}, Body: http.NoBody}
	return g, handler.Authorize(ctx, req, unauthorized)
}

// clientIdentity offers every kind of client registration that o allows.
func clientIdentity(o *OAuth, redirect string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirect, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "Spoor", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: "none", Scope: o.Scope,
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}},
	}
	if o.ClientMetadataURL != "" {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: o.ClientMetadataURL}
	}
	if o.ClientID != "" {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: o.ClientID}
		if o.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: o.ClientSecret}
		}
	}
	return config
}

// scopesFor asks for the configured scope and no more. With none configured, it asks for what
// the server suggests now and what it has asked for since the last login.
func scopesFor(spec *Spec) func(suggested []string) []string {
	return func(suggested []string) []string {
		if spec.OAuth.Scope != "" {
			return strings.Fields(spec.OAuth.Scope)
		}
		if old, err := loadGrant(context.Background(), spec); err == nil {
			return union(suggested, old.Scopes)
		}
		return suggested
	}
}

// listenOnLoopback opens the port of the redirect URL; port 0, the default, takes a free one.
func listenOnLoopback(configured string) (net.Listener, *url.URL, error) {
	redirect, err := url.Parse(cmp.Or(configured, "http://127.0.0.1:0/callback"))
	if err != nil || redirect.Scheme != "http" || redirect.Hostname() != "localhost" && !net.ParseIP(redirect.Hostname()).IsLoopback() {
		return nil, nil, errors.New("oauth.redirectUrl must be on this computer, such as http://127.0.0.1:8989/callback")
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(redirect.Hostname(), cmp.Or(redirect.Port(), "80")))
	if err != nil {
		return nil, nil, fmt.Errorf("%w; choose another port in oauth.redirectUrl", err)
	}
	if redirect.Port() == "0" {
		redirect.Host = listener.Addr().String()
	}
	return listener, redirect, nil
}

// awaitBrowser serves the redirect. A request without this login's state does not end the wait.
func awaitBrowser(ctx context.Context, listener net.Listener, path, state string, show func()) (*auth.AuthorizationResult, error) {
	back := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if r.URL.Path != cmp.Or(path, "/") || query.Get("state") != state {
			http.Error(w, "This is not the login that Spoor is waiting for.", http.StatusBadRequest)
			return
		}
		const page = "You can close this page and go back to Spoor.\n"
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		_, _ = fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush()
		select {
		case back <- query:
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	show()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case query := <-back:
		if query.Get("code") == "" {
			return nil, fmt.Errorf("the authorization server said %q", strings.TrimSpace(query.Get("error")+" "+query.Get("error_description")))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	}
}
