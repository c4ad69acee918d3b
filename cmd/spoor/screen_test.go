//go:build unix

package main

import (
	"strings"
	"testing"

	"spoor/internal/model/modeltest"
)

func TestATerminalGetsMarkdownAMarkAndContext(t *testing.T) {
	answer := modeltest.Say("## Timeout\n- It is **set** at src/config.py:4: `TIMEOUT_SECONDS = 30`.")
	d := newDesk(t, "{}", readsConfig(), answer, readsConfig(), answer)
	const want = "│ Timeout\n│ • It is set at src/config.py:4: `TIMEOUT_SECONDS = 30`.\n\n✓ src/config.py:4\n" +
		"    3 | CURRENCY = \"EUR\"\n  > 4 | TIMEOUT_SECONDS = 30\n    5 | RETRIES = 2\n\nverified: "
	d.open("ask", "--session", "k", "Where?").sees(want)
	d.open("sessions", "show", "k").sees(want)
	s := d.open("chat")
	s.asks("Where?")
	s.sees(want)
	s.asks("/sources")
	s.sees("5 | RETRIES = 2")
	s.quits()
	if piped := d.output("sessions", "show", "k"); !strings.Contains(piped, "\n## Timeout\n- It is **set**") || strings.Contains(piped, "RETRIES") {
		t.Errorf("a pipe got:\n%s", piped)
	}
}
