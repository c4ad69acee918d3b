package schema_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"spoor/internal/door/schema"
)

func compile(t testing.TB, raw string) *schema.Schema {
	t.Helper()
	s, err := schema.Compile(json.RawMessage(raw))
	if err != nil {
		t.Fatalf("%s: %v", raw, err)
	}
	return s
}

// withX is a schema whose one property is x.
func withX(property string) string { return `{"type":"object","properties":{"x":` + property + `}}` }

const tree = `{"properties":{"x":{"$ref":"#/$defs/T"}},"$defs":{"T":{"type":"object","properties":{"n":{"type":"integer"},"next":{"$ref":"#/$defs/T"}}}}}`

var lowered = [][2]string{
	{``, `{"type":"object","properties":{}}`},
	{`true`, `{"type":"object","properties":{}}`},
	{`{"$schema":"x","type":["object","null"],"properties":[],"required":true,"additionalProperties":false}`, `{"type":"object","properties":{}}`},
	{withX(`true`), withX(`{}`)},
	{withX(`false`), `{"type":"object","properties":{}}`},
	{withX(`{"const":"a"}`), withX(`{"type":"string","enum":["a"]}`)},
	{withX(`{"oneOf":[{"type":"string"},{"type":"null"}]}`), withX(`{"anyOf":[{"type":"string"},{"type":"null"}]}`)},
	{withX(`{"type":"array"}`), withX(`{"type":"array","items":{}}`)},
	{withX(`{"type":"array","items":[{"type":"string"},{"type":"integer"}]}`), withX(`{"type":"array","items":{"anyOf":[{"type":"string"},{"type":"integer"}]}}`)},
	{withX(`{"description":"Lines.","type":"integer","minimum":1,"maximum":9007199254740991,"default":20}`), withX(`{"description":"Lines. (at least 1, default 20)","type":"integer"}`)},
	{withX(`{"type":"number","minimum":0,"exclusiveMinimum":true}`), withX(`{"type":"number","description":"more than 0"}`)},
	{withX(`{"type":"string","pattern":"a+","maxLength":10000}`), withX(`{"type":"string","description":"length at most 10000, matching a+"}`)},
	{withX(`{"type":"string","required":true}`), `{"type":"object","properties":{"x":{"type":"string"}},"required":["x"]}`},
	{
		`{"properties":{"x":{"description":"Mine.","allOf":[{"$ref":"#/definitions/a~1b"}]}},"definitions":{"a/b":{"description":"Theirs.","type":"string"}}}`,
		`{"properties":{"x":{"description":"Mine.","type":"string"}},"type":"object"}`,
	},
	{tree, `{"properties":{"x":{"type":"object","properties":{"n":{"type":"integer"},"next":{"type":"object"}}}},"type":"object"}`},
	{`{"$ref":"#A","$defs":{"A":{"$anchor":"A","type":"object","properties":{"x":{}}}}}`, withX(`{}`)},
	{`{"$id":"https://example.test/s","type":"object","properties":{"x":{"$ref":"https://example.test/s#/$defs/S"}},"$defs":{"S":{"type":"string"}}}`, withX(`{"type":"string"}`)},
	{
		`{"type":"object","oneOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}},"required":["b"]}]}`,
		`{"type":"object","description":"give a, or b","properties":{"a":{},"b":{}}}`,
	},
}

func TestShownKeepsTheMeaningInKeywordsThatSurvive(t *testing.T) {
	for _, c := range lowered {
		if got := string(compile(t, c[0]).Shown()); got != c[1] {
			t.Errorf("%s\n\tgave %s\n\twant %s", c[0], got, c[1])
		}
	}
}

func TestAPlainSchemaIsShownAsItsAuthorWroteIt(t *testing.T) {
	const plain = `{"required":["z"],"properties":{"z":{"description":"<a> & 文","type":["string","null"]},"a":{"enum":[9007199254740993]}},"type":"object"}`
	if s := compile(t, plain); string(s.Shown()) != plain || !slices.Equal(s.Properties(), []string{"z", "a"}) {
		t.Errorf("got %s and %v", s.Shown(), s.Properties())
	}
}

// doubling defines D0 to D40, each of which uses the next one twice.
func doubling(level string) string {
	var defs strings.Builder
	for i := range 40 {
		fmt.Fprintf(&defs, `"D%d":%s,`, i, strings.ReplaceAll(level, "NEXT", fmt.Sprintf(`{"$ref":"#/$defs/D%d"}`, i+1)))
	}
	return `{"properties":{"x":{"$ref":"#/$defs/D0"}},"$defs":{` + defs.String() + `"D40":{"type":"string"}}}`
}

func TestInliningIsBounded(t *testing.T) {
	wide := doubling(`{"type":"object","properties":{"a":NEXT,"b":NEXT,"c":NEXT,"d":NEXT,"e":NEXT}}`)
	if shown := compile(t, wide).Shown(); len(shown) > 64<<10 || !json.Valid(shown) {
		t.Errorf("%d bytes", len(shown))
	}
}

