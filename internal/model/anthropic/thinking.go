package anthropic

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"maps"
	"slices"
	"strings"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
)

// reasoning is the thinking of one reply.
type reasoning struct {
	// After is the sum of the prefix that signed blocks were written under. Claude refuses them under any other.
	After string `json:"after,omitempty"`
	// Blocks are the reply's in order, up to its last thought. A call has only its type.
	Blocks []object `json:"blocks"`
}

func recall(m model.Message) (r reasoning) {
	_ = json.Unmarshal(m.Reasoning, &r) // a message may have none
	return r
}

// restore puts the thinking back among the blocks of a reply, where it was.
func (r reasoning) restore(m model.Message, content []object) (out []object) {
	said, calls := m.Text, content[len(content)-len(m.Calls):]
	for _, block := range r.Blocks {
		switch block["type"] {
		case "text":
			piece, _ := block["text"].(string)
			var found bool
			if said, found = strings.CutPrefix(strings.TrimSpace(said), strings.TrimSpace(piece)); !found {
				return content // the text was changed, by reading a call out of it
			}
			if strings.TrimSpace(piece) != "" {
				out = append(out, block)
			}
		case "tool_use":
			if len(calls) == 0 {
				return content
			}
			out, calls = append(out, calls[0]), calls[1:]
		default:
			out = append(out, block)
		}
	}
	if out == nil {
		return content
	}
	if strings.TrimSpace(said) != "" {
		out = append(out, text(said))
	}
	return append(out, calls...)
}

// reasoning returns what has to go back with the reply to a request, or nil.
func (s *stream) reasoning(request object) (data any, keepIDs bool) {
	var r reasoning
	last, signed := -1, false
	for i, b := range s.blocks {
		block := object{"type": b.Type}
		switch b.Type {
		case "thinking":
			block["thinking"], block["signature"], last = b.content.String(), b.Signature, i
		case "redacted_thinking":
			block["data"], last = b.Data, i
		case "text":
			block["text"] = b.content.String()
		}
		r.Blocks, signed = append(r.Blocks, block), signed || b.Signature+b.Data != ""
	}
	if last < 0 {
		return nil, false
	}
	r.Blocks = slices.DeleteFunc(r.Blocks[:last+1], func(block object) bool { return len(block) == 1 && block["type"] != "tool_use" })
	if signed {
		before := newPrefix(request)
		for _, m := range request["messages"].([]message) {
			before.add(m.Role, m.Content)
		}
		r.After = before.sum()
	}
	return r, signed
}

// prefix is a running digest of all that precedes a reply: the tools, the system text and the messages.
type prefix struct{ hash.Hash }

func newPrefix(request object) prefix {
	p := prefix{sha256.New()}
	tools, _ := request["tools"].([]object)
	system, _ := request["system"].([]object)
	p.add("tools", tools)
	p.add("system", system)
	return p
}

func (p prefix) add(role model.Role, blocks []object) {
	for _, block := range blocks {
		block = maps.Clone(block)
		delete(block, "cache_control") // it moves with every request, and binds nothing
		p.Write(append([]byte(role), plainjson.Of(block)...))
	}
}

func (p prefix) sum() string { return hex.EncodeToString(p.Sum(nil)[:16]) }
