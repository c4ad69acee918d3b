package evidence_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"spoor/internal/evidence"
)

const limitsPath = "app/shop/limits.py"

// limits returns a read of the sample's settings, with each line changed by edit.
func limits(call string, edit func(*evidence.Line)) evidence.Observation {
	o := read(call, limitsPath, shop[limitsPath])
	o.Text = ""
	for i := range o.Lines {
		edit(&o.Lines[i])
	}
	return o
}

func only(o evidence.Observation, numbers ...int) evidence.Observation {
	o.Lines = slices.DeleteFunc(slices.Clone(o.Lines), func(l evidence.Line) bool { return !slices.Contains(numbers, l.Number) })
	return o
}

func TestVerdictFollowsWhatWasShown(t *testing.T) {
	const cart = "´CART_SIZE = 25´ is at limits.py:6."
	type shown = []evidence.Observation
	fresh := limits("c1", func(*evidence.Line) {})
	stale := limits("c1", func(l *evidence.Line) { l.Stale = true })
	raised := limits("c2", func(l *evidence.Line) { l.Text = strings.ReplaceAll(l.Text, "25", "50") })
	windows := limits("c1", func(l *evidence.Line) { l.Root = `C:\My Code\shop` })
	elsewhere := limits("c2", func(l *evidence.Line) {
		l.Server, l.Root, l.Text = "other", "/srv/b", strings.ReplaceAll(l.Text, "25", "50")
	})
	size := read("c1", "a.js", "max: 100 * 1024 * 1024,")
	long := read("c1", "long.py", "FIRST = 1\n"+strings.Repeat("pass\n", 50)+"LAST = 2")
	miss := evidence.Observation{Text: `"redis_pool" does not occur in this project.`, AboutFiles: true}
	reworded := evidence.Observation{Text: "Searched \"src\".\nNothing has redis_pool.", Echo: "redis_pool", AboutFiles: true}
	head := "ALL = [" + strings.Repeat("item, ", 40)
	wide, hit := read("c1", "a.py", head+"last]"), read("c2", "a.py", head)
	for name, c := range map[string]struct {
		answer string
		shown  shown
		want   string
	}{
		"no call":                     {cart, nil, "unverified no_tool_call not_observed unseen_quote"},
		"not found without looking":   {"NOT FOUND", nil, "unverified no_tool_call"},
		"not found after no matches":  {"**NOT FOUND**：沒有。", shown{{Text: "no matches"}}, "not_found"},
		"not found as a subject":      {"Not found errors give 404.", shown{fresh}, "observed no_citation"},
		"an echo in any wording":      {cart + " It sizes ´redis_pool´.", shown{fresh, reworded}, "verified warned"},
		"search hit":                  {cart, shown{only(fresh, 2, 6, 9)}, "verified"},
		"gap in a range":              {"´CART_SIZE´: limits.py:6-8", shown{only(fresh, 6, 8)}, "unverified not_observed"},
		"range over two reads":        {"´CART_SIZE´: limits.py:6-8", shown{only(fresh, 8), only(fresh, 6, 7)}, "verified"},
		"quote across a gap":          {"limits.py:6: ´25 SANDBOX´", shown{only(fresh, 6, 8)}, "unverified quote_mismatch unseen_quote"},
		"text without lines":          {cart, shown{{Text: "limits.py:6: CART_SIZE = 25"}}, "unverified not_observed"},
		"stale":                       {cart, shown{stale, {Text: "ok"}}, "unverified stale unseen_quote"},
		"stale then read again":       {cart, shown{stale, fresh}, "verified"},
		"older sight of a line":       {cart, shown{fresh, raised}, "unverified quote_mismatch unseen_quote"},
		"newer sight of a line":       {cart, shown{raised, fresh}, "verified"},
		"same path in two roots":      {cart, shown{fresh, windows}, "unverified not_observed"},
		"one file from two servers":   {cart, shown{fresh, limits("c2", func(l *evidence.Line) { l.Server = "other" })}, "verified"},
		"Windows path":                {`´CART_SIZE´ is at C:\My Code\shop\app\shop\limits.py:6.`, shown{windows}, "verified"},
		"Windows path elsewhere":      {`´CART_SIZE´ is at D:\My Code\shop\app\shop\limits.py:6.`, shown{windows}, "unverified not_observed"},
		"head of a long range":        {"´FIRST´: long.py:1-52", shown{long}, "verified"},
		"tail of a long range":        {"´LAST´: long.py:1-52", shown{long}, "unverified quote_mismatch"},
		"full-width text in a file":   {"´MAX=3´: a.md:1", shown{read("c1", "a.md", "ＭＡＸ＝３")}, "verified"},
		"citation that a file holds":  {"a.md:1 says ´b.py:3´.", shown{read("c1", "a.md", "see b.py:3")}, "verified"},
		"file that was only listed":   {cart + " So is line 6 of ´b.xyz´.", shown{fresh, {Text: "b.xyz"}}, "unverified not_observed"},
		"name that a search missed":   {cart + " It is read by ´redis_pool´.", shown{fresh, miss}, "verified warned"},
		"a miss told as a miss":       {cart + " There isn't a ´redis_pool´.", shown{fresh, miss}, "verified"},
		"a miss told in Chinese":      {cart + "專案沒有 ´redis_pool´。", shown{fresh, miss}, "verified"},
		"not found, with a citation":  {"NOT FOUND: ´redis_pool´. " + cart, shown{fresh, miss}, "not_found"},
		"string from another tool":    {cart + " It is ´sunny´ out.", shown{fresh, {Text: `"sunny"`}}, "verified"},
		"whole line, then clipped":    {"´last´: a.py:1", shown{wide, hit}, "verified"},
		"only the clipped line":       {"´last´: a.py:1", shown{hit}, "unverified quote_mismatch unseen_quote"},
		"line that was shortened":     {"´n = 30´: a.py:1", shown{read("c1", "a.py", "n = 30"), read("c2", "a.py", "n = 3")}, "unverified quote_mismatch"},
		"a dropped minus":             {"The offset is 5: a.py:1 ´OFFSET = -5´", shown{read("c1", "a.py", "OFFSET = -5")}, "unverified value_mismatch"},
		"a kept minus":                {"The offset is -5: a.py:1 ´OFFSET = -5´", shown{read("c1", "a.py", "OFFSET = -5")}, "verified"},
		"size in its unit":            {"It is 100 MiB: a.js:1 ´max: 100 * 1024 * 1024´", shown{size}, "verified"},
		"size in another unit":        {"It is 100KB: a.js:1 ´max: 100 * 1024 * 1024´", shown{size}, "unverified value_mismatch"},
		"seconds that the line names": {"It is 1800 seconds: a.py:1 ´WAIT_SECONDS = 30´", shown{read("c1", "a.py", "WAIT_SECONDS = 30")}, "unverified value_mismatch"},
		"tail of a version":           {"It is version 4.2: a.py:1 ´V = \"1.4.2\"´", shown{read("c1", "a.py", `V = "1.4.2"`)}, "unverified value_mismatch"},
		"size with a comment":         {"It is 32 MB.\na.go:1: ´max = 32 << 20 // 32 MB´", shown{read("c1", "a.go", "max = 32 << 20 // 32 MB")}, "verified"},
		"size by a shift":             {"It is 32 MB: a.go:1 ´max = int64(32 << 20)´", shown{read("c1", "a.go", "max = int64(32 << 20)")}, "verified"},
		"size by a name":              {"It is 4 KB: a.go:1 ´max = 4 * kib´", shown{read("c1", "a.go", "max = 4 * kib")}, "verified"},
		"a lone v as the value":       {"The mode is ´v´: a.py:1 ´URL = \"http://h\"´", shown{read("c1", "a.py", `URL = "http://h"`)}, "unverified value_mismatch"},
		"pipe in a table":             {"| a.sh:1 | ´ls \\| wc´ |", shown{read("c1", "a.sh", "ls | wc")}, "verified"},
		"folder named before":         {"In app/admin/, util.py:1 has ´def ban(user):´.", wholeShop(), "verified"},
		"path on two servers":         {cart, shown{fresh, elsewhere}, "unverified not_observed"},
		"server names the file":       {"´CART_SIZE = 50´ is at other/" + limitsPath + ":6.", shown{fresh, elsewhere}, "verified"},
		"wrong server":                {"´CART_SIZE = 50´ is at files/" + limitsPath + ":6.", shown{fresh, elsewhere}, "unverified quote_mismatch"},
		"too many bytes":              {cart + strings.Repeat(" ", evidence.MaxAnswerBytes), shown{fresh}, "unverified too_long"},
		"too many citations":          {strings.Repeat(cart+" ", evidence.MaxCitations+1), shown{fresh}, "unverified too_long"},
		"too many quotes":             {cart + strings.Repeat(" ´Cart´", evidence.MaxQuotes), shown{fresh}, "unverified too_long"},
	} {
		t.Run(name, func(t *testing.T) {
			r := check(c.answer, c.shown...)
			got := strings.Join(append([]string{string(r.Verdict)}, codes(r)...), " ")
			if len(r.Warnings) > 0 {
				got += " warned"
			}
			if got != c.want {
				t.Errorf("got %s, want %s: %v", got, c.want, r.Problems)
			}
		})
	}
}

