package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"spoor/internal/door/mcptest"
)

func TestEveryRevisionConnectsWithOneProcess(t *testing.T) {
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			s, fake := scripted(t, mcptest.Options{Protocol: revision}, Spec{})
			if got := mustList(t, s); got.Protocol != revision || !got.Resources || !got.Prompts || !got.ListChanged {
				t.Errorf("got %+v", got)
			}
			mustAdd(t, s)
			if n := len(fake.Received("started")); n != 1 {
				t.Errorf("started %d times", n)
			}
		})
	}
}

func TestAnOlderServerGetsOnlyTheMessagesThatItNeeds(t *testing.T) {
	for _, unknown := range []string{"", "ignore", "die"} {
		s, fake := scripted(t, mcptest.Options{Unknown: unknown}, Spec{})
		mustList(t, s)
		mustAdd(t, s)
		s.Close()
		var got []string
		for _, entry := range fake.Received("") {
			got = append(got, entry.Method)
		}
		if want := []string{"started", "initialize", "notifications/initialized", "tools/list", "tools/call"}; !slices.Equal(got, want) {
			t.Errorf("%q: got %v", unknown, got)
		}
	}
}

func TestAFailedStartNamesItsCause(t *testing.T) {
	run := func(o mcptest.Options, spec Spec) *Server { s, _ := scripted(t, o, spec); return s }
	for want, s := range map[string]*Server{
		"exit status 3. Its last output:\nno module frob": run(mcptest.Options{Exit: 3, Stderr: strings.Repeat("chatter\n", 1e4) + "no module frob"}, Spec{}),
		"raise connectionTimeoutMs":                       run(mcptest.Options{Mute: true}, Spec{ConnectTimeout: 50 * time.Millisecond}),
		`unsupported protocol version: "1999-01-01"`:      run(mcptest.Options{Protocol: "1999-01-01"}, Spec{}),
		"correct the server's cwd":                        run(mcptest.Options{}, Spec{Cwd: filepath.Join(t.TempDir(), "gone")}),
		"install the program":                             open(t, Spec{Command: filepath.Join(t.TempDir(), "gone")}),
		"needs a command":                                 open(t, Spec{}),
	} {
		_, err := s.Listing(t.Context())
		wantError(t, err, ErrUnavailable, append(strings.Split(want, "\n"), `"lab"`)...)
		if len(err.Error()) > 2*tailSize {
			t.Errorf("the message has %d bytes", len(err.Error()))
		}
	}
}

func TestAFailedStartIsRememberedAndLaterTriedAgain(t *testing.T) {
	cwd := filepath.Join(t.TempDir(), "later")
	s, fake := scripted(t, mcptest.Options{}, Spec{Cwd: cwd})
	_, first := s.Listing(t.Context())
	wantError(t, first, ErrUnavailable)
	if err := os.Mkdir(cwd, 0o700); err != nil {
		t.Fatal(err)
	}
	s.retryAt = time.Now().Add(time.Hour)
	if _, err := s.Listing(t.Context()); !errors.Is(err, first) || len(fake.Received("")) > 0 {
		t.Fatalf("during the back-off: %v", err)
	}
	s.retryAt = time.Now()
	eventually(t, "a listing", func() bool { _, err := s.Listing(t.Context()); return err == nil })
}

func TestCallersShareOneStartThatOutlivesTheirContexts(t *testing.T) {
	s, fake := scripted(t, mcptest.Options{}, Spec{})
	gaveUp := errors.New("gave up")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(gaveUp)
	_, err := s.Listing(ctx)
	wantError(t, err, gaveUp)
	var callers sync.WaitGroup
	listings := make([]*Listing, 8)
	for i := range listings {
		callers.Go(func() { listings[i], _ = s.Listing(t.Context()) })
	}
	callers.Wait()
	if listings[0] == nil || len(slices.Compact(listings)) != 1 || len(fake.Received("started")) != 1 {
		t.Errorf("listings %v, starts %v", listings, fake.Received("started"))
	}
}

func TestLogLinesOnStdoutAreSkipped(t *testing.T) {
	s, _ := scripted(t, mcptest.Options{Noise: true}, Spec{})
	mustAdd(t, s)
}

