package gateway

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"spoor/internal/gateway/api"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
)

type describedResponse struct {
	Ref     string `json:"$ref"`
	Content map[string]struct{ Schema *jsonschema.Schema }
}

type describedOperation struct {
	Security    *[]any
	RequestBody describedResponse
	Responses   map[string]describedResponse
}

type describedAPI struct {
	Paths      map[string]map[string]describedOperation
	Components struct {
		Responses map[string]describedResponse
		Schemas   map[string]*jsonschema.Schema
	}
	operations map[string]describedOperation
	mux        *http.ServeMux
	resolved   sync.Map
}

// described is the description with every object closed, so that a field which it lacks is a fault.
var described = sync.OnceValue(func() *describedAPI {
	var document any
	spec := &describedAPI{operations: map[string]describedOperation{}, mux: http.NewServeMux()}
	must(0, yaml.Unmarshal(description, &document))
	text := strings.NewReplacer("#/components/schemas/", "#/$defs/", `"properties":`, `"unevaluatedProperties":false,"properties":`).
		Replace(string(must(json.Marshal(document))))
	must(0, json.Unmarshal([]byte(text), spec))
	for path, methods := range spec.Paths {
		for method, operation := range methods {
			pattern := strings.ToUpper(method) + " " + strings.Replace(path, "{model}", "{model...}", 1)
			spec.operations[pattern] = operation
			spec.mux.Handle(pattern, http.NotFoundHandler())
		}
	}
	return spec
})

func checkDescribed(request *http.Request, a answer) error {
	spec := described()
	_, pattern := spec.mux.Handler(request)
	if pattern == "" {
		return nil
	}
	responses := spec.operations[pattern].Responses
	response, listed := responses[strconv.Itoa(a.status)]
	if !listed && a.status < http.StatusBadRequest {
		return fmt.Errorf("it lacks status %d", a.status)
	} else if !listed {
		response = responses["default"]
	}
	if response.Ref != "" {
		response = spec.Components.Responses[strings.TrimPrefix(response.Ref, "#/components/responses/")]
	}
	media, _, _ := strings.Cut(a.header.Get("Content-Type"), ";")
	content, listed := response.Content[media]
	if !listed && a.body != "" {
		return fmt.Errorf("it lacks %s for status %d", media, a.status)
	} else if media != "application/json" {
		return nil
	}
	var value any
	notJSON := json.Unmarshal([]byte(a.body), &value)
	return cmp.Or(notJSON, spec.resolve(content.Schema).Validate(value))
}

func (spec *describedAPI) resolve(schema *jsonschema.Schema) *jsonschema.Resolved {
	resolved, known := spec.resolved.Load(schema)
	if !known {
		resolved = must((&jsonschema.Schema{AllOf: []*jsonschema.Schema{schema}, Defs: spec.Components.Schemas}).Resolve(nil))
		spec.resolved.Store(schema, resolved)
	}
	return resolved.(*jsonschema.Resolved)
}

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	served := []string{"GET /healthz", "GET /readyz"}
	for _, route := range new(Gateway).routes() {
		served = append(served, route.pattern)
	}
	if got := slices.Sorted(maps.Keys(described().operations)); !slices.Equal(got, slices.Sorted(slices.Values(served))) {
		t.Errorf("described: %q\nserved: %q", got, served)
	}
}

func TestTheDescriptionHasExactlyTheFieldsOfEachBody(t *testing.T) {
	spec := described()
	bodyOf := func(pattern string) *jsonschema.Schema {
		return spec.operations[pattern].RequestBody.Content["application/json"].Schema
	}
	for schema, body := range map[*jsonschema.Schema]reflect.Type{
		spec.Components.Schemas["TurnRequest"]: reflect.TypeFor[api.TurnBody](),
		bodyOf("POST /tools/invoke"):           reflect.TypeFor[invokeBody](),
		bodyOf("POST /v1/chat/completions"):    reflect.TypeFor[completionBody](),
	} {
		if got, want := slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(slices.Values(fieldNames(body))); !slices.Equal(got, want) {
			t.Errorf("%s: described %q, read %q", body, got, want)
		}
	}
}

func TestAnAnswerThatDiffersFromTheDescriptionIsNoticed(t *testing.T) {
	request := must(http.NewRequest(http.MethodGet, "http://localhost/healthz", nil))
	for _, body := range []string{`{"ok":true}`, `{"ok":true,"status":"live","more":1}`, `{"ok":1,"status":"live"}`} {
		if checkDescribed(request, answer{status: http.StatusOK, header: http.Header{"Content-Type": {"application/json"}}, body: body}) == nil {
			t.Errorf("%s passed", body)
		}
	}
}

func TestEveryDescribedRouteAnswersAndNeedsATokenAsDescribed(t *testing.T) {
	r := newRig(t, "")
	r.ask(owner, `{"message": "Where?", "session": "s"}`).is(200)
	bodies := map[string]string{
		"POST /v1/turns": question, "POST /v1/chat/completions": chatQuestion, "POST /tools/invoke": readConfig,
		"POST /mcp": `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`, "POST /v1/responses": `{"input": "Where?"}`,
	}
	for pattern, operation := range described().operations {
		request := strings.NewReplacer("{key}", "s", "{model...}", "spoor/main").Replace(pattern)
		accept := "application/json"
		if pattern == "POST /mcp" {
			accept += ", text/event-stream"
		}
		if pattern != "GET /mcp" && pattern != "POST /v1/approvals/{id}" { // these have tests of their own
			r.send(owner, request, bodies[pattern], "Accept", accept).is(200)
		}
		for _, token := range []string{"", "wrong", owner[:len(owner)-1], owner + "x"} {
			if stranger := r.send(token, request, bodies[pattern]); operation.Security != nil {
				stranger.is(200)
			} else {
				stranger.is(401, "error.type", "unauthorized")
			}
		}
	}
}
