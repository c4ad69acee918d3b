package upstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"

	"spoor/internal/lib/values"
)

// authority is an MCP server behind its own authorization server. Each refresh token works once.
type authority struct {
	spec Spec

	mu                                sync.Mutex
	challenge, scope, access, refresh string
	needs                             string // the scope that a call needs
	lifetime, renewals, refusals      int
}

func newAuthority(t *testing.T) *authority {
	a, mux := &authority{lifetime: 3600}, http.NewServeMux()
	home := serve(t, mux)
	a.spec = Spec{Name: "lab", URL: home + "/mcp", OAuth: &OAuth{Tokens: values.Folder(t.TempDir()), Name: "oauth/lab.json"}}
	route := func(pattern string, answer func(*http.Request) map[string]any) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			body := answer(r)
			w.Header().Set("Content-Type", "application/json")
			if body["error"] != nil {
				w.WriteHeader(http.StatusBadRequest)
			}
			_ = json.NewEncoder(w).Encode(body)
		})
	}
	route("/resource", func(*http.Request) map[string]any {
		return map[string]any{"resource": home + "/mcp", "authorization_servers": []string{home}, "scopes_supported": []string{"read"}}
	})
	route("/.well-known/oauth-authorization-server", func(*http.Request) map[string]any {
		return map[string]any{
			"issuer": home, "authorization_endpoint": home + "/authorize", "token_endpoint": home + "/token",
			"registration_endpoint": home + "/register", "code_challenge_methods_supported": []string{"S256"},
		}
	})
	route("/register", func(*http.Request) map[string]any {
		return map[string]any{"client_id": "c", "token_endpoint_auth_method": "none"}
	})
	route("/token", a.issue)
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		a.with(func() { a.challenge, a.scope = r.FormValue("code_challenge"), r.FormValue("scope") })
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=k&state="+r.FormValue("state"), http.StatusFound)
	})
	mux.Handle("/mcp", intercept(streamable(nil), func(w http.ResponseWriter, r *http.Request, body string) bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		switch {
		case a.access == "" || r.Header.Get("Authorization") != "Bearer "+a.access:
			a.refusals++
			w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+home+`/resource"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(body, "tools/call") && !strings.Contains(a.scope, a.needs):
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+a.needs+`"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			return false
		}
		return true
	}))
	return a
}

func (a *authority) with(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *authority) issue(r *http.Request) map[string]any {
	proven := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == a.challenge
	if r.FormValue("grant_type") == "refresh_token" {
		proven = r.FormValue("refresh_token") == a.refresh
		a.renewals++
	}
	if !proven || r.FormValue("resource") != a.spec.URL || r.FormValue("client_id") != "c" {
		return map[string]any{"error": "invalid_grant"}
	}
	a.access, a.refresh = rand.Text(), rand.Text()
	return map[string]any{"access_token": a.access, "refresh_token": a.refresh, "token_type": "Bearer", "expires_in": a.lifetime}
}

// browse plays the user's browser.
func browse(address string) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	if resp, err := client.Get(address); err == nil {
		_ = resp.Body.Close()
	}
}

func (a *authority) login(t *testing.T) {
	t.Helper()
	if err := Login(t.Context(), a.spec, browse); err != nil {
		t.Fatal(err)
	}
}

func TestALoginLastsUntilLogout(t *testing.T) {
	a := newAuthority(t)
	a.spec.Headers = map[string]string{"authorization": "Bearer stale"}
	_, err := open(t, a.spec).Listing(t.Context())
	wantError(t, err, ErrUnavailable, "run `spoor mcp login lab`")

	a.login(t)
	if info, err := os.Stat(tokenFile(a.spec)); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("token file: %v, %v", info, err)
	}
	s := open(t, a.spec)
	mustAdd(t, s)
	if got := s.Secrets(); !slices.Equal(got, []string{a.refresh, a.access}) {
		t.Errorf("secrets: %v", got)
	}

	if err := errors.Join(Logout(a.spec), Logout(a.spec)); err != nil {
		t.Fatal(err)
	}
	_, err = s.Do(t.Context(), call("add", ""))
	wantError(t, err, ErrUnavailable, "spoor mcp login lab")
	a.login(t)
	mustAdd(t, s)
}

