package textcall

import (
	"encoding/json"
	"slices"
	"strings"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
)

// The keys under which models put the parts of a call.
var (
	nameKeys     = []string{"name", "tool", "tool_name", "function", "function_name", "action"}
	argumentKeys = []string{"arguments", "parameters", "args", "params", "input", "tool_input", "action_input"}
	wrapperKeys  = []string{"function", "tool_calls", "tool_call", "function_call"}
	ignoredKeys  = []string{"id", "type", "index", "role", "content", "thought"}
)

// toolSet is the tools that the model was given.
type toolSet []model.Tool

// find returns the tool of that name, with or without its server.
func (tools toolSet) find(name string) (model.Tool, bool) {
	for _, tool := range tools {
		if tool.Name == name || strings.HasSuffix(tool.Name, "__"+name) {
			return tool, name != ""
		}
	}
	return model.Tool{}, false
}

func (tools toolSet) has(name string) bool {
	_, found := tools.find(name)
	return found
}

// declares reports whether every key is a parameter of the named tool.
func (tools toolSet) declares(name string, fields map[string]json.RawMessage) bool {
	tool, _ := tools.find(name)
	var schema struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(tool.Parameters, &schema) // an unreadable schema declares nothing
	for key := range fields {
		if schema.Properties[key] == nil {
			return false
		}
	}
	return true
}

// callsIn returns the calls that a JSON value stands for, or nil if any part of it is something else.
func (tools toolSet) callsIn(value json.RawMessage, marked bool) []model.Call {
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil {
		var calls []model.Call
		for _, item := range items {
			found := tools.callsIn(item, marked)
			if found == nil {
				return nil
			}
			calls = append(calls, found...)
		}
		return calls
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(value, &fields) != nil {
		return nil
	}
	for _, key := range nameKeys {
		var name string
		if json.Unmarshal(fields[key], &name) == nil && name != "" {
			delete(fields, key)
			return tools.named(name, fields, marked)
		}
	}
	for _, key := range wrapperKeys {
		if inner := fields[key]; inner != nil {
			delete(fields, key)
			if !onlyIgnoredKeys(fields) {
				return nil
			}
			return tools.callsIn(inner, marked)
		}
	}
	for name, args := range fields {
		if len(fields) == 1 && args[0] == '{' && tools.has(name) {
			return call(name, args)
		}
	}
	return nil
}

// named makes a call from a name and the other fields of its object.
func (tools toolSet) named(name string, fields map[string]json.RawMessage, marked bool) []model.Call {
	if !marked && !tools.has(name) {
		return nil
	}
	for _, key := range argumentKeys {
		if args := fields[key]; args != nil && (key == "arguments" || !tools.declares(name, fields)) {
			delete(fields, key)
			if !marked && !onlyIgnoredKeys(fields) { // a tool's definition has a description too
				return nil
			}
			return call(name, args)
		}
	}
	if marked || tools.declares(name, fields) { // the arguments stand beside the name
		return call(name, plainjson.Of(fields))
	}
	return nil
}

func onlyIgnoredKeys(fields map[string]json.RawMessage) bool {
	for key := range fields {
		if !slices.Contains(ignoredKeys, key) {
			return false
		}
	}
	return true
}

// call makes a list of one call. Arguments that are an object inside a string are unpacked.
func call(name string, args json.RawMessage) []model.Call {
	var packed cursor
	if json.Unmarshal(args, &packed.rest) == nil && packed.sees("{") {
		if inner, ok := packed.literal(0); ok && strings.TrimSpace(packed.rest) == "" {
			args = inner
		}
	}
	return []model.Call{{Name: name, Args: args, FromText: true}}
}
