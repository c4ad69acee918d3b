package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tmaxmax/go-sse"
	"go.uber.org/goleak"

	"spoor/internal/config"
	"spoor/internal/door/mcptest"
	"spoor/internal/lib/wholefile"
	"spoor/internal/model/modeltest"
	"spoor/internal/record"
	"spoor/internal/record/sqlite"
	"spoor/internal/scheduler"
	"spoor/internal/turn"
)

const (
	owner      = "owner-token-0123456789"
	ann        = "ann-token-0123456789"
	bo         = "bo-token-0123456789"
	goodAnswer = "It is set at config.py:2: `TIMEOUT = 30`."
	question   = `{"message": "Where is the timeout set?"}`
	usualAuth  = `gateway: {auth: {token: "` + owner + `", senders: {ann: {token: "` + ann + `"}, bo: {token: "` + bo + `"}}}}`
)

func TestMain(m *testing.M) {
	mcptest.Main()
	goleak.VerifyTestMain(m)
}

// rig is a gateway on a loopback port, with a scripted model and a project of one file.
type rig struct {
	*Gateway
	t          testing.TB
	url, home  string
	model      *modeltest.Server
	client     *http.Client
	operations lockedBuffer
	// stop ends the gateway, and waits for it.
	stop func()
}

func readThenAnswer(request modeltest.Request) modeltest.Reply {
	if request.Last().Role == "tool" {
		return modeltest.Say(goodAnswer)
	}
	return modeltest.Call("devbench__read_file", `{"path":"config.py"}`)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t testing.TB, settings string, adjust ...func(*Gateway)) *rig {
	r := &rig{t: t, home: t.TempDir(), model: modeltest.New(t), client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	r.model.Script(modeltest.Func(readThenAnswer))
	root := t.TempDir()
	r.save(filepath.Join(root, "config.py"), "# settings\nTIMEOUT = 30\n")
	r.configure(settings)
	host := r.newScheduler()
	r.Gateway = must(New(t.Context(), host, root, slog.New(slog.NewTextHandler(&r.operations, nil))))
	r.grace = 10 * time.Millisecond
	for _, change := range adjust {
		change(r.Gateway)
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.url = "http://" + listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- r.Serve(ctx, listener) }()
	r.stop = sync.OnceFunc(func() {
		r.client.CloseIdleConnections()
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
		host.Close()
	})
	t.Cleanup(r.stop)
	return r
}

// newScheduler stands for a process on the rig's home.
func (r *rig) newScheduler() *scheduler.Scheduler {
	live := must(config.Watch(config.Location{Home: r.home, Path: filepath.Join(r.home, "spoor.json")}))
	return scheduler.New(turn.NewHost(live, "test", func(ctx context.Context) (record.Store, error) {
		return sqlite.Open(ctx, filepath.Join(live.Current().Home, "spoor.db"))
	}))
}

func (r *rig) save(path, text string) {
	if err := wholefile.WriteBytes(path, 0o600, []byte(text)); err != nil {
		r.t.Error(err)
	}
}

// configure saves the config. Settings without a gateway key get an owner and two senders.
func (r *rig) configure(settings string) {
	if !strings.Contains(settings, "gateway:") {
		settings = usualAuth + "," + settings
	}
	r.save(filepath.Join(r.home, "spoor.json"), fmt.Sprintf(`{models: {providers: {ollama: {baseUrl: %q}}}, %s}`, r.model.URL, settings))
}

// open sends a request such as "GET /healthz". Headers come in pairs.
func (r *rig) open(ctx context.Context, token, operation, body string, headers ...string) (*http.Response, error) {
	method, path, _ := strings.Cut(operation, " ")
	request := must(http.NewRequestWithContext(ctx, method, r.url+path, strings.NewReader(body)))
	if request.Header.Set("Content-Type", "application/json"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	return r.client.Do(request)
}

// answer is a whole response.
type answer struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

// send also checks the answer against the OpenAPI description, so every test holds that true.
func (r *rig) send(token, operation, body string, headers ...string) answer {
	r.t.Helper()
	response, err := r.open(context.Background(), token, operation, body, headers...)
	if err != nil {
		r.t.Errorf("%s: %v", operation, err)
		return answer{t: r.t}
	}
	defer response.Body.Close()
	a := answer{r.t, response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
	if err := checkDescribed(response.Request, a); err != nil {
		r.t.Errorf("%s: the description is wrong: %v\n%.500s", operation, err, a.body)
	}
	return a
}

func (r *rig) ask(token, body string) answer {
	r.t.Helper()
	return r.send(token, "POST /v1/turns", body)
}

// askLater runs a turn in the background.
func (r *rig) askLater(token, body string, headers ...string) <-chan answer {
	later := make(chan answer, 1)
	go func() { later <- r.send(token, "POST /v1/turns", body, headers...) }()
	return later
}

// at returns the value at a path such as calls.0.name, or a length for #, as text.
func (a answer) at(path string) string {
	var value any
	_ = json.Unmarshal([]byte(a.body), &value) // what is not JSON has nothing at any path
	for key := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		members, _ := value.(object)
		if index, err := strconv.Atoi(key); key == "#" {
			value = len(list)
		} else if value = members[key]; err == nil && index < len(list) {
			value = list[index]
		}
	}
	return fmt.Sprint(value)
}

// is checks the status, and then pairs of a path and its value.
func (a answer) is(status int, pairs ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Errorf("status %d, want %d: %.600s", a.status, status, a.body)
		return a
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := a.at(pairs[i]); got != pairs[i+1] {
			a.t.Errorf("%s is %q, want %q: %.600s", pairs[i], got, pairs[i+1], a.body)
		}
	}
	return a
}

func (a answer) says(text string) answer {
	a.t.Helper()
	if !strings.Contains(a.body, text) {
		a.t.Errorf("%q is not in %.600s", text, a.body)
	}
	return a
}

func (a answer) omits(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		if strings.Contains(a.body, text) {
			a.t.Errorf("%q is in %.2000s", text, a.body)
		}
	}
	return a
}

