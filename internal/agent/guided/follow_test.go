package guided

import (
	"strings"
	"testing"
)

func TestOnlyANameThatStandsForTheWholeAnswerIsFollowed(t *testing.T) {
	for _, tc := range []struct{ line, question, sentence, want string }{
		{"wait = defaults.VAN_WAIT", "Where is the wait set?", "In Van.", "VAN_WAIT"},
		{"var most = exports.maxLoad;", "How much fits?", "It is maxLoad.", "maxLoad"},
		{"if load > maxLoad {", "How much fits?", "It is maxLoad, on line 5 of van.go.", "maxLoad"},
		{"time.sleep(van_wait)", "How long?", "For van_wait, at van.py:3.", "van_wait"},

		{"van_wait = VAN_WAIT", "Where is van_wait set?", "In Van.", ""},
		{"wait = VAN_WAIT * stops", "How long?", "VAN_WAIT for each stop.", ""},
		{"wait = stops * VAN_WAIT", "How long?", "VAN_WAIT for each stop.", ""},
		{"wait += VAN_WAIT", "How long?", "VAN_WAIT more.", ""},
		{"if wait == VAN_WAIT", "Where?", "In Van.", ""},
		{"retry(3, van_wait)", "How many tries?", "3, with van_wait between.", ""},
	} {
		if got := referredTo(tc.line, tc.question, tc.sentence); got != tc.want {
			t.Errorf("%q for %q gave %q, want %q", tc.line, tc.question, got, tc.want)
		}
	}
}

func TestANameIsReadOnlyWhereItHasOneValue(t *testing.T) {
	for hits, want := range map[string]string{
		"VAN_WAIT = 5|wait = VAN_WAIT":               "VAN_WAIT = 5",
		"const VAN_WAIT: u32 = 5;|if VAN_WAIT == 5":  "const VAN_WAIT: u32 = 5;",
		"#define VAN_WAIT 5|BIG_VAN_WAIT = 9":        "#define VAN_WAIT 5",
		"exports.VAN_WAIT = 5|exports.VAN_WAIT = 5":  "exports.VAN_WAIT = 5",
		"VAN_WAIT = 5|VAN_WAIT = 60|wait = VAN_WAIT": "",
		"wait = VAN_WAIT|VAN_WAIT_MAX = 9":           "",
	} {
		var hit passage
		for i, text := range strings.Split(hits, "|") {
			hit.rows = append(hit.rows, row{"van", 10 * i, text})
		}
		var got string
		for _, p := range declarationOf("VAN_WAIT", []passage{hit}) {
			got = strings.Join(p.labels(), "|")
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", hits, got, want)
		}
	}
}
