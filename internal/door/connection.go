package door

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"spoor/internal/config"
	"spoor/internal/devbench"
	"spoor/internal/door/internal/upstream"
	"spoor/internal/evidence"
	"spoor/internal/lib/redact"
)

// LoginPrefix begins the name of each login among the door's Values.
const LoginPrefix = "oauth/"

// connection is one running server. Scopes that would launch it alike share it.
type connection struct {
	launch launch
	// Exactly one of server and remote is set.
	server *upstream.Server
	remote *remote
	// bench is set for the built-in server.
	bench *devbench.Bench
	// inUse is held for reading by each call, so that an edit of the config lets calls finish.
	inUse sync.RWMutex
}

// launch is everything that decides whether two entries are the same connection.
type launch struct {
	Spec upstream.Spec
	// Sender is set for a sender's own server, and TurnRoot when the entry depends on it.
	Sender, TurnRoot string
	Bench            *devbench.Options
	// Node and Remote name a server on a node.
	Node, Remote string
}

func (l launch) key() string {
	text, _ := json.Marshal(l) // it holds only plain data
	return string(text)
}

func (d *Door) launchFor(c *config.Config, name, sender, turnRoot string) launch {
	entry := c.MCP.Servers[name]
	l := launch{Spec: upstream.Spec{
		Name: name, Version: d.version, Parallel: entry.Parallel,
		ConnectTimeout: entry.ConnectionTimeout(), RequestTimeout: entry.RequestTimeout(),
	}}
	resolve := func(path string) string {
		if path == "" {
			return ""
		}
		return c.Resolve(path)
	}
	if entry.Senders != nil {
		l.Sender = sender
	}
	if entry.Builtin != "" && entry.Root == "" || entry.Paths != nil && entry.Paths.Root == "" {
		l.TurnRoot = turnRoot
	}
	switch own := entry.Senders[sender]; {
	case entry.Node != "":
		l.Node, l.Remote = entry.Node, cmp.Or(entry.Remote, name)
		if entry.RequestTimeoutMs == 0 { // the node keeps to its own
			l.Spec.RequestTimeout = nodeTimeout
		}
	case entry.Builtin != "":
		l.Spec.Parallel = true
		l.Bench = &devbench.Options{
			Root: cmp.Or(l.TurnRoot, resolve(entry.Root)), Encoding: entry.Encoding, Hide: c.PrivatePaths(),
			History: entry.History || d.History, Version: d.version,
		}
	case entry.Command != "":
		l.Spec.Command, l.Spec.Args, l.Spec.Env = config.ExpandHome(entry.Command), entry.Args, merge(entry.Env, own.Env)
		l.Spec.Cwd = resolve(entry.Cwd)
		if entry.Paths != nil { // relative paths must mean there what they mean to the check
			l.Spec.Cwd = cmp.Or(l.Spec.Cwd, l.TurnRoot, resolve(entry.Paths.Root))
		}
	default:
		l.Spec.URL, l.Spec.Transport, l.Spec.Headers = entry.URL, entry.Transport, merge(entry.Headers, own.Headers)
		l.Spec.SkipTLSVerify = entry.SSLVerify != nil && !*entry.SSLVerify
		l.Spec.ClientCert, l.Spec.ClientKey = resolve(entry.ClientCert), resolve(entry.ClientKey)
		if entry.Auth == "oauth" {
			l.Spec.OAuth = &upstream.OAuth{
				Tokens: d.Values, Name: fmt.Sprintf("%s%.8x.json", LoginPrefix, sha256.Sum256([]byte(name+"\x00"+l.Sender))),
				Scope: entry.OAuth.Scope, RedirectURL: entry.OAuth.RedirectURL, ClientMetadataURL: entry.OAuth.ClientMetadataURL,
				ClientID: entry.OAuth.ClientID, ClientSecret: string(entry.OAuth.ClientSecret),
			}
		}
	}
	return l
}

func merge(layers ...map[string]config.Scalar) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		for name, value := range layer {
			merged[name] = string(value)
		}
	}
	return merged
}

// connectionFor finds or makes a connection, without starting it. The caller holds d.mu.
func (d *Door) connectionFor(l launch) (*connection, error) {
	key := l.key()
	if known := d.connections[key]; known != nil {
		return known, nil
	}
	if d.closed {
		return nil, errors.New("the door is closed, since Spoor is stopping")
	}
	c, spec := &connection{launch: l}, l.Spec
	if l.Bench != nil {
		var err error
		if c.bench, err = devbench.New(*l.Bench); err != nil {
			return nil, err
		}
		spec.InProcess = c.bench.Server()
	}
	if l.Node != "" {
		c.remote = &remote{hub: d.Nodes, launch: l}
	} else {
		c.server = upstream.New(spec)
	}
	d.connections[key] = c
	return c, nil
}

// refresh returns the config as last saved, and retires the connections that it no longer describes. The caller holds d.mu.
func (d *Door) refresh() *config.Config {
	c := d.current()
	if d.config == c {
		return c
	}
	d.config, d.secrets = c, redact.New(c.Secrets...)
	d.routes, d.catalogs = map[routeKey][]route{}, map[routeKey]*Catalog{}
	for key, old := range d.connections {
		name := old.launch.Spec.Name
		if entry, kept := c.MCP.Servers[name]; kept && entry.IsEnabled() && d.launchFor(c, name, old.launch.Sender, old.launch.TurnRoot).key() == key {
			continue
		}
		delete(d.connections, key)
		d.retiring.Go(func() {
			old.inUse.Lock()
			defer old.inUse.Unlock()
			old.close()
		})
	}
	return c
}

func (c *connection) do(ctx context.Context, request upstream.Request) (upstream.Result, error) {
	c.inUse.RLock()
	defer c.inUse.RUnlock()
	return c.server.Do(ctx, request)
}

func (c *connection) listing(ctx context.Context) (*upstream.Listing, error) {
	if c.remote != nil {
		return c.remote.listing(ctx)
	}
	return c.server.Listing(ctx)
}

// tokens are the secrets of the server's login, which no config knows.
func (c *connection) tokens() redact.Secrets {
	if c.remote != nil {
		return redact.Secrets{}
	}
	return redact.New(c.server.Secrets()...)
}

// isBench reports whether the server is the built-in one, here or on a node.
func (c *connection) isBench() bool { return c.bench != nil || c.remote != nil && c.remote.isBench() }

// fileVersions returns the version of each file now, or none when that cannot be known without a call.
func (c *connection) fileVersions(ctx context.Context, root string, paths []string) map[string]string {
	versions := map[string]string{}
	if c.remote != nil {
		c.remote.ask(ctx, opVersions, nodeRequest{Root: root, Texts: paths}, &versions)
	} else if c.bench != nil && c.launch.Bench.Root == root {
		for _, path := range paths {
			versions[path] = c.bench.Version(path)
		}
	}
	return versions
}

// lookUp says which texts the project has. It leaves out those that it cannot be sure of.
func (c *connection) lookUp(ctx context.Context, sought []string) (found map[string]bool) {
	if c.remote != nil {
		c.remote.ask(ctx, opLookUp, nodeRequest{Texts: sought}, &found)
		return found
	}
	tests := map[string]func(string) bool{}
	for _, text := range sought {
		tests[text] = evidence.Finder(text)
	}
	return c.bench.LookUp(ctx, tests)
}

func (c *connection) close() {
	if c.server != nil {
		c.server.Close()
	}
}
