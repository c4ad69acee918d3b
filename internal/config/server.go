package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"spoor/internal/policy"
)

// ServerNames returns the servers in the order of the file, which decides who keeps a clashing name.
func (c *Config) ServerNames() []string {
	position := func(name string) int { return c.origin.offsets[keyPath{"mcp", "servers", name}.id()] }
	return slices.SortedFunc(maps.Keys(c.MCP.Servers), func(a, b string) int {
		return cmp.Or(cmp.Compare(position(a), position(b)), cmp.Compare(a, b))
	})
}

// IsEnabled reports whether the server may be connected.
func (s Server) IsEnabled() bool { return s.Enabled == nil || *s.Enabled }

// RequestTimeout is how long one call may take.
func (s Server) RequestTimeout() time.Duration {
	return Seconds(cmp.Or(s.RequestTimeoutMs, 60000) / 1000)
}

// Passes reports whether the filter keeps a tool, by the name that its server gives it.
func (f Filter) Passes(tool string) bool {
	names := func(pattern string) bool { return policy.Glob(pattern, tool) }
	return (f.Include == nil || slices.ContainsFunc(f.Include, names)) && !slices.ContainsFunc(f.Exclude, names)
}
