package upstream

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func streamable(options *mcp.StreamableHTTPOptions) http.Handler {
	server := sdkServer()
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
}

func legacySSE() http.Handler {
	server := sdkServer()
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// intercept offers each request, with its body, to first, which says whether it has answered.
func intercept(next http.Handler, first func(w http.ResponseWriter, r *http.Request, body string) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !first(w, r, string(body)) {
			next.ServeHTTP(w, r)
		}
	})
}

func TestEveryTransportBehavesAlike(t *testing.T) {
	for name, spec := range map[string]func(*testing.T) Spec{
		"in process": func(*testing.T) Spec { return Spec{InProcess: sdkServer()} },
		"streamable": func(t *testing.T) Spec { return Spec{URL: serve(t, streamable(nil)), Transport: "streamable-http"} },
		"JSON answers": func(t *testing.T) Spec {
			return Spec{URL: serve(t, streamable(&mcp.StreamableHTTPOptions{JSONResponse: true}))}
		},
		"legacy":         func(t *testing.T) Spec { return Spec{URL: serve(t, legacySSE()), Transport: "sse"} },
		"legacy guessed": func(t *testing.T) Spec { return Spec{URL: serve(t, legacySSE())} },
		"2026-07-28 only": func(t *testing.T) Spec {
			return Spec{URL: serve(t, intercept(streamable(&mcp.StreamableHTTPOptions{Stateless: true}), func(w http.ResponseWriter, _ *http.Request, body string) bool {
				old := strings.Contains(body, `"initialize"`)
				if old {
					http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"message":"too old"}}`, http.StatusBadRequest)
				}
				return old
			}))}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t, spec(t))
			if got := find(mustList(t, s), "odd").Schema; string(got) != oddSchema {
				t.Errorf("the schema became %s", got)
			}
			conn := s.conn
			if s.spec.URL != "" {
				if got := mustDo(t, s, call("flood", "")); !got.IsError || !strings.Contains(got.Text, "16 MiB") {
					t.Errorf("flood gave %.100s", got.Text)
				}
			}
			mustAdd(t, s)
			if got := mustDo(t, s, call("nope", "")); !got.IsError || !strings.Contains(got.Text, "-32602") {
				t.Errorf("an unknown tool gave %+v", got)
			}
			if got := mustDo(t, s, Request{Method: ReadResource, Args: []byte(`{"uri":"note://pixel"}`)}); !strings.Contains(got.Text, `"blob": "[5 bytes, not shown]"`) {
				t.Errorf("a blob gave %+v", got)
			}
			mustDo(t, s, call("grow", ""))
			eventually(t, "the new tool", func() bool { return find(mustList(t, s), "late") != nil })
			s.spec.RequestTimeout = 50 * time.Millisecond
			_, err := s.Do(t.Context(), call("hang", ""))
			wantError(t, err, ErrTimeout)
			if s.conn != conn {
				t.Error("the session did not survive")
			}
		})
	}
}

func TestOnlyACallThatTheServerDidNotTakeIsSentAgain(t *testing.T) {
	for _, c := range []struct {
		name   string
		status int
		body   string
		always bool
		sent   int32
		want   error
	}{
		{"expired", 404, "", false, 2, nil},
		{"expired, with a JSON-RPC body", 404, `{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found"}}`, false, 2, nil},
		{"expired, as 400", 400, "Bad Request: No valid session ID provided", false, 2, nil},
		{"always expired", 404, "", true, 2, ErrUnavailable},
		{"bad request", 400, "no", false, 1, ErrUnavailable},
		{"forbidden", 403, "", false, 1, ErrUnavailable},
		{"bad gateway", 502, "", false, 1, ErrLost},
		{"cut off", 0, "", false, 1, ErrLost},
	} {
		t.Run(c.name, func(t *testing.T) {
			var sent atomic.Int32
			s := open(t, Spec{URL: serve(t, intercept(streamable(nil), func(w http.ResponseWriter, _ *http.Request, body string) bool {
				if !strings.Contains(body, "tools/call") || sent.Add(1) > 1 && !c.always {
					return false
				}
				if c.status == 0 {
					panic(http.ErrAbortHandler)
				}
				http.Error(w, c.body, c.status)
				return true
			}))})
			_, err := s.Do(t.Context(), call("add", ""))
			wantError(t, err, c.want)
			if sent.Load() != c.sent {
				t.Errorf("sent %d times", sent.Load())
			}
			if !c.always {
				mustAdd(t, s)
			}
		})
	}
}

func TestAFailedRefreshKeepsTheListingAndIsTriedAgain(t *testing.T) {
	var lists atomic.Int32
	s := open(t, Spec{URL: serve(t, intercept(streamable(nil), func(w http.ResponseWriter, _ *http.Request, body string) bool {
		fail := strings.Contains(body, `"tools/list"`) && lists.Add(1) == 2
		if fail {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return fail
	}))})
	before := mustList(t, s)
	s.conn.stale.Store(true)
	if mustList(t, s) != before || mustList(t, s) == before {
		t.Errorf("after %d lists", lists.Load())
	}
}

func TestHeadersStayOnTheServersOrigin(t *testing.T) {
	elsewhere := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another origin got %v", r.Header) }))
	mux := http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect))
	mux.Handle("/moved", http.RedirectHandler("/mcp", http.StatusTemporaryRedirect))
	mux.Handle("/mcp", intercept(streamable(nil), func(_ http.ResponseWriter, r *http.Request, _ string) bool {
		if r.Header.Get("X-Key") != "k" {
			t.Errorf("%s came without the header", r.Method)
		}
		return false
	}))
	mux.HandleFunc("/sse", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, ": hello\n\nevent: ping\ndata: 1\n\nevent: endpoint\r\ndata: "+elsewhere+"\r\n\r\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	home, headers := serve(t, mux), map[string]string{"X-Key": "k"}
	mustAdd(t, open(t, Spec{URL: home + "/moved", Headers: headers}))
	for path, transport := range map[string]string{"/away": "", "/sse": "sse"} {
		_, err := open(t, Spec{URL: home + path, Transport: transport, Headers: headers}).Listing(t.Context())
		wantError(t, err, ErrUnavailable, "another origin", elsewhere)
	}
}

func TestABrokenStreamOfNoticesDoesNotHoldUpCalls(t *testing.T) {
	for _, get := range []http.HandlerFunc{
		http.NotFound,
		func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		mux := http.NewServeMux()
		mux.Handle("/", streamable(nil))
		mux.Handle("GET /", get)
		mustAdd(t, open(t, Spec{URL: serve(t, mux)}))
	}
}

func TestAnHTTPFailureNamesItsCauseButNotTheURL(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	mute := serve(t, intercept(nil, func(_ http.ResponseWriter, r *http.Request, _ string) bool { <-r.Context().Done(); return true }))
	stopped := httptest.NewUnstartedServer(nil)
	spec := func(url string) Spec { return Spec{URL: url + "/?key=hunter2"} }
	cases := map[string]Spec{
		"spoor mcp login lab":                 spec(serve(t, status(401))),
		"as legacy SSE, it answered HTTP 404": spec(serve(t, status(404))),
		"HTTP 500":                            spec(serve(t, status(500))),
		"that the server is running":          spec("http://" + stopped.Listener.Addr().String()),
		"connectionTimeoutMs":                 {URL: mute, Transport: "sse", ConnectTimeout: 50 * time.Millisecond},
		"no answer within":                    {URL: mute, ConnectTimeout: 50 * time.Millisecond},
	}
	stopped.Close()
	for want, spec := range cases {
		_, err := open(t, spec).Listing(t.Context())
		wantError(t, err, ErrUnavailable, want)
		if strings.Contains(err.Error(), "hunter2") {
			t.Error(err)
		}
	}
}

func TestTLSIsVerifiedAndAClientCertificateSent(t *testing.T) {
	server := httptest.NewUnstartedServer(streamable(nil))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	pair := server.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "client.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, both, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = open(t, Spec{URL: server.URL, ClientCert: file, ClientKey: file}).Listing(t.Context())
	wantError(t, err, ErrUnavailable, "SSL_CERT_FILE")
	_, err = open(t, Spec{URL: server.URL, SkipTLSVerify: true}).Listing(t.Context())
	wantError(t, err, ErrUnavailable)
	mustAdd(t, open(t, Spec{URL: server.URL, SkipTLSVerify: true, ClientCert: file, ClientKey: file}))
}
