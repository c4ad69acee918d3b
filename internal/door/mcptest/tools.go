package mcptest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// tool describes a tool whose required arguments are given as "name:type".
func tool(name, description string, arguments ...string) object {
	properties, required := object{}, []string{}
	for _, argument := range arguments {
		key, kind, _ := strings.Cut(argument, ":")
		properties[key] = object{"type": kind}
		required = append(required, key)
	}
	schema := object{"type": "object", "properties": properties, "required": required}
	return object{"name": name, "description": description, "inputSchema": schema}
}

func (s *script) initialTools() []object {
	tools := []object{
		tool("read_file", "Read a project file.", "path:string"),
		tool("list_files", "List the project's files."),
		tool("write_file", "Write a project file.", "path:string", "content:string"),
		tool("add", "Add two integers.", "a:integer", "b:integer"),
		tool("environment", "Show the server's environment."),
		tool("flood", "Return five megabytes, or as many as the argument megabytes says."),
		tool("sleep", "Wait.", "seconds:number"),
		tool("crash", "Exit in the middle of the call."),
		tool("grow", "Add the tool named late."),
		tool("reply", "Answer with exactly this MCP result.", "result:object"),
	}
	tools[0]["annotations"] = object{"readOnlyHint": true}
	for _, name := range s.Extra {
		tools = append(tools, tool(name, "Does "+strings.ReplaceAll(name, "_", " ")+"."))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Schemas)) {
		tools = append(tools, object{"name": name, "inputSchema": s.Schemas[name]})
	}
	return tools
}

func text(s string) object {
	return object{"content": []object{{"type": "text", "text": s}}}
}

// call returns nil for a tool that the server does not have.
func (s *script) call(name string, arguments json.RawMessage) any {
	var args struct {
		Path            string
		A, B, Megabytes int
		Seconds         float64
		Result          json.RawMessage
	}
	_ = json.Unmarshal(arguments, &args)
	switch name {
	case "read_file":
		if !filepath.IsAbs(args.Path) {
			args.Path = filepath.Join(s.Root, args.Path) // unconfined, so that tests can show who confines it
		}
		data, err := os.ReadFile(args.Path)
		if err != nil {
			failure := text("that could not be read")
			failure["isError"] = true
			return failure
		}
		return text(string(data))
	case "add":
		return text(strconv.Itoa(args.A + args.B))
	case "environment":
		return text(strings.Join(os.Environ(), "\n"))
	case "flood":
		const line = "a line of filler text\n"
		return text(strings.Repeat(line, cmp.Or(args.Megabytes, 5)<<20/len(line)))
	case "reply":
		return args.Result
	case "sleep":
		time.Sleep(time.Duration(args.Seconds * float64(time.Second)))
	case "crash":
		fmt.Fprintln(os.Stderr, "crashing as asked")
		os.Exit(9)
	case "grow":
		s.mu.Lock()
		s.tools = append(s.tools, tool("late", "Arrived after the first listing."))
		s.mu.Unlock()
		s.send(object{"method": "notifications/tools/list_changed"})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.ContainsFunc(s.tools, func(t object) bool { return t["name"] == name }) {
		return nil
	}
	return text(fmt.Sprintf("%s ran with %s", name, arguments))
}
