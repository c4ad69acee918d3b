package gateway

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/lib/wholefile"
)

// caller is who a request comes from. The zero value is nobody.
type caller struct {
	policy.Principal
	// digest is that of the token, so that long work can tell when the token is withdrawn.
	digest [sha256.Size]byte
}

// keyring is everyone who may come in under one config.
type keyring struct {
	config  *config.Config
	callers []caller
}

func (g *Gateway) keyring() *keyring {
	c := g.host.Config.Current()
	if ring := g.keys.Load(); ring != nil && ring.config == c {
		return ring
	}
	ring := &keyring{config: c}
	add := func(who policy.Principal, token string, err error) {
		if err == nil && token == "" {
			err = errors.New("there is no token; set gateway.auth.token, or restart the gateway to have one generated")
		}
		if err != nil {
			g.logger.Error("someone is locked out", "sender", who.Name(), "error", err.Error())
			return
		}
		ring.callers = append(ring.callers, caller{Principal: who, digest: sha256.Sum256([]byte(token))})
	}
	token, err := c.OwnerToken()
	add(policy.Owner(), token, err)
	for name, sender := range c.Gateway.Auth.Senders {
		add(policy.Sender(name), string(sender.Token), c.Need("gateway", "auth", "senders", name, "token"))
	}
	g.keys.Store(ring)
	return ring
}

// authenticate says who a request comes from. Digests are compared, so the time taken tells nothing of a token or its length.
func (g *Gateway) authenticate(r *http.Request) (found caller, ok bool, err error) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
		for _, known := range g.keyring().callers {
			if subtle.ConstantTimeCompare(known.digest[:], digest[:]) == 1 {
				found, ok = known, true
			}
		}
	}
	if !ok && g.otherCredential != nil {
		found, ok, err = g.otherCredential(r)
		ok = ok && g.stillAdmits(found)
	}
	return found, ok, err
}

// stillAdmits reports whether the token that a caller came in with is still theirs.
func (g *Gateway) stillAdmits(who caller) bool { return slices.Contains(g.keyring().callers, who) }

// handler answers a request from a known caller. It returns an error only if it has written nothing.
type handler func(w http.ResponseWriter, r *http.Request, who caller) error

// guard lets only known callers through, and turns errors into answers.
func (g *Gateway) guard(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, ok, err := g.authenticate(r)
		if err != nil {
			g.fail(w, who, recordFault(err))
			return
		} else if !ok {
			w.Header().Set("WWW-Authenticate", `Bearer realm="spoor"`)
			w.Header().Set("Connection", "close") // an unknown caller's body is not waited for
			g.fail(w, who, refuse(http.StatusUnauthorized, "the token is missing or wrong; send the header Authorization: Bearer TOKEN"))
			return
		}
		if noted, ok := w.(*response); ok {
			noted.sender = who.Name()
		}
		if err := handle(w, r, who); err != nil {
			g.fail(w, who, err)
		}
	})
}

// GenerateToken gives a home a token that only its user can read, unless it has one.
func GenerateToken(home string) error {
	path := config.TokenPath(home)
	stored, err := os.ReadFile(path)
	switch {
	case err == nil && strings.TrimSpace(string(stored)) != "":
		err = os.Chmod(path, 0o600)
	case err == nil || errors.Is(err, os.ErrNotExist):
		err = wholefile.WriteBytes(path, 0o600, []byte("spoor-"+strings.ToLower(rand.Text()+rand.Text())+"\n"))
	}
	if err != nil {
		return fmt.Errorf("cannot store the gateway's token: %w. Set SPOOR_HOME to a folder that you can write, or set gateway.auth.token", err)
	}
	return nil
}
