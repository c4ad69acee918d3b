package gateway

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"spoor/internal/config/policy"
	"spoor/internal/lib/values"
)

// A browser never keeps a token. It trades one, or a single-use code from its URL, for a pass, which it sends
// as a bearer. A cookie would also go to every other port of the host.
const (
	// codeLifetime is how long a link to the viewer works, if nobody uses it.
	codeLifetime = 5 * time.Minute
	passLifetime = 8 * time.Hour
	// maxGrants is for one caller. Past it, their oldest is dropped.
	maxGrants = 64

	routeSignIn     = "POST /viewer/pass"
	routeSignOut    = "DELETE /viewer/pass"
	routeHead       = "GET /viewer/sessions/{key}"
	routeSurvey     = "GET /viewer/tools"
	routeAttachment = "POST /viewer/attachment"
)

// grant is a code or a pass. It holds only digests: its own, and that of the token which it stands for.
type grant struct {
	Digest  string    `json:"digest"`
	Sender  string    `json:"sender,omitempty"`
	Token   []byte    `json:"token"`
	IsCode  bool      `json:"isCode,omitempty"`
	Expires time.Time `json:"expires"`
}

func (g grant) caller() (who caller) {
	who.Principal = policy.SenderOrOwner(g.Sender)
	copy(who.digest[:], g.Token)
	return who
}

func digestOf(secret string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(secret))) }

// opens reports whether a grant is good for a route. Neither kind can make another of its own, and so outlive itself.
func (g grant) opens(pattern string) bool {
	switch pattern {
	case routeSignIn:
		return g.IsCode
	case routeSignOut, routeHead, routeSurvey, routeAttachment, "GET /v1/sessions", "GET /v1/sessions/{key}/events", "POST /v1/sessions/{key}/cancel",
		"POST /v1/turns", "GET /v1/agents", "GET /v1/tools", "GET /v1/nodes", "GET /v1/approvals", "POST /v1/approvals/{id}":
		return !g.IsCode
	}
	return false
}

// grants are kept in a store that gateways share, or else in memory, where they end with the gateway.
type grants struct{ store values.Store }

const (
	grantsName = "viewer/grants.1"
	// secretLength is that of a code or a pass.
	secretLength = 26
)

func liveGrants(stored []byte) (live []grant) {
	_ = json.Unmarshal(stored, &live) // then everyone signs in again
	return slices.DeleteFunc(live, func(g grant) bool { return time.Now().After(g.Expires) })
}

func (gs grants) update(ctx context.Context, change func([]grant) []grant) error {
	return gs.store.Update(ctx, grantsName, func(old []byte) ([]byte, error) { return json.Marshal(change(liveGrants(old))) })
}

func (gs grants) issue(ctx context.Context, who caller, isCode bool, lifetime time.Duration) (secret string, _ error) {
	secret = strings.ToLower(rand.Text()[:secretLength])
	return secret, gs.update(ctx, func(live []grant) []grant {
		var own []int
		for i, g := range live {
			if g.caller() == who && g.IsCode == isCode {
				own = append(own, i)
			}
		}
		if len(own) >= maxGrants {
			live = slices.Delete(live, own[0], own[0]+1)
		}
		return append(live, grant{Digest: digestOf(secret), Sender: who.Name(), Token: who.digest[:], IsCode: isCode, Expires: time.Now().Add(lifetime)})
	})
}

// authenticate uses up a code, and a pass that signs out.
func (gs grants) authenticate(r *http.Request) (_ caller, ok bool, _ error) {
	secret, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	digest := digestOf(secret)
	if r.Pattern == routeSignOut && len(secret) == len(digest) { // a browser that signed out while offline has kept only the digest
		digest = secret
	} else if !isBearer || len(secret) != secretLength {
		return caller{}, false, nil
	}
	stored, err := gs.store.Get(r.Context(), grantsName)
	live := liveGrants(stored)
	isIt := func(g grant) bool { return g.Digest == digest }
	i := slices.IndexFunc(live, isIt)
	if i < 0 || !live[i].opens(r.Pattern) {
		return caller{}, false, err
	}
	if ok = true; live[i].IsCode || r.Pattern == routeSignOut {
		err = gs.update(r.Context(), func(now []grant) []grant {
			ok = slices.ContainsFunc(now, isIt) // another request may have used it up
			return slices.DeleteFunc(now, isIt)
		})
	}
	return live[i].caller(), ok && err == nil, err
}

func (gs grants) postCode(w http.ResponseWriter, r *http.Request, who caller) error {
	code, err := gs.issue(r.Context(), who, true, codeLifetime)
	if err == nil {
		writeJSON(w, http.StatusOK, object{"code": code})
	}
	return recordFault(err)
}

func (gs grants) postPass(w http.ResponseWriter, r *http.Request, who caller) error {
	pass, err := gs.issue(r.Context(), who, false, passLifetime)
	if err == nil {
		writeJSON(w, http.StatusOK, object{"pass": pass, "digest": digestOf(pass), "sender": who.Name()})
	}
	return recordFault(err)
}

// signedOut has nothing left to do, because authenticate has dropped the pass.
func signedOut(w http.ResponseWriter, _ *http.Request, _ caller) error {
	writeJSON(w, http.StatusOK, object{"ok": true})
	return nil
}
