package gateway

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"spoor/internal/config"
	"spoor/internal/record/event"
	"spoor/internal/turn"
)

func TestTheHomesTokenGoesOnlyToItsOwnLoopbackAddress(t *testing.T) {
	for _, c := range []struct {
		bind, address string
		sent          bool
	}{
		{"loopback", "", true}, {"loopback", "http://127.0.0.1:4000", true}, {"lan", "http://localhost:4000/", true}, {"::1", "", true},
		{"loopback", "http://127.0.0.1:4001", false}, {"loopback", "http://other.test:4000", false}, {"loopback", "http://xlocalhost:4000", false},
		{"192.0.2.1", "", false}, {"loopback", "127.0.0.1:4000", false}, {"loopback", "http://user@127.0.0.1:4000", false},
	} {
		client, err := NewClient(c.address, "", func() (*config.Config, error) {
			return config.Parse(config.Location{Home: t.TempDir()}, []byte(`{gateway: {port: 4000, bind: "`+c.bind+`", auth: {token: "own"}}}`), os.Getenv)
		})
		if sent := err == nil && client.token == "own"; sent != c.sent {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func askWith(ctx context.Context, address string, waiting func()) *event.TurnEnded {
	watcher := turn.Watcher{Waiting: waiting, Event: func(string, event.Event) {}}
	return new(must(NewClient(address, owner, nil)).Run(ctx, turn.Request{Question: "Where?", Session: "s", Watcher: watcher}).TurnEnded)
}

func TestAnInterruptedClientCancelsItsOwnTurnAndNoOther(t *testing.T) {
	r := newRig(t, "")
	r.hold()
	first, interruptFirst := context.WithCancel(t.Context())
	running := make(chan *event.TurnEnded)
	go func() { running <- askWith(first, r.url, nil) }()
	r.waitForModel(1)
	second, interruptSecond := context.WithCancel(t.Context())
	if queued := askWith(second, r.url, interruptSecond); queued.Stop != event.StopCancelled {
		t.Errorf("the queued turn: %+v", queued)
	}
	r.waitForJobs(1)
	if interruptFirst(); (<-running).Stop != event.StopCancelled {
		t.Error("the running turn was not cancelled")
	}
	r.waitForJobs(0)
}

func TestAClientSaysWhatIsWrongWithAServer(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"(200 OK); check the URL": func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, 200, object{}) },
		"307 Temporary Redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		},
		"before the turn ended": func(w http.ResponseWriter, _ *http.Request) { (&stream{w: w}).named("unheard.of", object{}) },
	} {
		server := httptest.NewServer(handler)
		if ended := askWith(t.Context(), server.URL, nil); ended.OK || !strings.Contains(ended.Error.Message, want) {
			t.Errorf("got %+v, want %q", ended.Error, want)
		}
		server.Close()
	}
}
