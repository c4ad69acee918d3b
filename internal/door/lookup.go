package door

import (
	"context"
	"slices"

	"spoor/internal/record/event"
	"spoor/internal/record/session"
)

const searchCode = "search_code"

// MaySearch returns the built-in search tools that a scope can call without a person's yes.
func (c *Catalog) MaySearch(scope Scope) []*Tool {
	return slices.DeleteFunc(c.Offered(), func(t *Tool) bool {
		return t.Raw != searchCode || t.route == nil || !t.route.connection.isBench() || t.NeedsApproval || !scope.Cap.Permits(t.subject)
	})
}

// ReadsFiles reports whether a tool is one of the built-in ones that read, list or search today's files.
func (t *Tool) ReadsFiles() bool {
	return t.route != nil && t.route.connection.isBench() && slices.Contains([]string{searchCode, "read_file", "list_files"}, t.Raw)
}

// LookUp stages whether the project has some names or lines. It reads only what the scope could search,
// and shows nothing to the model. A server with path rules is left out, since they judge a call's arguments.
func (d *Door) LookUp(ctx context.Context, s *session.Session, scope Scope, sought []string) {
	catalog, err := d.Catalog(ctx, scope)
	if err != nil {
		return
	}
	lookup := &event.Lookup{Found: map[string]bool{}}
	for _, tool := range catalog.MaySearch(scope) {
		if tool.route.entry.Paths != nil {
			continue
		}
		lookup.Servers = append(lookup.Servers, tool.Server)
		for text, found := range tool.route.connection.lookUp(ctx, sought) {
			lookup.Found[text] = lookup.Found[text] || found
		}
	}
	if lookup.Servers != nil {
		s.Stage(lookup)
	}
}
