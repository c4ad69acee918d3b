package gateway

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"spoor/internal/model/modeltest"
)

const (
	respond      = "POST /v1/responses"
	responseText = "output.0.content.0.text"
)

func TestAResponseIsATurn(t *testing.T) {
	r := newRig(t, "")
	for _, body := range []string{
		`{"input": "Where?", "instructions": "Be brief."}`,
		`{"model": "spoor/main", "input": [{"role": "user", "content": [{"type": "input_text", "text": "Where?"}]}]}`,
		`{"input": [{"type": "message", "role": "user", "content": "Hello"}, {"type": "reasoning"}, {"role": "user", "content": "Where?"}]}`,
	} {
		r.send(ann, respond, body).is(200, responseText, goodAnswer, "spoor.verdict", "verified")
	}
	for body, says := range map[string]string{
		`{}`: "input must be", `{"input": 7}`: "input must be", `{"input": "a", "background": true}`: "no background",
		`{"input": "a", "text": {"format": {"type": "json_schema"}}}`: "to a schema",
	} {
		r.send(ann, respond, body).is(400).says(says)
	}
	sent := r.send(ann, respond, `{"input": "Where?", "stream": true}`).sent()
	r.dataOf(sent[len(sent)-1]).is(200, "type", "response.completed", "response."+responseText, goodAnswer)
}

func TestOnlyItsSenderGoesOnFromAResponse(t *testing.T) {
	r := newRig(t, "")
	first := r.send(ann, respond, `{"input": "Where?"}`)
	next := fmt.Sprintf(`{"input": "And?", "previous_response_id": %q}`, first.at("id"))
	r.send(ann, respond, next).is(200, "spoor.session", first.at("spoor.session"))
	r.send(bo, respond, next).is(404)
	r.send(ann, respond, `{"input": "And?", "previous_response_id": "resp_1"}`).is(404)
}

func TestJSONModeGivesJSONWhateverTheVerdict(t *testing.T) {
	r := newRig(t, "")
	r.model.Script(modeltest.Say(`{"timeout": 30}`))
	for _, c := range [][3]string{
		{complete, `{"response_format": {"type": "json_object"}, "messages": [{"role": "user", "content": "Where?"}, {"role": "system", "content": "JSON."}]}`, chatText},
		{respond, `{"text": {"format": {"type": "json_object"}}, "input": "Where?"}`, responseText},
	} {
		text := r.send(owner, c[0], c[1]).is(200, "spoor.verdict", "unverified").at(c[2])
		if !json.Valid([]byte(text)) || !strings.Contains(text, "30") {
			t.Errorf("%s gave %s", c[0], text)
		}
	}
}
