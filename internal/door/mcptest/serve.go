package mcptest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const stateless = "2026-07-28"

type object = map[string]any

type request struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
}

type script struct {
	Options
	mu    sync.Mutex // guards tools and stdout
	tools []object
}

func serve(logPath, options string) int {
	var s script
	log, err := os.OpenFile(logPath, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err := cmp.Or(err, json.Unmarshal([]byte(options), &s.Options)); err != nil {
		fmt.Fprintln(os.Stderr, "mcptest:", err)
		return 2
	}
	defer log.Close()
	if s.Linger {
		signal.Ignore(syscall.SIGTERM, syscall.SIGPIPE)
		defer time.Sleep(time.Minute)
	}
	record := json.NewEncoder(log)
	_ = record.Encode(Entry{PID: os.Getpid(), Method: "started"})
	fmt.Fprint(os.Stderr, s.Stderr)
	if s.Exit != 0 {
		return s.Exit
	}
	s.tools = s.initialTools()
	for input := json.NewDecoder(bufio.NewReader(os.Stdin)); ; {
		var r request
		if input.Decode(&r) != nil {
			return 0
		}
		_ = record.Encode(Entry{PID: os.Getpid(), Method: r.Method, Params: r.Params})
		switch {
		case s.Mute || r.ID == nil || r.Method == "":
		case s.Overlap:
			go s.handle(r)
		default:
			s.handle(r)
		}
	}
}

func (s *script) send(message object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Noise {
		fmt.Print("INFO ready to serve\n\n{\"level\":30,\"msg\":\"a log in JSON\"}\n[1/3] {half\n")
	}
	message["jsonrpc"] = "2.0"
	_ = json.NewEncoder(os.Stdout).Encode(message)
}

func (s *script) handle(r request) {
	switch result := s.answer(r); {
	case result != nil:
		s.send(object{"id": r.ID, "result": result})
	case r.Method == "subscriptions/listen": // stays open
	case r.Method == "tools/call":
		s.send(object{"id": r.ID, "error": object{"code": -32602, "message": "no such tool"}})
	case s.Unknown == "die":
		os.Exit(1)
	case s.Unknown != "ignore":
		s.send(object{"id": r.ID, "error": object{"code": -32601, "message": "method not found"}})
	}
}

// answer returns nil for a request that the server does not know.
func (s *script) answer(r request) any {
	var params struct {
		Name, URI, Cursor string
		Arguments         json.RawMessage
	}
	_ = json.Unmarshal(r.Params, &params)
	capabilities := object{"tools": object{"listChanged": true}, "resources": object{}, "prompts": object{}}
	switch r.Method {
	case "initialize":
		if s.Protocol != stateless {
			return object{
				"protocolVersion": cmp.Or(s.Protocol, "2025-06-18"), "capabilities": capabilities,
				"serverInfo": object{"name": "scripted", "version": "1"},
			}
		}
	case "server/discover":
		if s.Protocol == stateless {
			return object{"supportedVersions": []string{stateless}, "capabilities": capabilities}
		}
	case "ping":
		return object{}
	case "tools/list":
		return s.page(params.Cursor)
	case "tools/call":
		return s.call(params.Name, params.Arguments)
	case "resources/list":
		return object{"resources": []object{{"uri": "note://motto", "name": "motto"}}}
	case "resources/read":
		return object{"contents": []object{{"uri": params.URI, "text": "measure twice"}}}
	case "prompts/list":
		return object{"prompts": []object{{"name": "review"}}}
	case "prompts/get":
		return object{"messages": []object{{"role": "user", "content": object{"type": "text", "text": "review it closely"}}}}
	}
	return nil
}

func (s *script) page(cursor string) object {
	s.mu.Lock()
	defer s.mu.Unlock()
	start, _ := strconv.Atoi(cursor)
	end := min(start+cmp.Or(s.Page, len(s.tools)), len(s.tools))
	page := object{"tools": s.tools[start:end]}
	if end < len(s.tools) {
		page["nextCursor"] = strconv.Itoa(end)
	} else if s.Loop {
		page["nextCursor"] = strconv.Itoa(start)
	}
	return page
}
