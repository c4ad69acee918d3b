package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model"
)

// Author stands for one model on one route of one server. Its reasoning goes back to it alone.
type Author string

// Author is a digest, since the record must not hold an address.
func (s *Server) Author(path, model string) Author {
	sum := sha256.Sum256([]byte(strings.TrimRight(s.Base(), "/") + path + "\n" + model))
	return Author(hex.EncodeToString(sum[:8]))
}

// reasoning is a model.Reply's Reasoning. It is stored, so fields may only be added.
type reasoning struct {
	By      Author          `json:"by"`
	CallIDs []string        `json:"callIds,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (a Author) seal(data any, keepIDs bool, calls []model.Call) json.RawMessage {
	sealed := reasoning{By: a}
	if data != nil {
		sealed.Data = plainjson.Of(data)
	}
	for i := 0; keepIDs && i < len(calls); i++ {
		sealed.CallIDs = append(sealed.CallIDs, calls[i].ID)
	}
	if sealed.Data == nil && sealed.CallIDs == nil {
		return nil
	}
	return plainjson.Of(sealed)
}

// Recall returns the messages as the author is sent them. Its own have their protocol's data as Reasoning, and the
// ids that it gave their calls. Others have no Reasoning, and ids from otherID.
func (a Author) Recall(messages []model.Message, otherID func(string) string) []model.Message {
	messages = slices.Clone(messages)
	ids, taken := map[string]string{}, map[string]bool{}
	for i := range messages {
		m := &messages[i]
		var sealed reasoning
		if json.Unmarshal(m.Reasoning, &sealed) != nil || sealed.By != a {
			sealed = reasoning{}
		}
		m.Reasoning, m.Calls = sealed.Data, slices.Clone(m.Calls)
		for j, call := range m.Calls {
			id := otherID(call.ID)
			if len(sealed.CallIDs) == len(m.Calls) && !taken[sealed.CallIDs[j]] {
				id = sealed.CallIDs[j]
			}
			m.Calls[j].ID, ids[call.ID], taken[id] = id, id, true
		}
		if m.Role == model.ToolResult {
			m.CallID = ids[m.CallID]
		}
	}
	return messages
}
