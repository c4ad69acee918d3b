package trajectory

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"spoor/internal/evidence"
	"spoor/internal/record/event"
)

// Released bundles are never written again. A change that fails one has to raise evidence.Rules.
func TestReleasedBundlesStillCheckOut(t *testing.T) {
	const want = "verified verified observed not_found unverified unverified unverified verified"
	if got := verdicts(verified(t, "testdata/released/1", Options{})); got != want {
		t.Errorf("got %s", got)
	}
	if got := verdicts(verified(t, "testdata/released/2", Options{})); got != "verified verified unverified not_found" {
		t.Errorf("rules 2: got %s", got)
	}
}

func TestEachEditIsNamed(t *testing.T) {
	replace := func(old, replacement string) func(string) string {
		return func(text string) string { return strings.Replace(text, old, replacement, 1) }
	}
	byLine := func(edit func([]string) []string) func(string) string {
		return func(text string) string { return strings.Join(edit(strings.SplitAfter(text, "\n")), "") }
	}
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for _, c := range []struct {
		name, file string
		edit       func(string) string
		code, says string
	}{
		{"a result", eventsFile, replace("3: TIMEOUT = 30", "3: TIMEOUT = 31"), FaultChain, "line 6 of events.jsonl was changed"},
		{"the last line", eventsFile, replace(`"verdict":"verified"`, `"verdict":"observed"`), FaultChain, "line 10 of events.jsonl (turn.ended) was changed"},
		{"a dropped line", eventsFile, byLine(func(l []string) []string { return slices.Delete(l, 2, 3) }), FaultChain, "line 3 of events.jsonl holds event 4"},
		{"an added line", eventsFile, byLine(func(l []string) []string { return append(l, l[9]) }), FaultChain, "line 11 of events.jsonl was added"},
		{"a lost end", eventsFile, byLine(func(l []string) []string { return l[:7] }), FaultTruncated, "7 of its 10 events"},
		{"half a line", eventsFile, func(text string) string { return text[:len(text)-40] }, FaultTruncated, "in line 10"},
		{"no events", eventsFile, func(string) string { return "" }, FaultTruncated, "0 of its 10"},
		{"line ends", eventsFile, crlf, FaultDamaged, "line ends were converted"},
		{"deep nesting", eventsFile, replace(`"data":`, `"data":`+strings.Repeat("[", 100_000)), FaultDamaged, "line 1"},
		{"an endless line", eventsFile, func(string) string { return strings.Repeat("x", maxLineBytes+1) }, FaultTooLarge, "64 MiB"},
		{"two bodies", eventsFile, replace(`"data":`, `"data":{},"Data":`), FaultDamaged, "line 1 of events.jsonl has a field twice"},
		{"two keys", manifestFile, replace(`"publicKey":`, `"publicKey": "", "PublicKey":`), FaultDamaged, "has a field twice"},
		{"the count", manifestFile, replace(`"eventCount": 10`, `"eventCount": 9`), FaultSignature, "changed after export"},
		{"an added field", manifestFile, replace(`{`, `{"audited": true,`), FaultSignature, "changed after export"},
		{"no signature", manifestFile, replace(`"signature"`, `"other"`), FaultSignature, "signature"},
		{"the manifest's line ends", manifestFile, crlf, FaultSignature, "line ends were converted"},
		{"half a manifest", manifestFile, func(text string) string { return text[:90] }, FaultDamaged, "cut short"},
		{"another tool's", manifestFile, replace(schemaName, "openclaw-trajectory"), FaultDamaged, "openclaw-trajectory"},
		{"a newer format", manifestFile, replace(`"schemaVersion": 1`, `"sessionId": {}, "schemaVersion": 2`), FaultNewer, "Upgrade"},
		{"newer rules", manifestFile, replace(`"evidenceRules": 2`, `"evidenceRules": 99`), FaultNewer, "Upgrade"},
		{"a huge manifest", manifestFile, func(text string) string { return text + strings.Repeat(" ", maxManifestBytes) }, FaultTooLarge, "1 MiB"},
	} {
		dir := export(t, repaired().stored())
		writeFile(t, c.edit(readFile(t, dir, c.file)), dir, c.file)
		report := verified(t, dir, Options{})
		if report.OK || report.Fault.Code != c.code || !strings.Contains(report.Fault.Message, c.says) || len(report.Turns) > 0 {
			t.Errorf("%s: %+v", c.name, report.Fault)
		}
	}
}

