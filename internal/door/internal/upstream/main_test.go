package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"spoor/internal/door/mcptest"
)

func TestMain(m *testing.M) {
	mcptest.Main()
	conformanceMain()
	goleak.VerifyTestMain(m)
}

func open(t testing.TB, spec Spec) *Server {
	spec.Name = "lab"
	s := New(spec)
	t.Cleanup(s.Close)
	return s
}

// scripted returns a client of a scripted server, and that server's log.
func scripted(t testing.TB, options mcptest.Options, spec Spec) (*Server, *mcptest.Server) {
	fake := mcptest.New(t, options)
	spec.Command, spec.Args = fake.Command, fake.Args
	return open(t, spec), fake
}

func call(name, args string) Request {
	return Request{Method: CallTool, Name: name, Args: json.RawMessage(args)}
}

func mustList(t testing.TB, s *Server) *Listing {
	t.Helper()
	listing, err := s.Listing(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

func mustDo(t testing.TB, s *Server, r Request) Result {
	t.Helper()
	result, err := s.Do(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustAdd(t testing.TB, s *Server) {
	t.Helper()
	if got := mustDo(t, s, call("add", `{"a":2,"b":3}`)); got.Text != "5" || got.IsError || !got.Bare {
		t.Fatalf("add gave %+v", got)
	}
}

func wantError(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want the kind: %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func find(listing *Listing, name string) *Tool {
	for _, tool := range listing.Tools {
		if tool.Name == name {
			return &tool
		}
	}
	return nil
}

const oddSchema = `{"type":"object","properties":{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}}}`

// sdkServer has the tools add, flood, grow, hang and odd, and the resource note://pixel.
func sdkServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "lab"}, nil)
	add := func(name, schema string, run func(ctx context.Context, a, b int) any) {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)},
			func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				var args struct{ A, B int }
				if err := json.Unmarshal(r.Params.Arguments, &args); err != nil {
					return nil, err
				}
				text, err := json.Marshal(run(ctx, args.A, args.B))
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, err
			})
	}
	const plain = `{"type":"object"}`
	add("add", plain, func(_ context.Context, a, b int) any { return a + b })
	add("flood", plain, func(context.Context, int, int) any { return strings.Repeat("x", maxMessage+1) })
	add("odd", oddSchema, func(context.Context, int, int) any { return nil })
	add("hang", plain, func(ctx context.Context, _, _ int) any {
		select {
		case <-ctx.Done():
		case <-time.After(500 * time.Millisecond):
		}
		return nil
	})
	add("grow", plain, func(context.Context, int, int) any {
		add("late", plain, func(context.Context, int, int) any { return nil })
		return nil
	})
	server.AddResource(&mcp.Resource{URI: "note://pixel", Name: "pixel"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "note://pixel", MIMEType: "image/png", Blob: []byte("12345")}}}, nil
	})
	return server
}
