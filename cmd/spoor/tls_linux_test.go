package main

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// issueCertificate writes a new one for loopback, which signs itself, and returns a pool that trusts it alone.
func (w *team) issueCertificate() *x509.CertPool {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der, err := x509.CreateCertificate(nil, template, template, public, private)
	w.must(err)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	chain, pool := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), x509.NewCertPool()
	w.must(os.WriteFile(filepath.Join(w.home, "cert.pem"), chain, 0o600))
	w.must(os.WriteFile(filepath.Join(w.home, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	pool.AppendCertsFromPEM(chain)
	return pool
}

func TestTLSServesNodesAndTakesANewCertificate(t *testing.T) {
	t.Parallel()
	w := newTeam(t, t.TempDir(), nil)
	w.configure("", `{node: "desk", server: "devbench"}`)
	w.edit(filepath.Join(w.home, "spoor.json"), `gateway: {`, `gateway: {tls: {certPath: "cert.pem", keyPath: "key.pem"}, `)
	w.callThenAnswer("lab__read_file", `{"path":"src/config.py"}`)
	w.issueCertificate()
	w.addGateway(w.home)
	g := w.gateways[0]
	if out, err := w.command(g, "node", "run", "--gateway", g.address()).CombinedOutput(); err == nil || !strings.Contains(string(out), "SSL_CERT_FILE") {
		t.Errorf("%v: %s", err, out)
	}
	w.env = []string{"SSL_CERT_FILE=" + filepath.Join(w.home, "cert.pem"), "SPOOR_TOKEN=" + tokenOf("owner")}
	w.addDesk(`{}`)
	if out := w.run(g, "ask", "--gateway", g.address(), "Where?") + w.run(g, "doctor"); !strings.Contains(out, "verified:") || !strings.Contains(out, "desk is connected") {
		t.Errorf("got %s", out)
	}
	trusted := &tls.Config{RootCAs: w.issueCertificate()}
	for _, state := range []string{"renewed", "half written"} {
		conn, err := tls.Dial("tcp", strings.TrimPrefix(g.address(), "https://"), trusted)
		if err != nil {
			t.Fatalf("%s: %v", state, err)
		}
		conn.Close()
		w.must(os.WriteFile(filepath.Join(w.home, "key.pem"), []byte("-----BEGIN"), 0o600))
	}
}