// sent returns the server-sent events of an answer.
func (a answer) sent() (events []sse.Event) {
	for e := range readSent(strings.NewReader(a.body)) {
		events = append(events, e)
	}
	return events
}

func readSent(stream io.Reader) iter.Seq[sse.Event] {
	return func(yield func(sse.Event) bool) {
		for e, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: 64 << 20}) {
			if err != nil || !yield(e) {
				return
			}
		}
	}
}

func (r *rig) dataOf(e sse.Event) answer { return answer{t: r.t, status: http.StatusOK, body: e.Data} }

// hold makes the model wait before each reply, until release is called.
func (r *rig) hold() (release func()) {
	gate := make(chan struct{})
	r.model.Script(modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		<-gate
		return readThenAnswer(request)
	}))
	release = sync.OnceFunc(func() { close(gate) })
	r.t.Cleanup(release)
	return release
}

func (r *rig) waitFor(what string, happened func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (r *rig) waitForModel(requests int) {
	r.t.Helper()
	r.waitFor("a request to the model", func() bool { return len(r.model.Requests()) >= requests })
}

func (r *rig) waitForJobs(count int) {
	r.t.Helper()
	r.waitFor(fmt.Sprint(count, " jobs"), func() bool { return r.scheduler.Requests() == count })
}

func (r *rig) lastPrompt() string {
	requests := r.model.Requests()
	return requests[len(requests)-1].Text()
}

// launchKeys returns the config keys that start a scripted MCP server.
func launchKeys(server *mcptest.Server) string {
	return fmt.Sprintf("command: %s, args: %s", must(json.Marshal(server.Command)), must(json.Marshal(server.Args)))
}

func fileMode(path string) os.FileMode { return must(os.Stat(path)).Mode().Perm() }

type lockedBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) has(text string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Contains(b.text.String(), text)
}