func TestAHopelessSchemaIsRefusedWithItsReason(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was followed") }))
	defer server.Close()
	for raw, reason := range map[string]string{
		withX(`{"$ref":"` + server.URL + `/s.json"}`): "outside",
		withX(`{"$ref":"other.json#/a"}`):             "outside",
		withX(`{"$ref":"#/$defs/None"}`):              "does not define",
		withX(`{"$ref":5}`):                           "reference",
		withX(`{"$ref":"#/properties/x"}`):            "circle",
		doubling(`{"anyOf":[NEXT,NEXT]}`):             "multiply",
		`{"type":"string"}`:                           "object",
		`false`:                                       "object",
		`[]`:                                          "a list",
		`{"type":`:                                    "not JSON",
		strings.Repeat(`{"not":`, 100) + "{}" + strings.Repeat("}", 100): "64",
		`{"allOf":[` + strings.Repeat("{},", 20000) + "{}]}":             "parts",
		`{"description":"` + strings.Repeat("a", 2<<20) + `"}`:           "limit",
	} {
		if _, err := schema.Compile(json.RawMessage(raw)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%.100s gave %v; want %q", raw, err, reason)
		}
	}
}

const mixed = `{"type":"object","required":["path"],"additionalProperties":false,"properties":{"path":{"type":"string"},
	"limit":{"type":"integer","minimum":1},"all":{"type":"boolean"},"ratio":{"type":"number"},"mode":{"enum":["fast","slow"]},
	"tags":{"type":"array","items":{"type":"integer"}},"maybe":{"anyOf":[{"type":"integer"},{"type":"null"}]},
	"either":{"anyOf":[{"type":"integer"},{"type":"string"}]},"range":{"type":"object","properties":{"from":{"type":"integer"}},"required":["from"]}}}`

