package gateway

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"spoor/internal/gateway/client"
	"spoor/internal/record/event"
	"spoor/internal/turn"
)

func askWith(ctx context.Context, address string, waiting func()) *event.TurnEnded {
	watcher := turn.Watcher{Waiting: waiting, Event: func(string, event.Event) {}}
	return new(must(client.New(address, owner, nil)).Run(ctx, turn.Request{Question: "Where?", Session: "s", Watcher: watcher}).TurnEnded)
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