func TestAnExpiredTokenIsRenewedOnceForEveryone(t *testing.T) {
	a := newAuthority(t)
	a.lifetime = 1
	a.login(t)
	a.with(func() { a.lifetime, a.refusals = 3600, 0 })
	var users sync.WaitGroup
	for range 4 {
		s := open(t, a.spec)
		users.Go(func() {
			if _, err := s.Listing(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	users.Wait()
	a.with(func() {
		if a.renewals != 1 || a.refusals != 0 {
			t.Errorf("%d renewals, %d refusals", a.renewals, a.refusals)
		}
	})
}

func TestARejectedTokenIsRenewedIfItCanBe(t *testing.T) {
	a := newAuthority(t)
	a.login(t)
	s := open(t, a.spec)
	mustAdd(t, s)
	old := a.access
	a.with(func() { a.access = "" })
	mustAdd(t, s)
	if got := s.Secrets(); !slices.Contains(got, old) || !slices.Contains(got, a.access) {
		t.Errorf("secrets: %v", got)
	}
	a.with(func() { a.access, a.refresh = "", "revoked" })
	_, err := s.Do(t.Context(), call("add", ""))
	wantError(t, err, ErrUnavailable, "expired", "spoor mcp login lab")
	a.login(t)
	mustAdd(t, s)
}

func TestTheNextLoginAsksForAScopeThatWasMissing(t *testing.T) {
	a := newAuthority(t)
	a.needs = "write"
	a.login(t)
	s := open(t, a.spec)
	_, err := s.Do(t.Context(), call("add", ""))
	wantError(t, err, ErrUnavailable, `"write"`, "spoor mcp login lab")
	a.login(t)
	mustAdd(t, s)

	a.spec.OAuth.Scope = "read"
	a.login(t)
	if a.scope != "read" {
		t.Errorf("with a configured scope, asked for %q", a.scope)
	}
	_, err = s.Do(t.Context(), call("add", ""))
	wantError(t, err, ErrUnavailable, "oauth.scope")
}

func TestAnUnusableTokenFileIsNeverSent(t *testing.T) {
	a := newAuthority(t)
	a.login(t)
	moved := a.spec
	moved.URL = serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other server was contacted") }))
	_, err := open(t, moved).Listing(t.Context())
	wantError(t, err, ErrUnavailable, "another url")
	for content, want := range map[string]string{"{": "damaged", `{"version":2}`: "another version"} {
		if err := os.WriteFile(tokenFile(a.spec), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := open(t, a.spec).Listing(t.Context())
		wantError(t, err, ErrUnavailable, want, "spoor mcp login lab")
	}
}

func TestALoginThatIsNotCompletedSavesNothing(t *testing.T) {
	a := newAuthority(t)
	comeBack := func(address, query string) {
		u, _ := url.Parse(address)
		browse(u.Query().Get("redirect_uri") + "?" + strings.ReplaceAll(query, "STATE", u.Query().Get("state")))
	}
	err := Login(t.Context(), a.spec, func(address string) {
		comeBack(address, "code=k&state=stale")
		comeBack(address, "error=access_denied&state=STATE")
	})
	if err == nil || !strings.Contains(err.Error(), "access_denied") {
		t.Errorf("a refusal gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	wantError(t, Login(ctx, a.spec, func(string) { cancel() }), context.Canceled)
	_, err = os.Stat(tokenFile(a.spec))
	wantError(t, err, fs.ErrNotExist)
}

func tokenFile(spec Spec) string {
	return filepath.Join(string(spec.OAuth.Tokens.(values.Folder)), spec.OAuth.Name)
}