func TestNoChangedByteGoesUnnoticed(t *testing.T) {
	dir := export(t, repaired().stored())
	rapid.Check(t, func(rt *rapid.T) {
		name := rapid.SampledFrom([]string{manifestFile, eventsFile}).Draw(rt, "file")
		original := readFile(t, dir, name)
		defer writeFile(t, original, dir, name)
		changed := []byte(original)
		changed[rapid.IntRange(0, len(changed)-1).Draw(rt, "at")] ^= rapid.ByteRange(1, 255).Draw(rt, "bits")
		if writeFile(t, string(changed), dir, name); verified(t, dir, Options{}).OK {
			rt.Fatal("it checks out")
		}
	})
}

func TestAnEditThatWasChainedAndSignedAgainIsCaughtByTheVerdicts(t *testing.T) {
	unverified := func() *record { return newRecord().ask("Where?").read("src/config.py", configText).answer(wrongAnswer) }
	for _, c := range []struct {
		from                   func() *record
		of                     event.Type
		old, replacement, says string
	}{
		{unverified, event.TypeTurnEnded, `"unverified"`, `"verified"`, "verdict is recorded as verified, but the events give unverified"},
		{unverified, event.TypeTurnEnded, `{"ok":false`, `{"ok":true`, "its ok"},
		{unverified, event.TypeTurnEnded, `quote_mismatch`, `no_quote`, "problems"},
		{repaired, event.TypeTurnEnded, `It is set`, `It is not set`, "not what the model replied"},
		{repaired, event.TypeTurnEnded, `"text":"TIMEOUT = 30"`, `"text":"TIMEOUT = 99"`, "citation of src/config.py:3"},
		{repaired, event.TypeToolResult, `TIMEOUT = 30`, `TIMEOUT = 31`, "turn 1 (line 10"},
		{repaired, event.TypeToolResult, `"success":true`, `"success":false`, "rejected draft of turn 1"},
		{repaired, event.TypeRejected, `"unverified"`, `"observed"`, "rejected draft of turn 1"},
		{repaired, event.TypeToolResult, `"c1"`, `"c7"`, "no call c7 waits"},
		{unverified, event.TypeTurnEnded, `"verdict":`, `"verdict":"verified","Verdict":`, "twice"},
		{repaired, event.TypeTurnEnded, `"answer":`, `"answer":"It is 60.","anſwer":`, "twice"},
		{repaired, event.TypeTurnEnded, `"text":`, `"text":"TIMEOUT = 60","TEXT":`, "twice"},
		{repaired, event.TypeToolResult, `"observation":`, `"observation":"","Observation":`, "twice"},
		{repaired, event.TypeTurnEnded, `"rules":2`, `"rules":-1`, "version of the rules"},
		{repaired, event.TypeTurnEnded, `"rules":2`, `"rules":99`, "version of the rules"},
	} {
		report := verified(t, export(t, edited(t, c.from().stored(), c.of, c.old, c.replacement)), Options{})
		if report.OK || !strings.Contains(report.Fault.Message, c.says) {
			t.Errorf("%s to %s: %+v", c.old, c.replacement, report.Fault)
		}
	}
}

func TestAConsistentForgeryIsCaughtByTheKey(t *testing.T) {
	dir := export(t, repaired().stored())
	if report := verified(t, dir, Options{Signer: testKey(1).Public().(ed25519.PublicKey)}); !report.OK || !report.Pinned {
		t.Errorf("the right key: %+v", report)
	}
	if report := verified(t, dir, Options{Signer: testKey(2).Public().(ed25519.PublicKey)}); report.OK || report.Fault.Code != FaultSigner {
		t.Errorf("another key: %+v", report)
	}
}

func TestAVerdictUnderEarlierRulesChecksOutAndIsReportedAsOfToday(t *testing.T) {
	r := newRecord().ask("Where?").read("src/config.py", configText).answer(wrongAnswer)
	report, err := verify(t.Context(), export(t, edited(t, r.stored(), event.TypeTurnEnded, `"unverified"`, `"verified"`)), Options{}, evidence.Rules+1)
	check(t, err)
	if turn := report.Turns[0]; !report.OK || turn.Verdict != "unverified" || turn.EarlierVerdict != "verified" {
		t.Errorf("got %+v", report)
	}
}

func TestTrimmedLinesNoLongerCountAndAreNotHeld(t *testing.T) {
	r := repaired().ask("Again?").answer(rightAnswer).ask("And now?").trim().answer(rightAnswer).ask("Once more?").answer(rightAnswer)
	if got := verdicts(verified(t, export(t, r.stored()), Options{})); got != "verified verified unverified unverified" {
		t.Errorf("got %s", got)
	}
	for name, r := range map[string]*record{"turns": long(2000), "calls alone": callsAlone(2000)} {
		dir := export(t, r.stored())
		manifest, err := readManifest(dir, evidence.Rules)
		check(t, err)
		replay, most := newReplay(manifest, Options{}, evidence.Rules), 0
		check(t, walkChain(t.Context(), strings.NewReader(readFile(t, dir, eventsFile)), manifest, func(l line) error {
			most = max(most, len(replay.window))
			return replay.add(l)
		}))
		if most > 100 {
			t.Errorf("%s: %d events were held at once", name, most)
		}
	}
}

