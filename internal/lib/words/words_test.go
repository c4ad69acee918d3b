package words

import (
	"slices"
	"strings"
	"testing"
)

func TestNamesComeApartInAnyStyleAndScript(t *testing.T) {
	for text, want := range map[string]string{
		"parseHTTP2Frame":     "parse HTTP 2 Frame",
		"MAX_RETRIES = 3":     "MAX RETRIES 3",
		"XMLParser.listURLs":  "XML Parser list URLs",
		"длинаОчереди, café!": "длина Очереди café",
		"set超時秒 上限":           "set 超 超時 時 時秒 秒 上 上限 限",
		"\xff--":              "",
	} {
		if got := strings.Join(Split(text), " "); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestFormsOfAWordShareATerm(t *testing.T) {
	for _, forms := range []string{"retry Retries RETRIED", "config configuration", "очередь очереди Очередями", "счёт счета"} {
		if terms := slices.Compact(Terms(forms)); len(terms) != 1 {
			t.Errorf("%q gave %q", forms, terms)
		}
	}
}

func TestAQueryKeepsTheWordsThatTellSomething(t *testing.T) {
	for query, want := range map[string]string{
		"Where is the retry limit?": "retry limit", "где же лимит": "лимит", "超時秒 鎖": "超時 時秒 鎖", "what is it": "what is it",
		"How long if it doesn't end?": "end", "how requests get a long line": "requests get long line",
	} {
		if got := strings.Join(Keywords(query), " "); got != want {
			t.Errorf("%q gave %q, want %q", query, got, want)
		}
	}
}
