package json5

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func compact(t *testing.T, source []byte) string {
	t.Helper()
	v, err := Parse(source)
	if err != nil {
		t.Fatalf("%q: %v", source, err)
	}
	return string(v.appendJSON(nil))
}

func TestWhatJSON5AddsIsRead(t *testing.T) {
	for source, want := range map[string]string{
		"\ufeff// note\r{a: 1, /* b */ 'c': [true, null,],}": `{"a":1,"c":[true,null]}`,
		`{$_名前: 1, \u0061b: 2, a: 3, a: 4}`:                  `{"$_名前":1,"ab":2,"a":3,"a":4}`,
		`[0x1F, -0XA, +1, .5, 5., 1.10, 1e3, NaN]`:           `[31,-10,1,0.5,5,1.10,1e3,null]`,
		"'a\\\r\nb\\x41\\q\\'\"\\ud83d\\ude00\\0'":           `"abAq'\"😀\u0000"`,
	} {
		if got := compact(t, []byte(source)); got != want {
			t.Errorf("%q gave %s", source, got)
		}
	}
}

func TestASyntaxErrorHasItsLineAndColumn(t *testing.T) {
	for source, want := range map[string][2]int{
		"": {1, 1}, "{名: 1\r\n b: 2}": {2, 2}, "\ufeff[01]": {1, 2}, "[\r'a\n']": {2, 1}, "1 /*": {1, 3}, "[,]": {1, 2},
		`'C:\users'`: {1, 4}, "{a-b: 1}": {1, 3}, "{} x": {1, 4}, strings.Repeat("[", 1000): {1, MaxDepth + 2},
	} {
		_, err := Parse([]byte(source))
		syntax, ok := errors.AsType[*SyntaxError](err)
		if !ok {
			t.Fatalf("%.20q gave %v", source, err)
		}
		if line, column := Position([]byte(source), syntax.Offset); [2]int{line, column} != want {
			t.Errorf("%.20q: %d:%d: %v", source, line, column, err)
		}
	}
}

func TestRemovingAMemberKeepsItsNeighboursAndTheirComments(t *testing.T) {
	for source, want := range map[string]string{
		"{x: 1}":                                 "{}",
		"{x: 1, b: 2}":                           "{b: 2}",
		"{a: 1, /* a */ x: 2}":                   "{a: 1 /* a */ }",
		"{a: {\n  // a\n  x: [\n1],\n  b: 2\n}}": "{a: {\n  // a\n  b: 2\n}}",
	} {
		root, _ := Parse([]byte(source))
		if got := string(Remove([]byte(source), root, strings.Index(source, "x"))); got != want {
			t.Errorf("%q became %q", source, got)
		}
	}
}

// FuzzParse checks that plain JSON means what it does to encoding/json, and that edits change only their member.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,"\u00e9\n",null],"b":{}}`, "{a: 1, // c\r\n}", "{/**/}", "{a:'x'//\u2028}", "\t{\n\t\ta: 0x1 /* , */\n}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		root, err := Parse(source)
		var theirs, ours any
		isJSON := utf8.Valid(source) && json.Unmarshal(source, &theirs) == nil
		if err != nil {
			if isJSON && !strings.Contains(err.Error(), "nest") {
				t.Fatalf("JSON was refused: %v", err)
			}
			return
		}
		before := string(root.appendJSON(nil))
		if isJSON && (json.Unmarshal([]byte(before), &ours) != nil || !reflect.DeepEqual(ours, theirs)) {
			t.Fatalf("read as %s", before)
		}
		if root.Kind != Object {
			return
		}
		added := Insert(source, root, "new", &Value{Kind: Array, Items: []*Value{{Kind: String, Text: "x\n"}}})
		grown, err := Parse(added)
		if err != nil || len(grown.Members) != len(root.Members)+1 || isJSON && !json.Valid(added) {
			t.Fatalf("an insertion gave %q", added)
		}
		if removed := Remove(added, grown, grown.Members[len(root.Members)].KeyStart); compact(t, removed) != before || isJSON && !json.Valid(removed) {
			t.Fatalf("a removal gave %q", removed)
		}
	})
}