func TestCitedLinesAreComparedWithTheProject(t *testing.T) {
	const shown = "TIMEOUT = 30\nNAME = \"逾時\"\nKEY = \"[redacted]\" # ours\nLONG = [1, 2," + clipMark
	const same = "TIMEOUT = 30\nNAME = \"逾時\"\nKEY = \"s3cret\" # ours\nLONG = [1, 2, 3]\n"
	dir := export(t, newRecord().ask("Where?").read("src/a.py", shown).answer("See src/a.py:1-4: `TIMEOUT = 30`.").stored())
	utf16 := []byte{0xff, 0xfe}
	for _, r := range same {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	for _, c := range []struct {
		name, file string
		want       Change
	}{
		{"the same", same, Change{}},
		{"other line ends", strings.ReplaceAll(same, "\n", "\r\n"), Change{}},
		{"another encoding", string(utf16), Change{}},
		{"a longer value", strings.Replace(same, "30", "300", 1), Change{Line: 1, Status: LineChanged, Now: "TIMEOUT = 300"}},
		{"beside a secret", strings.Replace(same, "ours", "theirs", 1), Change{Line: 3, Status: LineChanged}},
		{"shorter", "TIMEOUT = 30\n", Change{Line: 2, Status: LineMissing}},
		{"moved", "# new\n" + same, Change{Line: 1, Status: LineMoved, Now: "# new", MovedTo: []int{2}}},
		{"moved and copied", "\n" + same + same, Change{Line: 1, Status: LineMoved, MovedTo: []int{2, 6}}},
		{"moved and changed", "\n" + strings.Replace(same, "30", "300", 1), Change{Line: 1, Status: LineChanged}},
		{"gone", "", Change{Line: 1, Status: LineMissing}},
		{"a link out of the project", "link", Change{Line: 1, Status: LineUnreadable}},
	} {
		project := t.TempDir()
		if writeFile(t, c.file, project, "src/a.py"); c.file == "" || c.file == "link" {
			check(t, os.Remove(filepath.Join(project, "src/a.py")))
		}
		if outside := filepath.Join(t.TempDir(), "a.py"); c.file == "link" {
			writeFile(t, same, outside)
			check(t, os.Symlink(outside, filepath.Join(project, "src/a.py")))
		}
		root, err := os.OpenRoot(project)
		check(t, err)
		report := verified(t, dir, Options{Root: root, Version: versionIs("v2")})
		check(t, root.Close())
		got := append(report.Files.Changes, Change{})[0]
		if !report.OK || report.Files.Citations != 1 || !reflect.DeepEqual(Change{Line: got.Line, Status: got.Status, Now: got.Now, MovedTo: got.MovedTo}, c.want) {
			t.Errorf("%s: %+v", c.name, report.Files)
		}
	}
}

func versionIs(version string) func(string) string { return func(string) string { return version } }

func TestAFileIsComparedInTheEncodingThatTheTurnRead(t *testing.T) {
	const koi8 = "NAME = \"\xC4\xC1\"\n"
	for _, c := range []struct{ name, shown, file, version, want string }{
		{"untouched", `NAME = "да"`, koi8, "v1", ""},
		{"untouched, and not decoded by the turn", "NAME = \"\uFFFD\"", koi8, "v1", ""},
		{"changed to what is the old text in ISO-8859-15", `NAME = "5 €"`, "NAME = \"5 \xA4\"\n", "v2", LineChanged},
		{"changed where the turn could not decode", "NAME = \"\uFFFD\"", "NAME = \"no\"\n", "v2", LineChanged},
		{"a true version with a false line", `NAME = "нет"`, koi8, "v1", LineChanged},
		{"hidden", `NAME = "да"`, koi8, "", LineUnreadable},
	} {
		dir := export(t, newRecord().ask("Where?").read("a.py", c.shown).answer("See a.py:1: `NAME =`.").stored())
		project := t.TempDir()
		writeFile(t, c.file, project, "a.py")
		root, err := os.OpenRoot(project)
		check(t, err)
		files := verified(t, dir, Options{Root: root, Version: versionIs(c.version)}).Files
		check(t, root.Close())
		if got := append(files.Changes, Change{})[0]; files.Citations != 1 || got.Status != c.want {
			t.Errorf("%s: %+v", c.name, files)
		}
	}
}

func TestEventsInAnyOrderGetAnAnswerAndNoUnearnedVerdict(t *testing.T) {
	all := repaired().ask("Again?").trim().answer(rightAnswer).stored()
	rapid.Check(t, func(t *rapid.T) {
		stored, read := slices.Clone(all), true
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			at := rapid.IntRange(1, len(stored)-1).Draw(t, "at")
			stored[at] = rapid.SampledFrom(all).Draw(t, "event")
			stored[at].Seq = int64(at + 1)
			read = slices.ContainsFunc(stored, func(e event.Stored) bool { return e.Type == event.TypeToolResult })
		}
		var events strings.Builder
		c := &chain{Manifest: Manifest{Rules: evidence.Rules, SessionKey: "k", LastHash: noHash()}}
		if err := c.writeAll(&events, sessionOf(stored).Events); err != nil {
			t.Fatal(err)
		}
		r := newReplay(c.Manifest, Options{}, evidence.Rules)
		err := walkChain(t.Context(), strings.NewReader(events.String()), c.Manifest, r.add)
		if _, named := errors.AsType[*Fault](err); err != nil && !named || !read && slices.Contains(strings.Fields(verdicts(r.report)), "verified") {
			t.Fatalf("%v, %s", err, verdicts(r.report))
		}
	})
}

