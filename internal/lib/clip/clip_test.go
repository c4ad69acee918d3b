package clip

import "testing"

func TestACharacterIsNeverSplit(t *testing.T) {
	for limit, want := range map[int]string{-1: "…", 0: "…", 1: "a…", 2: "a…", 3: "aя…", 5: "aя…", 6: "aя文", 99: "aя文"} {
		if got := Marked("aя文", limit, "…"); got != want {
			t.Errorf("at %d bytes: got %q, want %q", limit, got, want)
		}
	}
}
