package config

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"spoor/internal/config/policy"
)

const (
	defaultPort    = 18780
	maxSenderBytes = 64
)

// Gateway configures the daemon.
type Gateway struct {
	Port         int      `json:"port" min:"1" max:"65535" doc:"The port. Default 18780."`
	Bind         string   `json:"bind" doc:"loopback, which is the default, lan, or an IP address."`
	AllowedHosts []string `json:"allowedHosts" doc:"Further names by which clients reach the gateway, such as a proxy's."`
	Auth         struct {
		Mode    string            `json:"mode" enum:"token" foreign:"true" doc:"Always token."`
		Token   Credential        `json:"token" doc:"The owner's token. One is generated when this is unset."`
		Senders map[string]Sender `json:"senders" doc:"Other people by name, each with private sessions."`
		Nodes   map[string]Node   `json:"nodes" doc:"The machines that may connect as nodes, by name."`
	} `json:"auth" doc:"Who may use the gateway." ignore:"rateLimit allowTailscale"`
	TLS struct {
		Enabled  *bool  `json:"enabled" doc:"False turns it off."`
		CertPath string `json:"certPath" doc:"A PEM file with the certificate and its chain. It is read again when it changes."`
		KeyPath  string `json:"keyPath" doc:"A PEM file with its key."`
	} `json:"tls" doc:"HTTPS." ignore:"autoGenerate caPath"`

	// GeneratedToken is what the home's token file held when the config was read.
	GeneratedToken string `json:"-"`
}

// Sender is someone other than the owner who may use the gateway.
type Sender struct {
	Token    Credential `json:"token" doc:"The sender's own token."`
	Agents   []string   `json:"agents" doc:"The agents that the sender may use. Default: the default agent."`
	Approves []string   `json:"approves" doc:"The tools whose held calls the sender may approve, in their own sessions. Default: none, so the owner decides."`
}

// HasTLS reports whether the gateway speaks HTTPS.
func (g Gateway) HasTLS() bool {
	if g.TLS.Enabled != nil {
		return *g.TLS.Enabled
	}
	return g.TLS.CertPath+g.TLS.KeyPath != ""
}

// Scheme returns http or https.
func (g Gateway) Scheme() string {
	if g.HasTLS() {
		return "https"
	}
	return "http"
}

// Address returns where the gateway listens.
func (g Gateway) Address() netip.AddrPort {
	ip, _ := bindAddress(g.Bind)
	return netip.AddrPortFrom(ip, uint16(cmp.Or(g.Port, defaultPort)))
}

// bindAddress returns loopback for a value that it does not know.
func bindAddress(bind string) (ip netip.Addr, known bool) {
	if ip, err := netip.ParseAddr(bind); err == nil {
		return ip.Unmap(), true
	}
	if bind == "lan" {
		return netip.IPv4Unspecified(), true
	}
	return netip.AddrFrom4([4]byte{127, 0, 0, 1}), bind == "" || bind == "loopback"
}

// TokenPath returns where a home keeps the generated token.
func TokenPath(home string) string { return filepath.Join(home, "gateway.token") }

// OwnerToken returns the configured token, else the generated one, else "".
func (c *Config) OwnerToken() (string, error) {
	if err := c.Need("gateway", "auth", "token"); err != nil {
		return "", err
	}
	return cmp.Or(string(c.Gateway.Auth.Token), c.Gateway.GeneratedToken), nil
}

// AgentsOf returns the agents that a principal may use.
func (c *Config) AgentsOf(who policy.Principal) []string {
	entry, known := c.Gateway.Auth.Senders[who.Name()]
	if who.IsOwner() {
		return c.AgentIDs()
	}
	if id, err := c.agentID(""); known && len(entry.Agents) == 0 && err == nil {
		return []string{id}
	}
	return slices.DeleteFunc(slices.Clone(entry.Agents), func(id string) bool { return !slices.Contains(c.AgentIDs(), id) })
}

func (d *decoder) checkGateway(c *Config) {
	g, path := &c.Gateway, keyPath{"gateway"}
	if _, known := bindAddress(g.Bind); !known && !strings.Contains(g.Bind, "${") {
		d.refuseOrDrop(path.with("bind"), "%q is not an address; write loopback, lan or an IP address", g.Bind)
	}
	for i, host := range g.AllowedHosts {
		if host == "" || strings.ContainsAny(host, "/:* ") && net.ParseIP(host) == nil {
			d.fail(path.with("allowedHosts", strconv.Itoa(i)), "write one bare name, such as spoor.example.org, with no scheme, port or wildcard")
		}
	}
	if stored, err := os.ReadFile(TokenPath(c.Home)); err == nil && c.Home != "" {
		g.GeneratedToken = strings.TrimSpace(string(stored))
		d.addSecret(g.GeneratedToken)
	}
	d.checkToken(g.Auth.Token, path.with("auth", "token"))
	d.checkSenders(c, path.with("auth", "senders"))
	d.checkNodes(c, path.with("auth", "nodes"))
	if g.HasTLS() && (g.TLS.CertPath == "" || g.TLS.KeyPath == "") {
		d.fail(path.with("tls"), "Spoor generates no certificate, and going without would allow more than you meant; give both certPath and keyPath")
	}
}

func (d *decoder) checkSenders(c *Config, path keyPath) {
	auth := c.Gateway.Auth
	holders := map[Credential]string{cmp.Or(auth.Token, Credential(c.Gateway.GeneratedToken)): "the owner"}
	for _, name := range slices.Sorted(maps.Keys(auth.Senders)) {
		sender, tokenPath := auth.Senders[name], path.with(name, "token")
		if name == "" || len(name) > maxSenderBytes || strings.ContainsFunc(name, invalidInName) {
			d.fail(path.with(name), "a sender's name is up to %d bytes of letters, digits and . _ - + @", maxSenderBytes)
		}
		d.checkToken(sender.Token, tokenPath)
		if sender.Token == "" {
			d.fail(tokenPath, "each sender needs a token; give one, or remove the sender")
		} else if holder, taken := holders[sender.Token]; taken {
			d.fail(tokenPath, "this is also the token of %s, so the two could not be told apart; give each their own", holder)
		}
		holders[sender.Token] = name
		for _, id := range sender.Agents {
			// A warning, so that removing an agent takes effect even while a sender still names it.
			if !slices.Contains(c.AgentIDs(), id) {
				c.Warnings = append(c.Warnings, d.at(path.with(name, "agents"), "there is no agent %q", id))
			}
		}
	}
}

func invalidInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-+@", r)
}

func (d *decoder) checkToken(token Credential, path keyPath) {
	if strings.ContainsFunc(string(token), func(r rune) bool { return r <= ' ' || r > '~' }) {
		d.fail(path, "a token travels in a header, so it is printable ASCII without spaces")
	}
}