func TestCitationsCarryTheRecordedLines(t *testing.T) {
	r := check("´RETRIES´ is at limits.py:6-7. ´AUDIT´ is at limits.py:8. Also prod.py:2.", read("c4", limitsPath, shop[limitsPath]))
	want := []evidence.Citation{
		{Path: limitsPath, Start: 6, End: 7, OK: true, Text: "CART_SIZE = 25\nRETRIES = 3", Call: "c4", Server: "files", Result: evidence.Quoted},
		{Path: limitsPath, Start: 8, End: 8, Text: "SANDBOX = False", Call: "c4", Server: "files", Result: evidence.CodeQuoteMismatch},
		{Path: "prod.py", Start: 2, End: 2, Result: evidence.CodeNotObserved},
	}
	if !reflect.DeepEqual(r.Citations, want) {
		t.Errorf("got %+v", r.Citations)
	}
}

func TestANameThatTheProjectHasEarnsNoWarning(t *testing.T) {
	in := evidence.Input{Answer: ticks("´RETRIES´ is at limits.py:7. See ´load_cart´ and ´save_cart´."), Observations: wholeShop()}
	if r := evidence.Check(in); !slices.Equal(r.Unseen, []string{"load_cart", "save_cart"}) {
		t.Fatalf("to look up: %q", r.Unseen)
	}
	in.InProject = map[string]bool{"load_cart": true, "save_cart": false}
	if r := evidence.Check(in); r.Verdict != evidence.Verified || !slices.Equal(r.Warnings, []string{"`save_cart` is not in the project."}) {
		t.Errorf("got %s %q", r.Verdict, r.Warnings)
	}
}

