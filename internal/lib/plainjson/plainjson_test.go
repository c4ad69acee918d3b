package plainjson

import "testing"

func TestCodeIsWrittenAsItIs(t *testing.T) {
	got, err := Marshal(map[string]string{"if": "a < b && c\n"})
	if want := `{"if":"a < b && c\n"}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
