package editor

import (
	"encoding/json"

	"github.com/coder/acp-go-sdk"

	"spoor/internal/config"
	"spoor/internal/lib/fail"
	"spoor/internal/scheduler"
)

// maxPools bounds the processes of an editor that never closes a session.
const maxPools = 32

// pool is a scheduler whose door has one set of the editor's servers.
type pool struct {
	*scheduler.Scheduler
	name  string
	users int
}

// serversOf translates the editor's servers. One that is a program starts in the project's folder.
func serversOf(offered []acp.McpServer, root string) map[string]config.Server {
	servers := map[string]config.Server{}
	overHTTP := func(transport, address string, headers []acp.HttpHeader) config.Server {
		server := config.Server{Transport: transport, URL: address, Headers: map[string]config.Scalar{}}
		for _, header := range headers {
			server.Headers[header.Name] = config.Scalar(header.Value)
		}
		return server
	}
	for _, s := range offered {
		switch {
		case s.Http != nil:
			servers[s.Http.Name] = overHTTP("streamable-http", s.Http.Url, s.Http.Headers)
		case s.Sse != nil:
			servers[s.Sse.Name] = overHTTP("sse", s.Sse.Url, s.Sse.Headers)
		case s.Stdio != nil:
			server := config.Server{Command: s.Stdio.Command, Args: s.Stdio.Args, Cwd: root, Env: map[string]config.Scalar{}}
			for _, variable := range s.Stdio.Env {
				server.Env[variable.Name] = config.Scalar(variable.Value)
			}
			servers[s.Stdio.Name] = server
		}
	}
	return servers
}

// takePool returns the pool that has these servers. The caller must release it.
func (a *Agent) takePool(servers map[string]config.Server) (*pool, error) {
	var name []byte
	if len(servers) > 0 {
		name, _ = json.Marshal(servers) // plain data marshals
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	p := a.pools[string(name)]
	switch {
	case a.pools == nil:
		return nil, fail.Errorf(fail.Stopping, "Spoor is stopping; start it again")
	case p == nil && len(a.pools) >= maxPools:
		return nil, fail.Errorf(fail.Busy, "the open sessions have %d different sets of MCP servers, which is the limit; close some sessions", maxPools)
	case p == nil:
		s, err := a.Open(servers)
		if err != nil {
			return nil, err
		}
		p = &pool{Scheduler: s, name: string(name)}
		a.pools[p.name] = p
	}
	p.users++
	return p, nil
}

func (a *Agent) releasePool(p *pool) {
	a.mu.Lock()
	p.users--
	isLast := p.users == 0 && a.pools[p.name] == p
	if isLast {
		delete(a.pools, p.name)
	}
	a.mu.Unlock()
	if isLast {
		p.Close()
	}
}

func (a *Agent) closePools() {
	a.mu.Lock()
	pools := a.pools
	a.pools = nil
	a.mu.Unlock()
	for _, p := range pools {
		p.Close()
	}
}
