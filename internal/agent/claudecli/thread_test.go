package claudecli_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"spoor/internal/config/policy"
	"spoor/internal/evidence"
	"spoor/internal/model/modeltest"
	"spoor/internal/turn"
)

const local = "ollama/" + modeltest.Model

func TestACapOrNewInstructionsResumeTheSession(t *testing.T) {
	l := realLab(t)
	l.ask(turn.Request{}, read, answer)
	result := l.ask(turn.Request{Cap: policy.Cap{}, Instructions: "Mention quince."}, read, answer)
	l.wantCalls(result, readFile+" denied")
	l.equal("verdict on the earlier turn's lines", result.Verdict, evidence.Verified)
	l.equal("tools", l.last().Tools, l.api.Requests()[0].Tools)
	l.contains(l.last().Field("system"), "Mention quince.")
	l.equal("transcripts", len(l.transcripts()), 1)
	l.wantResets()
}

func TestAResetNamesItsReasonAndCarriesTheConversationOver(t *testing.T) {
	for reason, cause := range map[string]func(*lab){
		"prompt-tools": func(l *lab) {
			l.sections["tools"] = object{"deny": []string{"devbench__search_code"}}
			l.configure()
		},
		"missing-transcript": func(l *lab) { l.must(os.Remove(l.transcripts()[0])) },
		"changed-transcript": func(l *lab) { l.must(os.Truncate(l.transcripts()[0], 300)) },
		"other-runtime": func(l *lab) {
			l.equal("verdict on the built-in loop", l.ask(turn.Request{Model: local, ToolMode: "native"}, answer).Verdict, evidence.Verified)
			l.contains(l.last().Text(), "marmalade", `CURRENCY = "EUR"`)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			l := realLab(t)
			l.ask(turn.Request{Question: "Remember marmalade. " + question}, read, answer)
			cause(l)
			l.equal("verdict", l.ask(turn.Request{}, answer).Verdict, evidence.Verified)
			l.contains(l.last().Text(), "marmalade", `CURRENCY = "EUR"`, proof)
			l.wantResets(reason)
		})
	}
}

func TestATranscriptThatOnlyTheCLIFindsUnusableIsReplaced(t *testing.T) {
	l := realLab(t)
	l.chat("Remember marmalade.", modeltest.Say("Noted."))
	text, err := os.ReadFile(l.transcripts()[0])
	l.must(err)
	l.must(os.WriteFile(l.transcripts()[0], []byte(strings.Repeat("\n", len(text))), 0o600))
	l.chat("And now?")
	l.contains(l.last().Text(), "marmalade")
	l.wantResets("missing-transcript")
}

func (l *lab) setWindow(tokens int) {
	l.sections["models"] = object{"providers": object{"anthropic": object{"models": []object{{"id": "claude-opus-5-5", "contextTokens": tokens}}}}}
	l.configure()
}

func TestTrimmedLinesLeaveTheModelAndNoLongerCount(t *testing.T) {
	for name, c := range map[string]struct {
		window int
		script []modeltest.Step
	}{
		"by Spoor's count": {8192, []modeltest.Step{answer}},
		"by the API's":     {200_000, []modeltest.Step{modeltest.Fail(400, "prompt is too long: 300000 tokens > 200000 maximum"), answer}},
	} {
		t.Run(name, func(t *testing.T) {
			l := realLab(t)
			l.defaults["evidence"] = object{"repairs": 0}
			l.setWindow(c.window)
			l.ask(turn.Request{Question: question + strings.Repeat(" padding", 1300)}, read, answer)
			result := l.ask(turn.Request{Question: question + strings.Repeat(" stuffing", 900)}, c.script...)
			l.lacks(l.last().Text(), "CURRENCY")
			l.equal("verdict", result.Verdict, evidence.Unverified)
			l.wantResets("trimmed")
		})
	}
}

func TestALongTurnStaysWithinTheWindow(t *testing.T) {
	l := realLab(t)
	l.setWindow(8192)
	var script []modeltest.Step
	for i := range 3 {
		l.write(fmt.Sprintf("project/%d.txt", i), strings.Repeat(fmt.Sprintf("this is a line of file number %d\n", i), 400))
		script = append(script, modeltest.Call(prefix+readFile, fmt.Sprintf(`{"path":"%d.txt"}`, i)))
	}
	result := l.ask(turn.Request{}, append(script, read, answer)...)
	l.equal("verdict", result.Verdict, evidence.Verified)
	l.contains(l.last().Text(), question)
	l.lacks(l.last().Text(), "file number 0")
	l.contains(strings.Join(l.logged, "\n"), "reason=trimmed")
}

func TestDeletingASessionRemovesEveryCopyAndNoOtherTranscript(t *testing.T) {
	l := realLab(t)
	l.chat("Remember marmalade.", modeltest.Call(prefix+readFile, `{"path":"marmalade.txt"}`), modeltest.Say("Noted."))
	l.sections["tools"] = object{"deny": []string{"devbench__search_code"}}
	l.configure()
	l.chat("And now?")
	own := filepath.Join(filepath.Dir(l.transcripts()[0]), "00000000-0000-4000-8000-000000000000.jsonl")
	l.must(os.WriteFile(own, nil, 0o600))
	l.equal("transcripts", len(l.transcripts()), 3)

	l.must(l.host.Delete(t.Context(), "s", nil))
	l.equal("transcripts", l.transcripts(), []string{own})
	for _, folder := range []string{l.user, l.path("home/claude-cli")} {
		l.must(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if text, _ := os.ReadFile(path); strings.Contains(string(text), "marmalade") {
				t.Errorf("%s still has a copy", path)
			}
			return err
		}))
	}
}

func TestTheCLIAndTheBuiltInLoopStandInForEachOther(t *testing.T) {
	l := realLab(t)
	l.defaults["model"], l.defaults["toolMode"] = object{"primary": claude, "fallbacks": []string{local}}, "native"
	l.configure()
	result := l.ask(turn.Request{}, read, modeltest.Func(func(request modeltest.Request) modeltest.Reply {
		if request.Path == "/v1/messages" {
			return modeltest.Fail(401, "invalid key")
		}
		return answer
	}))
	l.equal("outcome", fmt.Sprint(result.Model, " ", result.Verdict), local+" verified")

	l.defaults["model"] = object{"primary": "ollama/absent", "fallbacks": []string{claude}}
	l.configure()
	result = l.ask(turn.Request{}, answer)
	l.equal("outcome", fmt.Sprint(result.Model, " ", result.Verdict), claude+" verified")
	l.contains(strings.Join(result.Warnings, "\n"), "turned to "+claude+", since ollama/absent failed")
}

func TestAToolThatAppearsWithinATurnCanBeUsedInIt(t *testing.T) {
	l := realLab(t)
	l.sections["tools"] = object{"alsoAllow": []string{"memory_write"}}
	l.configure()
	result := l.chat(question, modeltest.Call(prefix+"memory_write", `{"text":"Likes quince."}`), modeltest.Call(prefix+"memory_search", `{"query":"quince"}`), answer)
	l.wantCalls(result, "memory_write ok", "memory_search ok")
	l.wantResets("prompt-tools")
}