func TestFeedbackSaysWhatFailed(t *testing.T) {
	for answer, want := range map[string]string{
		"´RETRIES´ is at limits.py:6.":  "It is at app/shop/limits.py:7.",
		"´RETRIES´ is at limits.py:70.": "no tool showed line 70. `RETRIES` is at app/shop/limits.py:7.",
		"´slug´ is at util.py:1.":       "write app/admin/util.py or app/shop/util.py",
		"Three.":                        "cites no file and line",
	} {
		if got := check(answer, wholeShop()...).Feedback(); !strings.Contains(got, want) || !strings.Contains(got, "NOT FOUND") {
			t.Errorf("%s: got %q, want %q", answer, got, want)
		}
	}
	if got := check("Three.").Feedback(); !strings.Contains(got, "Call a tool first") {
		t.Errorf("with no call: got %q", got)
	}
	if got := check("´RETRIES´ is at limits.py:7.", wholeShop()...).Feedback(); got != "" {
		t.Errorf("verified: got %q", got)
	}
}

func TestRequirementDecidesRepair(t *testing.T) {
	clock := evidence.Observation{Text: "12:00"}
	for name, c := range map[string]struct {
		report         evidence.Result
		meets, repairs string
	}{
		"verified":         {check("´RETRIES´: limits.py:7", wholeShop()...), "auto verified observed none", ""},
		"files, uncited":   {check("Three.", wholeShop()...), "observed none", "auto verified"},
		"no files":         {check("Noon.", clock), "auto observed none", "verified"},
		"not found":        {check("NOT FOUND", wholeShop()...), "observed none", ""},
		"invented a place": {check("Noon, see a.py:1.", clock), "none", "auto verified observed"},
	} {
		for _, word := range []string{"auto", "verified", "observed", "none"} {
			q, err := evidence.ParseRequirement(word)
			if err != nil || c.report.Meets(q) != strings.Contains(c.meets, word) || c.report.NeedsRepair(q) != strings.Contains(c.repairs, word) {
				t.Errorf("%s under %s: meets %v, repair %v, error %v", name, word, c.report.Meets(q), c.report.NeedsRepair(q), err)
			}
		}
	}
	if _, err := evidence.ParseRequirement("strict"); err == nil {
		t.Error("an unknown requirement was accepted")
	}
}