func TestPagesAreFollowedOnceAndDuplicatesDropped(t *testing.T) {
	whole, _ := scripted(t, mcptest.Options{}, Spec{})
	paged, _ := scripted(t, mcptest.Options{Page: 3, Loop: true, Extra: []string{"add", "", "last", "last"}}, Spec{})
	got := mustList(t, paged)
	if len(got.Tools) != len(mustList(t, whole).Tools)+1 || find(got, "last") == nil || find(got, "add").Description != "Add two integers." {
		t.Errorf("got %+v", got.Tools)
	}
	if !find(got, "read_file").ReadOnly || find(got, "add").ReadOnly {
		t.Error("the read-only hint is wrong")
	}
}

func TestEndlessPagesAreRefused(t *testing.T) {
	_, err := new(connection).collect("tools", "name", func(cursor string) (json.RawMessage, error) {
		return json.RawMessage(`{"tools":[],"nextCursor":"x` + cursor + `"}`), nil
	})
	if err == nil || !strings.Contains(err.Error(), "1000 pages") {
		t.Fatal(err)
	}
}

func TestANewToolIsListedAsSoonAsTheCallReturns(t *testing.T) {
	s, _ := scripted(t, mcptest.Options{}, Spec{})
	before := mustList(t, s)
	mustDo(t, s, call("grow", ""))
	after := mustList(t, s)
	if find(before, "late") != nil || find(after, "late") == nil || mustList(t, s) != after {
		t.Errorf("before %v, after %v", before, after)
	}
}

func TestACrashKeepsTheListingAndTheNextCallRestarts(t *testing.T) {
	s, fake := scripted(t, mcptest.Options{}, Spec{})
	for range 5 {
		mustAdd(t, s)
		before := mustList(t, s)
		_, err := s.Do(t.Context(), call("crash", ""))
		wantError(t, err, ErrLost, "outcome is unknown", "exit status 9", "crashing as asked")
		if mustList(t, s) != before {
			t.Error("the listing changed")
		}
	}
	if got := fake.Calls(); !slices.Equal(got, slices.Repeat([]string{"add", "crash"}, 5)) {
		t.Errorf("calls: %v", got)
	}
}

func TestAStuckServerTimesOutAndIsReplaced(t *testing.T) {
	t.Parallel()
	s, fake := scripted(t, mcptest.Options{}, Spec{RequestTimeout: time.Second})
	_, err := s.Do(t.Context(), call("sleep", `{"seconds":60}`))
	wantError(t, err, ErrTimeout, "requestTimeoutMs")
	mustAdd(t, s)
	if got := fake.Calls(); !slices.Equal(got, []string{"sleep", "add"}) || len(fake.Received("started")) != 2 {
		t.Errorf("calls: %v", got)
	}
}

func TestASlowServerThatStillAnswersIsKept(t *testing.T) {
	t.Parallel()
	s, fake := scripted(t, mcptest.Options{Overlap: true}, Spec{RequestTimeout: time.Second})
	_, err := s.Do(t.Context(), call("sleep", `{"seconds":60}`))
	wantError(t, err, ErrTimeout)
	mustAdd(t, s)
	eventually(t, "the cancellation", func() bool { return len(fake.Received("notifications/cancelled")) == 1 })
	if n := len(fake.Received("started")); n != 1 {
		t.Errorf("started %d times", n)
	}
}

// sleeping returns once a long call has reached the server.
func sleeping(ctx context.Context, t *testing.T, s *Server, fake *mcptest.Server) <-chan error {
	ended := make(chan error, 1)
	go func() { _, err := s.Do(ctx, call("sleep", `{"seconds":60}`)); ended <- err }()
	eventually(t, "the call", func() bool { return len(fake.Calls()) == 1 })
	return ended
}

func TestRequestsQueueUnlessParallel(t *testing.T) {
	s, fake := scripted(t, mcptest.Options{Overlap: true}, Spec{})
	interrupted := errors.New("interrupted")
	first, interrupt := context.WithCancelCause(t.Context())
	ended := sleeping(first, t, s, fake)
	second, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := s.Do(second, call("add", ""))
	wantError(t, err, context.DeadlineExceeded)
	interrupt(interrupted)
	wantError(t, <-ended, interrupted)
	if got := fake.Calls(); len(got) != 1 {
		t.Errorf("calls: %v", got)
	}

	s, fake = scripted(t, mcptest.Options{Overlap: true}, Spec{Parallel: true})
	ended = sleeping(t.Context(), t, s, fake)
	mustAdd(t, s)
	s.Close()
	wantError(t, <-ended, ErrLost)
}

