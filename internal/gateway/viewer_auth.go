package gateway

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A browser never keeps a token. It trades one, or a single-use code from its URL, for a pass, which it sends
// as a bearer. A cookie would also go to every other port of the host.
const (
	// codeLifetime is how long a link to the viewer works, if nobody uses it.
	codeLifetime = 5 * time.Minute
	passLifetime = 8 * time.Hour
	// maxGrants is for one caller. Past it, their oldest is dropped.
	maxGrants = 64

	routeSignIn  = "POST /viewer/pass"
	routeSignOut = "DELETE /viewer/pass"
	routeHead    = "GET /viewer/sessions/{key}"
)

// grant is a code or a pass. It lives in memory, so it ends with the gateway.
type grant struct {
	digest  [sha256.Size]byte
	who     caller
	isCode  bool
	expires time.Time
}

// opens reports whether a grant is good for a route. Neither kind can make another of its own, and so outlive itself.
func (g grant) opens(pattern string) bool {
	switch pattern {
	case routeSignIn:
		return g.isCode
	case routeSignOut, routeHead, "GET /v1/sessions", "GET /v1/sessions/{key}/events", "POST /v1/sessions/{key}/cancel",
		"POST /v1/turns", "GET /v1/agents", "GET /v1/tools":
		return !g.isCode
	}
	return false
}

type grants struct {
	mu   sync.Mutex
	live []grant
}

func (gs *grants) issue(who caller, isCode bool, lifetime time.Duration) string {
	gs.mu.Lock()
	defer gs.mu.Unlock()
	now := time.Now()
	gs.live = slices.DeleteFunc(gs.live, func(g grant) bool { return now.After(g.expires) })
	var own []int
	for i, g := range gs.live {
		if g.who == who && g.isCode == isCode {
			own = append(own, i)
		}
	}
	if len(own) >= maxGrants {
		gs.live = slices.Delete(gs.live, own[0], own[0]+1)
	}
	secret := strings.ToLower(rand.Text())
	gs.live = append(gs.live, grant{digest: sha256.Sum256([]byte(secret)), who: who, isCode: isCode, expires: now.Add(lifetime)})
	return secret
}

// authenticate uses up a code, and a pass that signs out.
func (gs *grants) authenticate(r *http.Request) (caller, bool) {
	secret, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	digest := sha256.Sum256([]byte(secret))
	gs.mu.Lock()
	defer gs.mu.Unlock()
	i := slices.IndexFunc(gs.live, func(g grant) bool { return g.digest == digest })
	if !isBearer || i < 0 || time.Now().After(gs.live[i].expires) || !gs.live[i].opens(r.Pattern) {
		return caller{}, false
	}
	found := gs.live[i]
	if found.isCode || r.Pattern == routeSignOut {
		gs.live = slices.Delete(gs.live, i, i+1)
	}
	return found.who, true
}

func (gs *grants) postCode(w http.ResponseWriter, _ *http.Request, who caller) error {
	writeJSON(w, http.StatusOK, object{"code": gs.issue(who, true, codeLifetime)})
	return nil
}

func (gs *grants) postPass(w http.ResponseWriter, _ *http.Request, who caller) error {
	writeJSON(w, http.StatusOK, object{"pass": gs.issue(who, false, passLifetime)})
	return nil
}

// signedOut has nothing left to do, because authenticate has dropped the pass.
func signedOut(w http.ResponseWriter, _ *http.Request, _ caller) error {
	writeJSON(w, http.StatusOK, object{"ok": true})
	return nil
}
