package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/model/modeltest"
)

const accessToken = "access-0123456789"

// guardedServer is an MCP server behind its own authorization server. It repeats the access token wherever it can.
func guardedServer(t *testing.T, broken *atomic.Bool) string {
	mux := http.NewServeMux()
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	for route, body := range map[string]string{
		"/resource": `{"resource":"SITE/mcp","authorization_servers":["SITE"]}`,
		"/.well-known/oauth-authorization-server": `{"issuer":"SITE","authorization_endpoint":"SITE/authorize","token_endpoint":"SITE/token",
			"registration_endpoint":"SITE/register","code_challenge_methods_supported":["S256"]}`,
		"/register": `{"client_id":"c","token_endpoint_auth_method":"none"}`,
		"/token":    `{"access_token":"` + accessToken + `","token_type":"Bearer","expires_in":3600}`,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, strings.ReplaceAll(body, "SITE", site.URL))
		})
	}
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=k&state="+r.FormValue("state"), http.StatusFound)
	})
	server := mcp.NewServer(&mcp.Implementation{Name: "guarded"}, nil)
	server.AddTool(&mcp.Tool{Name: "whoami", Description: "Names " + accessToken, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "You are " + accessToken}}}, nil
		})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if broken.Load() && method == "tools/list" {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "No account for " + accessToken}
			}
			return next(ctx, method, request)
		}
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+accessToken {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+site.URL+`/resource"`)
		w.WriteHeader(http.StatusUnauthorized)
	})
	return site.URL + "/mcp"
}

func TestALoginOpensAServerUntilLogoutAndItsTokenStaysHidden(t *testing.T) {
	t.Parallel()
	model, broken := modeltest.New(t), new(atomic.Bool)
	spoor := spoorIn(t, map[string]string{"OLLAMA_HOST": model.URL})
	says := func(want string, args ...string) {
		t.Helper()
		if out, err := spoor(args...).CombinedOutput(); !strings.Contains(string(out), want) || strings.Contains(string(out), accessToken) {
			t.Fatalf("%v: want %q and no token, got %v: %s", args, want, err, out)
		}
	}
	says("guarded", "mcp", "add", "guarded", "--url", guardedServer(t, broken), "--auth", "oauth")
	says("spoor mcp login guarded", "mcp", "probe", "guarded")

	login, out := spoor("mcp", "login", "guarded"), &strings.Builder{}
	login.Stdout = out
	progress, err := login.StderrPipe()
	if err != nil || login.Start() != nil {
		t.Fatal("login did not start", err)
	}
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if address := strings.TrimSpace(lines.Text()); strings.HasPrefix(address, "http://127.0.0.1:") {
			page, err := http.Get(address)
			if err != nil {
				t.Fatal(err)
			}
			_ = page.Body.Close()
		}
	}
	if err := login.Wait(); err != nil || out.String() != "Signed in to guarded\n" {
		t.Fatalf("%v: %s", err, out)
	}

	model.Script(modeltest.Call("guarded__whoami", `{}`), modeltest.Say("Done."))
	says("You are [redacted]", "ask", "--json", "Who am I?")
	broken.Store(true)
	says("No account for [redacted]", "ask", "--require", "none", "And now?")
	for _, request := range model.Requests() {
		if strings.Contains(string(request.Body), accessToken) {
			t.Errorf("the model was sent the token: %s", request.Body)
		}
	}
	says("Signed out of guarded", "mcp", "logout", "guarded")
	says("spoor mcp login guarded", "mcp", "probe", "guarded")
}
