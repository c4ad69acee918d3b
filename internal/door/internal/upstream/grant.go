package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"spoor/internal/lib/wholefile"
)

const grantVersion = 1

// grant is the token file.
type grant struct {
	Version int `json:"version"`
	// URLHash ties the tokens to one server, so that a changed url never receives them.
	URLHash      string    `json:"urlSha256"`
	Resource     string    `json:"resource"`
	TokenURL     string    `json:"tokenUrl"`
	AuthMethod   string    `json:"authMethod,omitempty"`
	ClientID     string    `json:"clientId"`
	ClientSecret string    `json:"clientSecret,omitempty"`
	Scopes       []string  `json:"scopes,omitempty"`
	AccessToken  string    `json:"accessToken"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	Expiry       time.Time `json:"expiry,omitzero"`
}

// authStyles names the ways of presenting a client's secret. With none, both are tried.
func authStyles() map[string]oauth2.AuthStyle {
	return map[string]oauth2.AuthStyle{"client_secret_post": oauth2.AuthStyleInParams, "client_secret_basic": oauth2.AuthStyleInHeader}
}

func hashURL(url string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(url))) }

func (g *grant) accept(token *oauth2.Token) {
	g.AccessToken, g.Expiry = token.AccessToken, token.Expiry
	g.RefreshToken = cmp.Or(token.RefreshToken, g.RefreshToken)
}

func loadGrant(spec *Spec) (*grant, error) {
	data, err := os.ReadFile(spec.OAuth.TokenFile)
	var g grant
	var problem string
	switch {
	case errors.Is(err, fs.ErrNotExist):
		problem = "it needs a login"
	case err != nil:
		problem = "its token file cannot be read: " + err.Error()
	case json.Unmarshal(data, &g) != nil:
		problem = "its token file is damaged"
	case g.Version != grantVersion:
		problem = "its token file is from another version of Spoor"
	case g.URLHash != hashURL(spec.URL):
		problem = "its login is for another url"
	default:
		return &g, nil
	}
	return nil, errors.New(problem + "; " + spec.loginHint())
}

// updateGrant changes the token file, which other processes may be renewing too.
func updateGrant(ctx context.Context, spec *Spec, change func(*grant) error) (g *grant, err error) {
	err = withTokenFile(ctx, spec, func(path string) error {
		if g, err = loadGrant(spec); err != nil {
			return err
		}
		if err := change(g); err != nil {
			return err
		}
		return g.save(path)
	})
	return g, err
}

func withTokenFile(ctx context.Context, spec *Spec, use func(path string) error) error {
	path := spec.OAuth.TokenFile
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	return use(path)
}

func (g *grant) save(path string) error {
	return wholefile.Write(path, 0o600, func(w io.Writer) error { return json.NewEncoder(w).Encode(g) })
}
