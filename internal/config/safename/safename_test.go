package safename

import (
	"slices"
	"strings"
	"testing"
)

func TestToolNamesAreCleanedAndCut(t *testing.T) {
	for raw, want := range map[string]string{
		"read_File-2": "read_File-2", "\t a..b \n": "a--b", "9lives": "tool-9lives", "_x": "tool-_x", "讀檔": "tool---", "a😀": "a--", "": "tool",
		strings.Repeat("x", 90): strings.Repeat("x", 61),
	} {
		if got := Tool("s", raw); got != "s__"+want {
			t.Errorf("%q became %s", raw, got)
		}
	}
}

func TestTheEarlierServerKeepsAContestedName(t *testing.T) {
	long := strings.Repeat("x", 40)
	got := Servers([]string{"a b", "A.b", "a-b-2", "文件", long, long + "y"})
	want := []Name{{"a-b", true}, {"A-b-2", true}, {"a-b-2-2", true}, {"mcp---", false}, {long[:30], true}, {long[:28] + "-2", true}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestNamesSortAsInALocale(t *testing.T) {
	want := []string{"a b", "a_b", "a-b", "a.b", "a1", "ab", "Ab", "B"}
	if got := slices.SortedFunc(slices.Values(slices.Sorted(slices.Values(want))), Compare); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
