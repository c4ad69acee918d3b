package gateway

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"

	"spoor/internal/config"
)

// certificate is the newest pair of files that fitted together. A renewal writes them one after the other.
type certificate struct {
	config func() *config.Config

	mu   sync.Mutex
	read []byte
	good *tls.Certificate
}

// WithTLS makes a listener speak HTTPS, with the config's certificate as it is at each connection.
func WithTLS(listener net.Listener, current func() *config.Config, logger *slog.Logger) (net.Listener, error) {
	c := &certificate{config: current}
	if _, err := c.load(); err != nil {
		return nil, err
	}
	return tls.NewListener(listener, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		good, err := c.load()
		if err != nil {
			logger.Error("the new certificate cannot be used, so the one before it holds", "error", err.Error())
		}
		return good, nil
	}}), nil
}

// load returns an error once for each change that cannot be used.
func (c *certificate) load() (*tls.Certificate, error) {
	conf := c.config()
	chain, chainErr := os.ReadFile(conf.Resolve(conf.Gateway.TLS.CertPath))
	key, keyErr := os.ReadFile(conf.Resolve(conf.Gateway.TLS.KeyPath))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.good != nil && bytes.Equal(slices.Concat(chain, key), c.read) {
		return c.good, nil
	}
	c.read = slices.Concat(chain, key)
	const mark = "\ufeff" // Windows editors put it first
	pair, err := tls.X509KeyPair(bytes.TrimPrefix(chain, []byte(mark)), bytes.TrimPrefix(key, []byte(mark)))
	if err := cmp.Or(conf.Need("gateway", "tls"), chainErr, keyErr, err); err != nil {
		return c.good, conf.ErrorAt([]string{"gateway", "tls"}, "%v. certPath and keyPath must be PEM files that belong together", err)
	}
	c.good = &pair
	return c.good, nil
}
