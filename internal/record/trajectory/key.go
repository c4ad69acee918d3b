package trajectory

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"spoor/internal/lib/wholefile"
)

const (
	keyFile   = "signing.key"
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

// SigningKey returns a home's key, and makes it the first time.
func SigningKey(home string) (ed25519.PrivateKey, error) {
	path := filepath.Join(home, keyFile)
	text, err := readHead(path, 4096)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createKey(path); err == nil {
			text, err = readHead(path, 4096)
		}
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
	return nil, fmt.Errorf("%s is not an Ed25519 private key, and is left as it is. Restore it, or move it away to get a new one", path)
}

// createKey links a finished file into place, so that two first exports at once end up with one key.
func createKey(path string) error {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	draft, err := wholefile.Draft(path, 0o600, func(w io.Writer) error { return pem.Encode(w, &pem.Block{Type: "PRIVATE KEY", Bytes: der}) })
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return os.Rename(draft, path) // some file systems have no links
	}
	return nil
}
