package trajectory

import (
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"spoor/internal/lib/values"
)

const (
	// KeyName is the signing key's among a home's or a store's values.
	KeyName   = "signing.key"
	keyPrefix = "ed25519:"
)

// FormatKey writes a public key as manifests and --key have it.
func FormatKey(key ed25519.PublicKey) string { return keyPrefix + hex.EncodeToString(key) }

// ParseKey reads what FormatKey wrote.
func ParseKey(text string) (ed25519.PublicKey, error) {
	digits, prefixed := strings.CutPrefix(strings.TrimSpace(text), keyPrefix)
	key, err := hex.DecodeString(digits)
	if !prefixed || err != nil || len(key) != ed25519.PublicKeySize {
		return nil, errors.New("a public key is " + keyPrefix + " and 64 hex digits")
	}
	return key, nil
}

// SigningKey returns the key among a home's or a store's values, and makes it the first time.
func SigningKey(ctx context.Context, from values.Store) (ed25519.PrivateKey, error) {
	text, err := from.Get(ctx, KeyName)
	if err == nil && text == nil {
		err = from.Update(ctx, KeyName, func(old []byte) ([]byte, error) {
			if text = old; old == nil { // otherwise another first export has made it meanwhile
				text = newKey()
			}
			return text, nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the signing key: %w", err)
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // whatever is wrong with it, the advice is the same
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("the home's %s is not an Ed25519 private key, and is left as it is. Restore it, or move it away to get a new one", KeyName)
}

func newKey() []byte {
	_, key, _ := ed25519.GenerateKey(nil) // neither can fail
	der, _ := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}
