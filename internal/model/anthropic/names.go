package anthropic

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
	"spoor/internal/model/internal/wire"
)

const maxNameBytes = 64

// renaming shows an argument such as $filter or a[gte] under a name that Anthropic takes, since one bad name fails
// every request. The calls that it returns have the tool's own names again.
type renaming struct{ *wire.Chat }

func (r renaming) Complete(ctx context.Context, p model.Prompt, delta func(model.Delta)) (model.Reply, error) {
	shown := map[string]map[string]string{}
	p.Tools, p.Withheld, p.Messages = slices.Clone(p.Tools), slices.Clone(p.Withheld), slices.Clone(p.Messages)
	for _, tools := range [][]model.Tool{p.Tools, p.Withheld} {
		for i, tool := range tools {
			schema := decode(tool.Parameters)
			if names := safeNames(schema); len(names) > 0 {
				renameProperties(schema, names)
				shown[tool.Name], tools[i].Parameters = names, plainjson.Of(schema)
			}
		}
	}
	for i, m := range p.Messages {
		p.Messages[i].Calls = renameArguments(m.Calls, shown)
	}
	reply, err := r.Chat.Complete(ctx, p, delta)
	own := map[string]map[string]string{}
	for tool, names := range shown {
		own[tool] = map[string]string{}
		for name, safe := range names {
			own[tool][safe] = name
		}
	}
	reply.Calls = renameArguments(reply.Calls, own)
	return reply, err
}

func decode(data json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // what is no JSON has no names
	return value
}

// eachSchema visits a schema and those inside it, by the keywords that a model is shown.
func eachSchema(schema any, visit func(schema, properties object)) {
	fields, _ := schema.(object)
	if fields == nil {
		return
	}
	properties, _ := fields["properties"].(object)
	choices, _ := fields["anyOf"].([]any)
	for _, inner := range slices.Concat(slices.Collect(maps.Values(properties)), choices, []any{fields["items"]}) {
		eachSchema(inner, visit)
	}
	visit(fields, properties)
}

// safeNames returns a name for each property whose own is refused, unlike any other in the schema.
func safeNames(schema any) map[string]string {
	taken, names := map[string]bool{}, map[string]string{}
	eachSchema(schema, func(_, properties object) {
		for name := range properties {
			taken[name] = true
		}
	})
	for _, name := range slices.Sorted(maps.Keys(taken)) {
		stem := strings.ReplaceAll(name, ".", "_")
		if len(name) <= maxNameBytes && wire.CallName(stem) == stem {
			continue
		}
		stem = wire.CallName(stem)
		safe := stem
		for n := 2; taken[safe]; n++ {
			safe = stem[:min(len(stem), maxNameBytes-8)] + strconv.Itoa(n)
		}
		taken[safe], names[name] = true, safe
	}
	return names
}

func renameProperties(schema any, names map[string]string) {
	eachSchema(schema, func(fields, properties object) {
		required, _ := fields["required"].([]any)
		for name, safe := range names {
			if at := slices.Index(required, any(name)); at >= 0 {
				required[at] = safe
			}
			if property, found := properties[name]; found {
				delete(properties, name)
				properties[safe] = property
				if described, ok := property.(object); ok { // a name in Chinese leaves only underscores
					description, _ := described["description"].(string)
					described["description"] = strings.TrimSpace("(" + name + ") " + description)
				}
			}
		}
	})
}

func renameArguments(calls []model.Call, byTool map[string]map[string]string) []model.Call {
	calls = slices.Clone(calls)
	for i, call := range calls {
		if names := byTool[call.Name]; names != nil {
			calls[i].Args = plainjson.Of(renameKeys(decode(call.Args), names))
		}
	}
	return calls
}

func renameKeys(value any, names map[string]string) any {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			v[i] = renameKeys(item, names)
		}
	case object:
		renamed := object{}
		for key, member := range v {
			if name, found := names[key]; found {
				key = name
			}
			renamed[key] = renameKeys(member, names)
		}
		return renamed
	}
	return value
}
