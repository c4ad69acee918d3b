package openai

import (
	"encoding/json"
	"maps"
	"slices"
)

// reasoning is what a server sent beside a reply's text and calls. Each field goes back under the name that it came in.
type reasoning struct {
	Message object `json:"message,omitempty"`
	// Part is thinking that came as a part of the content, and Lead is thinking that opened its text, with its marks.
	Part string `json:"part,omitempty"`
	Lead string `json:"lead,omitempty"`
	// Calls has the extra_content of each call, in which Gemini signs it.
	Calls []any `json:"calls,omitempty"`
}

// unsignedCall is what Google's docs give for a call that Gemini did not make.
var unsignedCall = object{"google": object{"thought_signature": "skip_thought_signature_validator"}}

func addReasoning(message object, calls []object, stored json.RawMessage, has func(feature string) bool) {
	var r reasoning
	if has("reasoning") {
		_ = json.Unmarshal(stored, &r) // a reply may have none
		if !has("replies without reasoning") {
			message["reasoning_content"] = " " // Kimi takes an empty one for a missing one
		}
	}
	maps.Copy(message, r.Message)
	said, _ := message["content"].(string)
	message["content"] = r.Lead + said
	if r.Part != "" {
		message["content"] = []object{{"type": "thinking", "thinking": []object{{"type": "text", "text": r.Part}}}, {"type": "text", "text": said}}
	}
	for i, call := range calls {
		if len(r.Calls) == len(calls) && r.Calls[i] != nil {
			call["extra_content"] = r.Calls[i]
		} else if i == 0 && !has("calls without a signature") {
			call["extra_content"] = unsignedCall
		}
	}
}

// keep takes in the reasoning of one piece.
func (s *stream) keep(p *piece) {
	for name, text := range map[string]text{"reasoning_content": p.ReasoningContent, "reasoning": p.Reasoning, "thinking": p.Thinking} {
		s.thoughts[name] = append(s.thoughts[name], text...)
	}
	s.inParts = append(s.inParts, p.Content.thought...)
	if p.ExtraContent != nil {
		s.extra = p.ExtraContent
	}
	for _, detail := range p.ReasoningDetails {
		s.keepDetail(detail)
	}
}

// keepDetail joins the fragments in which OpenRouter streams a block. A signature holds only for the whole.
func (s *stream) keepDetail(fragment object) {
	kind, _ := fragment["type"].(string)
	index, _ := fragment["index"].(float64)
	if len(s.details) > 0 && kind != "reasoning.encrypted" {
		block := s.details[len(s.details)-1]
		if at, _ := block["index"].(float64); block["type"] == kind && at == index {
			for key, value := range fragment {
				before, _ := block[key].(string)
				if more, _ := value.(string); key == "text" || key == "summary" {
					block[key] = before + more
				} else if value != nil && value != "" {
					block[key] = value
				}
			}
			return
		}
	}
	if fragment != nil {
		s.details = append(s.details, fragment)
	}
}

// reasoning returns what has to go back with the reply, or nil, and whether that refers to the calls' ids.
func (s *stream) reasoning() (data any, keepIDs bool) {
	r := reasoning{Message: object{}, Part: string(s.inParts), Lead: s.LeadingThought()}
	for name, text := range s.thoughts {
		if len(text) > 0 {
			r.Message[name] = string(text)
		}
	}
	if s.details != nil {
		r.Message["reasoning_details"] = s.details
	}
	if s.extra != nil {
		r.Message["extra_content"] = s.extra
	}
	for _, call := range s.Calls {
		r.Calls = append(r.Calls, s.signatures[call])
	}
	if !slices.ContainsFunc(r.Calls, func(extra any) bool { return extra != nil }) {
		r.Calls = nil
	}
	if len(r.Message) == 0 && r.Calls == nil && r.Part+r.Lead == "" {
		return nil, false
	}
	return r, s.details != nil || r.Calls != nil
}
