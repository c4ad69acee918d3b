package gateway

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"spoor/internal/config/policy"
	"spoor/internal/lib/values"
)

func (r *rig) signIn(secret string) string {
	r.t.Helper()
	return r.send(secret, routeSignIn, "").is(http.StatusOK).at("pass")
}

func TestOnlyTheViewersShellLoadsWithoutAToken(t *testing.T) {
	r := newRig(t, "")
	shell := r.send("", "GET /", "").is(http.StatusOK)
	if policy := shell.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	r.send("", "GET /viewer/static/app.js", "").is(http.StatusOK)
	r.send("", "GET /viewer/static/..%2Fviewer.go", "").is(http.StatusNotFound)
	for _, operation := range []string{"POST /viewer/code", routeSignIn, routeSignOut, "GET /viewer/sessions/k"} {
		r.send("", operation, "").is(http.StatusUnauthorized)
	}
}

func TestACodeSignsInOnceAndDoesNothingElse(t *testing.T) {
	r := newRig(t, "")
	code := r.send(owner, "POST /viewer/code", "").is(http.StatusOK).at("code")
	r.send(code, "GET /v1/sessions", "").is(http.StatusUnauthorized)
	r.send(code, "POST /viewer/code", "").is(http.StatusUnauthorized)
	r.send(r.signIn(code), "GET /v1/sessions", "").is(http.StatusOK)
	r.send(code, routeSignIn, "").is(http.StatusUnauthorized)
}

func TestAPassOpensOnlyWhatTheViewerNeedsUntilItSignsOut(t *testing.T) {
	r := newRig(t, "")
	pass := r.signIn(owner)
	r.ask(pass, question).is(http.StatusOK, "verdict", "verified")
	for _, operation := range []string{"POST /viewer/code", routeSignIn, "POST /tools/invoke", "POST /mcp", "POST /v1/chat/completions", "GET /metrics"} {
		r.send(pass, operation, "{}").is(http.StatusUnauthorized)
	}
	r.send(pass, routeSignOut, "").is(http.StatusOK)
	r.send(pass, "GET /v1/sessions", "").is(http.StatusUnauthorized)
}

func TestAPassHasItsTokensRightsAndEndsWithIt(t *testing.T) {
	r := newRig(t, "")
	r.ask(owner, `{"message": "Where?", "session": "mine"}`).is(http.StatusOK)
	for _, key := range []string{"k", "k2", "k2"} {
		r.ask(ann, `{"message": "Where?", "session": "`+key+`"}`).is(http.StatusOK)
	}
	pass := r.signIn(ann)
	r.send(pass, "GET /viewer/sessions/mine?limit=9", "").is(http.StatusOK, "seq", "0", "entries", "<nil>")
	events := r.send(pass, "GET /v1/sessions/k/events", "").at("events.#")
	r.send(pass, "GET /viewer/sessions/k", "").is(http.StatusOK, "key", "k", "seq", events, "hasTurns", "true", "running", "false", "started.root", "")
	r.send(owner, "GET /v1/tools", "").is(http.StatusOK).says("sessions_spawn")
	r.send(pass, "GET /v1/tools", "").is(http.StatusOK, "tools.#", "3")

	r.configure(strings.Replace(usualAuth, ann, "a-new-token-for-ann-0123", 1))
	r.send(pass, "GET /v1/sessions", "").is(http.StatusUnauthorized)
}

func (gs grants) give(who caller, isCode bool, lifetime time.Duration) string {
	return must(gs.issue(context.Background(), who, isCode, lifetime))
}

func (gs grants) admits(secret, pattern string) bool {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Pattern = pattern
	request.Header.Set("Authorization", "Bearer "+secret)
	_, ok, _ := gs.authenticate(request)
	return ok
}

func TestCodesAndPassesExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gs := grants{new(values.Memory)}
		code, pass := gs.give(caller{}, true, codeLifetime), gs.give(caller{}, false, passLifetime)
		if time.Sleep(codeLifetime + time.Second); gs.admits(code, routeSignIn) || !gs.admits(pass, routeHead) {
			t.Error("the code should have expired, and the pass not")
		}
		if time.Sleep(passLifetime); gs.admits(pass, routeHead) {
			t.Error("the pass outlived its time")
		}
	})
}

func TestACallersManySignInsDropOnlyTheirOwnOldest(t *testing.T) {
	gs := grants{new(values.Memory)}
	owners, first := gs.give(caller{}, false, time.Hour), gs.give(caller{Principal: policy.Sender("ann")}, false, time.Hour)
	for range maxGrants {
		gs.give(caller{Principal: policy.Sender("ann")}, false, time.Hour)
	}
	live := liveGrants(must(gs.store.Get(t.Context(), grantsName)))
	if !gs.admits(owners, routeHead) || gs.admits(first, routeHead) || len(live) != maxGrants+1 {
		t.Errorf("%d passes are kept, or the wrong ones", len(live))
	}
}