func TestCoerceConvertsWhereNothingIsLost(t *testing.T) {
	s := compile(t, mixed)
	for given, want := range map[string]string{
		``: `{}`, `null`: `{}`, `""`: `{}`,
		`{"limit":"20","all":"True","ratio":" 0.50 "}`: `{"all":true,"limit":20,"ratio":0.50}`,
		`{"tags":"[\"1\", 2.0]"}`:                      `{"tags":[1,2]}`,
		`"{\"limit\":\"1e2\",\"path\":\"<a>\"}"`:       `{"limit":100,"path":"<a>"}`,
		`{"limit":10.0}`:                               `{"limit":10}`,
		`{"limit":"123456789012345678901"}`:            `{"limit":123456789012345678901}`,
		`{"limit":null,"all":"","maybe":null}`:         `{"maybe":null}`,
		`{"maybe":"7","range":"{\"from\":\"1\"}"}`:     `{"maybe":7,"range":{"from":1}}`,
	} {
		if got, changed := s.Coerce(json.RawMessage(given)); string(got) != want || !changed {
			t.Errorf("%s gave %s, %v; want %s", given, got, changed, want)
		}
	}
	for _, given := range []string{
		`{ "path": "007", "either": "20", "ratio": 10.0 }`, `{"path":null}`, `{"path":5}`, `{"limit":"20.5"}`, `{"limit":"007"}`, `{"limit":1e999999999}`,
		`{"all":"yes"}`, `{"tags":"[1,"}`, `{"other":"1"}`, `[1]`, `"{\"path\":"`, `{`,
	} {
		if got, changed := s.Coerce(json.RawMessage(given)); string(got) != given || changed {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func TestCanonicalSortsKeysAndKeepsTheLastDuplicate(t *testing.T) {
	got := schema.Canonical(json.RawMessage(`{"b": [{"k":1,"\u006b":9007199254740993}], "a":"x", "a":"<y>"}`))
	if string(got) != `{"a":"<y>","b":[{"k":9007199254740993}]}` {
		t.Errorf("got %s", got)
	}
}

func TestFaultsNameEveryFieldAndWhatItMustBe(t *testing.T) {
	got := compile(t, mixed).Problems(json.RawMessage(`{"tags":[1,"b"],"limit":0,"all":"yes","mode":"x","file":"a","range":{},"maybe":1.5}`))
	want := []string{
		`path is required: a string`,
		`all must be a boolean (true or false), not "yes"`,
		`file is not a known name; leave it out (known: path, limit, all, ratio, mode, tags, maybe, either, range)`,
		`limit must be an integer, at least 1, not 0`,
		`maybe must be an integer or null, not 1.5`,
		`mode must be one of "fast", "slow", not "x"`,
		`range.from is required: an integer`,
		`tags[1] must be an integer, not "b"`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestTheOriginalSchemaDecides(t *testing.T) {
	for _, c := range []struct{ schema, good, bad, words string }{
		{withX(`{"type":"string","pattern":"^a+$"}`), `"aa"`, `"b"`, "matching ^a+$"},
		{withX(`{"pattern":"^(?!\\.)(?=.*\\d)[\\u0020-\\u007e]+$"}`), `"a1"`, `".1"`, "matching"},
		{withX(`{"pattern":"^(?!\\.)(?=.*\\d).+$"}`), `5`, `"a"`, "matching"},
		{withX(`{"type":"string","pattern":"(?<=a)b"}`), `"ab"`, `1`, "a string"},
		{withX(`{"maximum":5,"exclusiveMaximum":true}`), `4`, `5`, "less than 5"},
		{withX(`{"exclusiveMaximum":5}`), `4`, `5`, "less than 5"},
		{withX(`{"type":"number","multipleOf":0.01}`), `0.07`, `"a"`, "a number"},
		{withX(`{"const":9007199254740993}`), `9007199254740993`, `9007199254740992`, "must be 9007199254740993"},
		{withX(`{"const":1,"enum":[1,2]}`), `1.0`, `2`, "must be 1"},
		{withX(`{"type":"string","nullable":true,"maxLength":9007199254740991}`), `null`, `1`, "a string or null"},
		{withX(`{"items":[{"type":"string"}],"additionalItems":false}`), `["a"]`, `["a",1]`, "x[1] is not allowed"},
		{withX(`{"prefixItems":[{"type":"string"}],"items":{"type":"integer"}}`), `["a",1]`, `["a","b"]`, "x[1] must be an integer"},
		{withX(`{"type":"array","uniqueItems":true}`), `[1,2]`, `[1,1]`, "no duplicates"},
		{withX(`{"dependencies":{"a":["b"]}}`), `{"a":1,"b":1}`, `{"a":1}`, "x.b is required"},
		{withX(`{"patternProperties":{"^n":{"type":"integer"}},"additionalProperties":false}`), `{"n1":1}`, `{"n1":"a"}`, "x.n1 must be an integer"},
		{withX(`{"properties":{"a":{"type":"string"}},"anyOf":[{"required":["a"]},{"required":["b"]}]}`), `{"b":1}`, `{}`, "either x.a is required: a string; or x.b is required"},
		{withX(`{"oneOf":[{"required":["a"]},{"required":["b"]}]}`), `{"a":1}`, `{"a":1,"b":1}`, "x"},
		{withX(`{"if":{"required":["a"]},"then":{"required":["b"]}}`), `{}`, `{"a":1}`, "x.b is required"},
		{withX(`{"allOf":[{"properties":{"a":{}}}],"unevaluatedProperties":false}`), `{"a":1}`, `{"b":1}`, "x"},
		{withX(`{"not":{"type":"null"}}`), `1`, `null`, "does not allow x"},
		{`{"$schema":"http://json-schema.org/draft-04/schema#","id":"s","properties":{"x":{"type":"integer"}}}`, `1`, `1.5`, "an integer"},
		{tree, `{"next":{"next":{"n":1}}}`, `{"next":{"next":{"n":"a"}}}`, "x.next.next.n must be an integer"},
	} {
		s := compile(t, c.schema)
		good, bad := s.Problems(json.RawMessage(`{"x":`+c.good+`}`)), s.Problems(json.RawMessage(`{"x":`+c.bad+`}`))
		if good != nil || len(bad) != 1 || !strings.Contains(bad[0], c.words) {
			t.Errorf("%s\n\tgave %q and %q", c.schema, good, bad)
		}
	}
}

func TestArgumentsThatWouldTakeForEverToCheckAreRefused(t *testing.T) {
	s := compile(t, doubling(`{"anyOf":[{"properties":{"x":NEXT}},{"properties":{"x":NEXT}}]}`))
	args := json.RawMessage(strings.Repeat(`{"x":`, 41) + "1" + strings.Repeat("}", 41))
	if _, changed := s.Coerce(args); changed || !strings.Contains(fmt.Sprint(s.Problems(args)), "too deeply") {
		t.Errorf("got %v", s.Problems(args))
	}
}

func FuzzSchema(f *testing.F) {
	for _, c := range lowered {
		f.Add(c[0], `{"x":{"n":"1","next":[null]}}`)
	}
	f.Add(mixed, `{"path":"a","limit":"2","tags":"[1]","maybe":null}`)
	f.Fuzz(func(t *testing.T, raw, args string) {
		s, err := schema.Compile(json.RawMessage(raw))
		if err != nil {
			return
		}
		if _, err := schema.Compile(s.Shown()); !json.Valid(s.Shown()) || err != nil && !strings.Contains(err.Error(), "64") {
			t.Fatalf("shown as %s: %v", s.Shown(), err)
		}
		coerced, _ := s.Coerce(json.RawMessage(args))
		faults := s.Problems(coerced)
		if strings.Contains(fmt.Sprint(faults), "schema is faulty") || !slices.Equal(faults, s.Problems(schema.Canonical(coerced))) {
			t.Fatalf("%s has the faults %q", coerced, faults)
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		compile(b, mixed)
	}
}

func BenchmarkCheck(b *testing.B) {
	s := compile(b, mixed)
	for b.Loop() {
		args, _ := s.Coerce(json.RawMessage(`{"path":"a","limit":"20"}`))
		s.Problems(args)
	}
}
