package gateway

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const asksFirst = `tools: {ask: ["devbench__read_file"]}, gateway: {auth: {token: "` + owner + `",
	senders: {ann: {token: "` + ann + `", approves: ["devbench__*"]}, bo: {token: "` + bo + `", approves: ["mail__*"]}}}}`

func (r *rig) heldFor(token string) answer {
	for range 500 {
		if held := r.send(token, "GET /v1/approvals", ""); held.at("approvals.#") == "1" {
			return held
		}
		time.Sleep(10 * time.Millisecond)
	}
	r.t.Fatal("no call is held")
	return answer{}
}

func TestWhoDecidesAHeldCall(t *testing.T) {
	r := newRig(t, asksFirst)
	for i, c := range []struct {
		asker, decider string
		approved       bool
		status         int
		recorded       string
	}{
		{owner, owner, true, 200, `"approved":true,"asked":true,"by":"owner"`},
		{owner, owner, false, 200, `"approved":false,"asked":true,"by":"owner"`},
		{ann, ann, true, 200, `"approved":true,"asked":true,"by":"sender:ann"`},
		{bo, owner, true, 200, `"approved":true,"asked":true,"by":"owner"`},
		{bo, bo, false, 200, `"approved":false,"asked":true,"by":"sender:bo"`},
		{bo, bo, true, 403, `"approved":false,"asked":true}`},
		{bo, ann, true, 404, `"approved":false,"asked":true}`},
		{owner, ann, false, 404, `"approved":false,"asked":true}`},
	} {
		turn := r.askLater(c.asker, fmt.Sprintf(`{"message": "Where?", "session": "s%d", "approvalSeconds": 60, "require": "none"}`, i))
		held := r.heldFor(c.asker)
		decide := "POST /v1/approvals/" + held.at("approvals.0.id")
		if got := r.send(c.decider, decide, fmt.Sprintf(`{"approved": %v}`, c.approved)); got.status != c.status || held.at("approvals.0.args.path") != "config.py" {
			t.Errorf("case %d: %s got %d: %s", i, held.body, got.status, got.body)
		}
		if c.status != 200 {
			r.send(c.asker, fmt.Sprintf("POST /v1/sessions/s%d/cancel", i), "")
		}
		again := r.send(owner, decide, `{"approved": true}`)
		ran := (<-turn).at("calls.0.executed") == "true"
		events := r.send(c.asker, fmt.Sprintf("GET /v1/sessions/s%d/events", i), "").body
		if ran != (c.approved && c.status == 200) || !strings.Contains(events, c.recorded) || c.status == 200 && again.status != 404 {
			t.Errorf("case %d: ran %v, a second decision got %d, and the record has %s", i, ran, again.status, events)
		}
	}
}

func TestSilenceRefusesAHeldCall(t *testing.T) {
	r := newRig(t, asksFirst)
	for body, recorded := range map[string]string{`"approvalSeconds": 0.05, "session": "a"`: `"asked":true}`, `"session": "b"`: `"asked":false}`} {
		turn := r.ask(owner, `{"message": "Where?", "require": "none", `+body+`}`)
		events := r.send(owner, "GET /v1/sessions/"+turn.at("session")+"/events", "").body
		if turn.at("calls.0.executed") != "false" || !strings.Contains(events, `"approved":false,`+recorded) {
			t.Errorf("%s: the record has %s", body, events)
		}
	}
	left, tooLong, undecided := r.send(owner, "GET /v1/approvals", ""), r.ask(owner, `{"message": "?", "approvalSeconds": 3601}`), r.send(owner, "POST /v1/approvals/x", "{}")
	if left.at("approvals.#") != "0" || tooLong.status != 400 || undecided.status != 400 {
		t.Errorf("got %s, %s and %s", left.body, tooLong.body, undecided.body)
	}
}
