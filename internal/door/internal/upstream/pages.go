package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// emptyCursor stands for a cursor of "", which the SDK would take for none.
const emptyCursor = "\x00"

// collect gathers the array named field from every page. It stops at a cursor that it has seen,
// and drops items whose key is missing or repeated.
func (c *connection) collect(field, key string, fetch func(cursor string) (json.RawMessage, error)) ([]json.RawMessage, error) {
	all := []json.RawMessage{}
	cursors, keys := map[string]bool{}, map[string]bool{"": true}
	for cursor, size := "", 0; !cursors[cursor]; {
		cursors[cursor] = true
		raw, err := fetch(cursor)
		if err != nil {
			return nil, err
		}
		size += len(raw)
		if size > maxMessage || len(cursors) > maxPages {
			return nil, fmt.Errorf("the list of %s is longer than %d pages or 16 MiB", field, maxPages)
		}
		page := fieldsOf(raw)
		var items []json.RawMessage
		if page == nil || page[field] != nil && json.Unmarshal(page[field], &items) != nil {
			return nil, fmt.Errorf("the server's %s are not a list", field)
		}
		for _, item := range items {
			if name := fieldsOf(item).text(key); !keys[name] {
				keys[name] = true
				all = append(all, item)
			}
		}
		cursor = page.text("nextCursor")
		// Older servers end a list with an empty cursor. From 2026-07-28 on, it is one like any other.
		if string(page["nextCursor"]) == `""` && c.session.InitializeResult().ProtocolVersion > handshakeRevisions[0] {
			cursor = emptyCursor
		}
	}
	return all, nil
}

// sendEmptyCursor puts "" in the place of emptyCursor as a request is sent.
func sendEmptyCursor(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if session, ok := req.GetSession().(*mcp.ClientSession); ok && strings.HasSuffix(method, "/list") && req.GetParams() != nil {
			req = &mcp.ClientRequest[mcp.Params]{Session: session, Params: pageParams{req.GetParams()}}
		}
		return next(ctx, method, req)
	}
}

type pageParams struct{ mcp.Params }

func (p pageParams) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(p.Params)
	return bytes.Replace(text, []byte(`"cursor":"\u0000"`), []byte(`"cursor":""`), 1), err
}
