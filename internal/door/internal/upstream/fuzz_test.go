package upstream

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"
)

// FuzzMessages gives the readers of a server's output any bytes.
func FuzzMessages(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"a"}],"structuredContent":{"b":[1]},"_meta":{"spoor/files":[{"path":"a","lines":[[1,0,1]]}]}}}`)
	f.Add("event: message\nid: 1\ndata: {\"jsonrpc\":\"2.0\",\ndata: \"id\":\"a\",\"method\":\"ping\"}\r\n\r\n: note\n")
	f.Fuzz(func(t *testing.T, text string) {
		passed, _ := io.ReadAll(newSSEFilter(io.NopCloser(strings.NewReader(text)), new(exchange), nil))
		for line := range strings.Lines(string(passed)) {
			if data, isData := strings.CutPrefix(line, "data: "); isData && !strings.Contains(text, "endpoint") && (&bounded{text: []byte(data)}).decode() == nil {
				t.Errorf("%q was passed on, and would end the SDK's session", data)
			}
		}
		idOfOversized([]byte(text), []byte(text))
		line, _ := readLine(bufio.NewReader(strings.NewReader(text)))
		var raw rawResult
		if response := responseIn(line.text); response != nil && json.Unmarshal(response.Result, &raw) == nil {
			if result, err := toolResult(&raw); err == nil && result.Text == "" {
				t.Errorf("%q gave no text", text)
			}
		}
	})
}
