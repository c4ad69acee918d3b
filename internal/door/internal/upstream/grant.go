package upstream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/oauth2"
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

func loadGrant(ctx context.Context, spec *Spec) (*grant, error) {
	data, err := spec.OAuth.Tokens.Get(ctx, spec.OAuth.Name)
	if err != nil {
		return nil, fmt.Errorf("its token file cannot be read: %w; %s", err, spec.loginHint())
	}
	return readGrant(spec, data)
}

func readGrant(spec *Spec, data []byte) (*grant, error) {
	var g grant
	var problem string
	switch {
	case data == nil:
		problem = "it needs a login"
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
	err = spec.OAuth.Tokens.Update(ctx, spec.OAuth.Name, func(old []byte) ([]byte, error) {
		if g, err = readGrant(spec, old); err != nil {
			return nil, err
		}
		if err := change(g); err != nil {
			return nil, err
		}
		return json.Marshal(g)
	})
	return g, err
}