func TestAServerThatStopsReadingCannotBlockACall(t *testing.T) {
	t.Parallel()
	s, fake := scripted(t, mcptest.Options{}, Spec{Parallel: true})
	sleeping(t.Context(), t, s, fake)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err := s.Do(ctx, call("add", `{"pad":"`+strings.Repeat("x", 1<<20)+`"}`))
	wantError(t, err, context.DeadlineExceeded)
}

func TestAnOversizedAnswerFailsOnlyItsCall(t *testing.T) {
	s, fake := scripted(t, mcptest.Options{}, Spec{})
	if got := mustDo(t, s, call("flood", `{"megabytes":17}`)); !got.IsError || !strings.Contains(got.Text, "16 MiB") {
		t.Errorf("got %.100s", got.Text)
	}
	if got := mustDo(t, s, call("flood", "")); got.IsError || len(got.Text) < 5e6 || len(fake.Received("started")) != 1 {
		t.Errorf("got %.100s", got.Text)
	}
}

func TestASubprocessGetsOnlyAMinimalEnvironment(t *testing.T) {
	t.Setenv("CLOUD_TOKEN", "parent-only")
	t.Setenv("LANG", "C")
	s, _ := scripted(t, mcptest.Options{}, Spec{Env: map[string]string{"MODE": "quiet", "LANG": "ru_RU.UTF-8"}})
	env := strings.Split(mustDo(t, s, call("environment", "")).Text, "\n")
	for variable, want := range map[string]bool{
		"MODE=quiet": true, "LANG=ru_RU.UTF-8": true, "PATH=" + os.Getenv("PATH"): true, "LANG=C": false, "CLOUD_TOKEN=parent-only": false,
	} {
		if slices.Contains(env, variable) != want {
			t.Errorf("%s: want %v", variable, want)
		}
	}
}

func TestACommandIsFoundOnTheServersOwnPath(t *testing.T) {
	fake := mcptest.New(t, mcptest.Options{})
	dir, name := filepath.Split(fake.Command)
	mustAdd(t, open(t, Spec{Command: name, Args: fake.Args, Env: map[string]string{"PATH": dir}}))
}

func TestCloseDuringAStartEndsItForGood(t *testing.T) {
	t.Parallel()
	s, fake := scripted(t, mcptest.Options{Mute: true, Linger: true}, Spec{ConnectTimeout: time.Hour})
	ended := make(chan error)
	go func() { _, err := s.Listing(t.Context()); ended <- err }()
	eventually(t, "the handshake", func() bool { return len(fake.Received("initialize")) == 1 })
	s.Close()
	wantError(t, <-ended, ErrUnavailable, "closed")
	if process, err := os.FindProcess(fake.Received("started")[0].PID); err == nil && process.Kill() == nil {
		t.Error("the subprocess outlived Close")
	}
	_, err := s.Do(t.Context(), call("add", ""))
	wantError(t, err, ErrUnavailable, "closed")
}

func BenchmarkConnectCallAndClose(b *testing.B) {
	fake := mcptest.New(b, mcptest.Options{})
	for b.Loop() {
		s := New(Spec{Command: fake.Command, Args: fake.Args})
		mustAdd(b, s)
		s.Close()
	}
}

func BenchmarkCall(b *testing.B) {
	subprocess, _ := scripted(b, mcptest.Options{}, Spec{})
	for name, s := range map[string]*Server{"stdio": subprocess, "in process": open(b, Spec{InProcess: sdkServer()})} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustAdd(b, s)
			}
		})
	}
}

func TestCloseEndsAnInProcessCallAsLost(t *testing.T) {
	server, running := sdkServer(), make(chan struct{})
	server.AddTool(&mcp.Tool{Name: "wait", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			close(running)
			<-ctx.Done()
			return nil, ctx.Err()
		})
	s := open(t, Spec{InProcess: server})
	go func() {
		<-running
		s.Close()
	}()
	_, err := s.Do(t.Context(), call("wait", ""))
	wantError(t, err, ErrLost)
}

// BenchmarkInProcess is what the built-in file tools pay for MCP: a start, and a call whose result is a file.
func BenchmarkInProcess(b *testing.B) {
	server := sdkServer()
	file := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.Repeat("12 | \tname := \"value\" // comment\n", 500)}}}
	server.AddTool(&mcp.Tool{Name: "read", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return file, nil })
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			s := New(Spec{InProcess: server})
			mustList(b, s)
			s.Close()
		}
	})
	b.Run("16 KB result", func(b *testing.B) {
		s := open(b, Spec{InProcess: server})
		for b.Loop() {
			mustDo(b, s, call("read", ""))
		}
	})
}
