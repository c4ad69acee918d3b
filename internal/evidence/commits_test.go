package evidence_test

import (
	"slices"
	"strings"
	"testing"

	"spoor/internal/evidence"
)

const (
	raised = "3f9c2ab41d5e6f708192a3b4c5d6e7f801234567"
	first  = "1234567890abcdef1234567890abcdef12345678"
)

func commit(call, hash string, rows ...string) evidence.Observation {
	o := evidence.Observation{Call: call, AboutFiles: true, Text: strings.Join(rows, "\n")}
	for i, row := range rows {
		o.Lines = append(o.Lines, evidence.Line{Server: "files", Root: shopRoot, Path: hash, Number: i + 1, Text: row, Commit: true})
	}
	return o
}

func shopWithHistory() []evidence.Observation {
	const heading = "3f9c2ab41d 2024-03-05 Ann: Let carts hold more"
	return []evidence.Observation{
		read("c1", "app/shop/limits.py", shop["app/shop/limits.py"]),
		commit("c2", raised, heading),
		commit("c2", first, "1234567890 2024-01-02 Bo: Open the shop"),
		commit("c3", raised, heading, "    Wholesale buyers hit", "    the limit. Reverts 77aa88bb.",
			"app/shop/limits.py (changed)", "- CART_SIZE = 10", "+ CART_SIZE = 25", "  RETRIES = 3"),
	}
}

func TestAnAnswerRestsOnACommitThatWasShown(t *testing.T) {
	for _, answer := range []string{
		"It was raised in commit 3f9c2ab: ´Let carts hold more´.",
		"´3f9c2ab41d´ (´Let carts hold more´) did it on March 5, 2024.",
		"See ´3f9c2ab Let carts hold more´.",
		"See ´commit 3f9c2ab´: ´Wholesale buyers hit the limit´.",
		"在提交3f9c2ab中：´CART_SIZE = 10´。",
		"Commit " + raised + " raised it from 10 to 25: ´+CART_SIZE = 25´.",
		"It began with 1234567: ´Open the shop´.",
		"- 3f9c2ab: ´Let carts hold more´\n- 1234567890: ´Open the shop´",
		"| Commit | Subject |\n|---|---|\n| 3f9c2ab | ´Let carts hold more´ |\n| 1234567 | ´Open the shop´ |",
		"Commit 3f9c2ab changed it:\n´´´diff\n-CART_SIZE = 10\n+CART_SIZE = 25\n RETRIES = 3\n´´´",
		"Commit 3f9c2ab (´Let carts hold more´) changed it:\n´´´diff\n--- a/app/shop/limits.py\n+++ b/app/shop/limits.py\n-CART_SIZE = 10\n+CART_SIZE = 25\n´´´",
		"It is 25 (limits.py:6: ´CART_SIZE = 25´), up from 10 since 3f9c2ab.",
		"It was 10 before 3f9c2ab (´CART_SIZE = 10´), and limits.py:6 now has ´CART_SIZE = 25´.",
		"Commit 3f9c2ab (´Let carts hold more´) reverts 77aa88bb, and has nothing on ed25519.",
	} {
		if r := check(answer, shopWithHistory()...); r.Verdict != evidence.Verified || len(r.Warnings) > 0 {
			t.Errorf("%s\nis %s: %v %v", answer, r.Verdict, r.Problems, r.Warnings)
		}
	}
}