// FuzzVerify chains what it makes, since a bundle that fails its chain never reaches the verdicts.
func FuzzVerify(f *testing.F) {
	var seed []string
	for _, e := range repaired().ask("Again?").trim().answer(rightAnswer).stored() {
		seed = append(seed, string(e.Type)+" "+string(e.Body))
	}
	f.Add(strings.Join(seed, "\n"))
	f.Add(strings.Join(seed[:2], "\n") + "\ncontext.trimmed {\"readFrom\":99}\nturn.started null\nturn.ended {}\nturn.ended {}")
	f.Add(seed[0] + "\nanswer.rejected {}\nchild.reported {\"lines\":[{\"start\":-1}]}")
	root, err := os.OpenRoot(f.TempDir())
	check(f, err)
	defer root.Close()
	f.Fuzz(func(t *testing.T, text string) {
		var stored []event.Stored
		for row := range strings.SplitSeq(text, "\n") {
			if of, body, _ := strings.Cut(row, " "); json.Valid([]byte(body)) {
				stored = append(stored, event.Stored{Seq: int64(len(stored) + 1), Type: event.Type(of), Body: []byte(body)})
			}
		}
		var events, trajectory strings.Builder
		c := &chain{Manifest: Manifest{Rules: evidence.Rules, SessionKey: "k", LastHash: noHash()}}
		if c.writeAll(&events, sessionOf(stored).Events) != nil {
			return
		}
		r := newReplay(c.Manifest, Options{Root: root, Version: versionIs("v2")}, evidence.Rules)
		err := walkChain(t.Context(), strings.NewReader(events.String()), c.Manifest, r.add)
		if fault, ok := errors.AsType[*Fault](err); ok && fault.Code == FaultChain {
			t.Fatalf("an export broke its own chain: %v", fault)
		}
		if walkChain(t.Context(), strings.NewReader(text), c.Manifest, r.add) == nil {
			t.Fatal("text that was never chained checks out")
		}
		if (&atif{session: sessionOf(stored)}).writeAll(&trajectory) == nil && !json.Valid([]byte(trajectory.String())) {
			t.Fatalf("ATIF is not JSON: %s", trajectory.String())
		}
	})
}

// A lost child's report and the question after it run on one loading, so the second stages no new context.
func TestTheContextOutlivesATrim(t *testing.T) {
	const answer = "I ran `devbench__read_file` on src/config.py:3: `TIMEOUT = 30`."
	r := repaired().ask("Report").trim().read("src/config.py", configText).answer(rightAnswer)
	r.add(&event.TurnStarted{Question: "How do you know?", Require: "auto"}).answer(answer)
	if got := verdicts(verified(t, export(t, r.stored()), Options{})); got != "verified verified verified" {
		t.Errorf("got %s", got)
	}
}

func TestASignatureHasOneSpelling(t *testing.T) {
	dir := export(t, repaired().stored())
	manifest, err := readManifest(dir, evidence.Rules)
	check(t, err)
	writeFile(t, strings.Replace(readFile(t, dir, manifestFile), manifest.Signature, strings.ToUpper(manifest.Signature), 1), dir, manifestFile)
	if report := verified(t, dir, Options{}); report.OK || report.Fault.Code != FaultSignature {
		t.Errorf("got %+v", report)
	}
}

func TestAModelsArgumentsMayRepeatAName(t *testing.T) {
	r := newRecord().ask("Where?").call(`{"a":"\\","A":"\":{","citations":[{"b":1,"b":2}]}`)
	if got := verdicts(verified(t, export(t, r.stored()), Options{})); got != "unverified" {
		t.Errorf("got %s", got)
	}
}
