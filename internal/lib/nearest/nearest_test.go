package nearest

import "testing"

func TestOnlyACloseNameIsSuggested(t *testing.T) {
	for name, want := range map[string]string{"denny": "deny", "dney": "deny", "tool_filter": "toolFilter", "ALOW": "allow", "command": "", "": ""} {
		if got := Name(name, []string{"allow", "deny", "toolFilter"}); got != want {
			t.Errorf("%q gave %q", name, got)
		}
	}
}