func TestAFalseAnswerAboutHistoryIsNotVerified(t *testing.T) {
	for answer, want := range map[string]string{
		"It was raised in 9e8d7c6: ´Let carts hold more´.":                                  evidence.CodeNotObserved,
		"It was raised in 3f9c2ab41d00: ´Let carts hold more´.":                             evidence.CodeNotObserved,
		"Since commit 7654321 it is limits.py:6: ´CART_SIZE = 25´.":                         evidence.CodeNotObserved,
		"Since ´9e8d7c6´ it is limits.py:6: ´CART_SIZE = 25´.":                              evidence.CodeNotObserved,
		"Commit 3f9c2ab: ´Let carts hold less´.":                                            evidence.CodeQuoteMismatch,
		"Commit 1234567: ´Let carts hold more´.":                                            evidence.CodeQuoteMismatch,
		"Commit 3f9c2ab added ´+CART_SIZE = 10´.":                                           evidence.CodeQuoteMismatch,
		"Commit 3f9c2ab: ´SANDBOX = False´.":                                                evidence.CodeQuoteMismatch,
		"Commit 3f9c2ab:\n´´´diff\n-CART_SIZE = 10\n+CART_SIZE = 99\n´´´":                   evidence.CodeQuoteMismatch,
		"Commit 3f9c2ab:\n´´´diff\n-CART_SIZE = 25\n+CART_SIZE = 10\n´´´":                   evidence.CodeQuoteMismatch,
		"Commit 3f9c2ab raised it from 15 to 25: ´CART_SIZE = 25´.":                         evidence.CodeValueMismatch,
		"Commit 3f9c2ab raised it to 90: ´Let carts hold more´.":                            evidence.CodeValueMismatch,
		"The size is currently 10 (3f9c2ab: ´CART_SIZE = 10´).":                             evidence.CodeValueMismatch,
		"´CART_SIZE´ is ´10´ today (3f9c2ab: ´Let carts hold more´).":                       evidence.CodeValueMismatch,
		"The size is 10: limits.py:6 ´CART_SIZE = 25´, 3f9c2ab ´CART_SIZE = 10´.":           evidence.CodeValueMismatch,
		"It was raised in 3f9c2ab.":                                                         evidence.CodeNoQuote,
		"limits.py:7: ´RETRIES = 3´.\n\nlimits.py:6 (3f9c2ab):\n´´´\nCART_SIZE = 10\n´´´":   evidence.CodeQuoteMismatch,
		"It is limits.py:6: ´CART_SIZE = 10´.":                                              evidence.CodeQuoteMismatch,
		"It is limits.py:6 ´CART_SIZE = 10´ (3f9c2ab).":                                     evidence.CodeQuoteMismatch,
		"It is at limits.py:6, by commit 3f9c2ab: ´CART_SIZE = 10´.":                        evidence.CodeNoQuote,
		"´CART_SIZE´ (limits.py:6) reads ´CART_SIZE = 10´.":                                 evidence.CodeQuoteMismatch,
		"´CART_SIZE´ is ´10´ at limits.py:6 (commit 3f9c2ab).":                              evidence.CodeQuoteMismatch,
		"The size is 10 (limits.py:6: ´CART_SIZE = 25´; 3f9c2ab: ´Let carts hold more´).":   evidence.CodeValueMismatch,
		"Change limits.py:6 (´CART_SIZE´):\n´´´diff\n-CART_SIZE = 10\n+CART_SIZE = 30\n´´´": evidence.CodeQuoteMismatch,
	} {
		if r := check(answer, shopWithHistory()...); r.Verdict == evidence.Verified || !slices.Contains(codes(r), want) {
			t.Errorf("%s\nis %s: %v, want %s", answer, r.Verdict, r.Problems, want)
		}
	}
}

func TestALineOfACommitIsNoLineOfItsFile(t *testing.T) {
	r := check("It is app/shop/limits.py:6: ´CART_SIZE = 25´.", shopWithHistory()[1:]...)
	if r.Verdict != evidence.Unverified || !strings.Contains(r.Feedback(), "is in commit 3f9c2ab41d") {
		t.Errorf("%s: %s", r.Verdict, r.Feedback())
	}
}

func TestACommitsCitationHasItsHeadingAndTheQuotedRows(t *testing.T) {
	got := check("Before 3f9c2ab it was ´CART_SIZE = 10´.", shopWithHistory()...).Citations
	want := evidence.Citation{
		Commit: raised, OK: true, Call: "c3", Server: "files", Result: evidence.Quoted,
		Text: "3f9c2ab41d 2024-03-05 Ann: Let carts hold more\n- CART_SIZE = 10",
	}
	if len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
}

func TestAHashIsOnlyAWordWhereThereIsNoHistory(t *testing.T) {
	if r := check("Since 9e8d7c6 it is limits.py:6: ´CART_SIZE = 25´.", wholeShop()...); r.Verdict != evidence.Verified {
		t.Errorf("%s: %v", r.Verdict, r.Problems)
	}
}
