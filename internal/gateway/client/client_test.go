package client

import (
	"os"
	"testing"

	"spoor/internal/config"
)

func TestTheHomesTokenGoesOnlyToItsOwnLoopbackAddress(t *testing.T) {
	for _, c := range []struct {
		bind, address string
		sent          bool
	}{
		{"loopback", "", true}, {"loopback", "http://127.0.0.1:4000", true}, {"lan", "http://localhost:4000/", true}, {"::1", "", true},
		{"loopback", "http://127.0.0.1:4001", false}, {"loopback", "http://other.test:4000", false}, {"loopback", "http://xlocalhost:4000", false},
		{"192.0.2.1", "", false}, {"loopback", "127.0.0.1:4000", false}, {"loopback", "http://user@127.0.0.1:4000", false},
	} {
		client, err := New(c.address, "", func() (*config.Config, error) {
			return config.Parse(config.Location{Home: t.TempDir()}, []byte(`{gateway: {port: 4000, bind: "`+c.bind+`", auth: {token: "own"}}}`), os.Getenv)
		})
		if sent := err == nil && client.token == "own"; sent != c.sent {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
