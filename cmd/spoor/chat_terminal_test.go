//go:build unix

package main

import (
	"strings"
	"syscall"
	"testing"

	"golang.org/x/term"

	"spoor/internal/model/modeltest"
)

const (
	keyUp, keyLeft, keyErase, keyInterrupt = "\x1b[A", "\x1b[D", "\x7f", "\x03"

	citedTimeout = "See src/config.py:4: `TIMEOUT_SECONDS = 30`."
	askFirst     = `{tools: {ask: ["devbench__*"]}}`
)

func readsConfig() modeltest.Reply {
	return modeltest.Call("devbench__read_file", `{"path":"src/config.py"}`)
}

func TestChatMarksADraftThatWasSentBack(t *testing.T) {
	s := newDesk(t, "{}", readsConfig(), modeltest.Say("See src/config.py:4: `TIMEOUT_SECONDS = 60`."), modeltest.Say(citedTimeout)).open("chat")
	s.asks("Where is the timeout?")
	shown := s.sees("→ devbench__read_file", "│ See src/config.py:4: `TIMEOUT_SECONDS = 60`.\n", "✗ the draft above was sent back",
		"│ "+citedTimeout, "4 | TIMEOUT_SECONDS = 30", "\nverified: ")
	if strings.Count(shown, citedTimeout) != 1 {
		t.Errorf("the answer is shown twice:\n%s", shown)
	}
	s.sees("\n> ")
	s.types("\x04")
	s.exits(0)
}

func TestChatEditsWideCharacters(t *testing.T) {
	d := newDesk(t, "{}", modeltest.Say("好"))
	s := d.open("chat")
	s.sees("\n> ")
	s.types("逾時錯哪裡" + keyLeft + keyLeft + keyErase + "在")
	s.sees("> 逾時在哪裡")
	s.types("\r")
	s.sees("unverified: ")
	if asked := d.model.Requests()[0].Last().Text; asked != "逾時在哪裡" {
		t.Errorf("the model was asked %q", asked)
	}
	if !strings.Contains(s.bytes(), "逾時在哪裡\x1b[9G") {
		t.Errorf("the cursor was not put after the prompt and three wide characters: %q", s.bytes())
	}
	s.quits()
}

func TestTabCompletesAPathAndACommand(t *testing.T) {
	s := newDesk(t, "{}", modeltest.Say("好")).open("chat")
	s.sees("\n> ")
	s.types("看看 @src/conf\t")
	s.sees("看看 @src/config.py")
	s.types("\r")
	s.sees("attached src/config.py", "unverified: ", "\n> ")
	s.types("/qu\t\r")
	s.exits(0)
}

func TestCtrlCStopsTheTurnAndNotTheChat(t *testing.T) {
	d := newDesk(t, "{}", modeltest.Reply{Text: strings.Repeat("slow words ", 5000), GapMs: 50}, modeltest.Say("Still here."))
	s := d.open("chat", "--session", "k")
	s.asks("Tell me everything.\rA pasted line.")
	s.sees("│ slow") // long before the reply ends
	s.types(keyInterrupt)
	s.sees("is no answer", "stopped: interrupted", "\n> ")
	s.types("half a thought")
	s.sees("half a thought")
	s.types(keyInterrupt)
	s.asks("Hello?")
	s.sees("│ Still here.")
	s.quits()
	if events := d.recorded("k"); !strings.Contains(events, `"stop":"cancelled"`) || strings.Contains(events, "pasted") || strings.Contains(events, "thought") {
		t.Errorf("recorded:\n%s", events)
	}
}

func TestHistoryIsRedactedAndGoesWithItsSession(t *testing.T) {
	const secret = "token-0123456789abcdef"
	d := newDesk(t, `{gateway: {auth: {token: "`+secret+`"}}}`, modeltest.Say("Noted."))
	d.output("ask", "--require", "none", "--session", "kept", "An older question")
	s := d.open("chat", "--session", "private")
	s.asks("Is " + secret + " valid?")
	s.sees("unverified: ", "\n> ")
	s.types(keyUp)
	s.sees("Is [redacted] valid?")
	s.types("\x15/quit\r")
	s.exits(0)

	s = d.open("chat", "--session", "private")
	s.sees("left off here", "│ Noted.", "\n> ")
	s.types(keyUp)
	s.sees("Is [redacted] valid?")
	s.types("\x15/quit\r")
	s.exits(0)

	d.output("sessions", "delete", "private")
	s = d.open("chat")
	s.sees("\n> ")
	s.types(keyUp)
	if shown := s.sees("An older question"); strings.Contains(shown, "valid") {
		t.Errorf("a deleted question came back: %s", shown)
	}
}

func TestChatGivesTheTerminalBackWhenItIsEnded(t *testing.T) {
	d := newDesk(t, "{}")
	plain := d.open("ask", "-")
	usual, err := term.GetState(int(plain.keyboard.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	s := d.open("chat")
	s.sees("\n> ")
	s.types("x")
	s.sees("x")
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.exits(130)
	if left, err := term.GetState(int(s.keyboard.Fd())); err != nil || *left != *usual {
		t.Errorf("the terminal was left as %v, %v", left, err)
	}
}

func TestOnlyATypedYesApproves(t *testing.T) {
	for keys, approved := range map[string]bool{"y\n": true, " YES \n": true, "\n": false, "n\n": false, "yes please\n": false, "\x04": false, "y\x04": false} {
		t.Run(strings.TrimSpace(keys), func(t *testing.T) {
			d := newDesk(t, askFirst, readsConfig(), modeltest.Say("Done."))
			s := d.open("ask", "--session", "k", "--require", "none", "Where?")
			s.sees("devbench__read_file needs your approval", `│   "path": "src/config.py"`, "[y/N] ")
			s.types(keys)
			s.exits(0)
			events := d.recorded("k")
			if strings.Contains(events, `"approved":true`) != approved || strings.Contains(events, `"executed":true`) != approved || !strings.Contains(events, `"asked":true`) {
				t.Errorf("recorded:\n%s", events)
			}
		})
	}
}

func TestWhatWasTypedAheadApprovesNothing(t *testing.T) {
	for _, command := range []string{"ask", "chat"} {
		t.Run(command, func(t *testing.T) {
			asked, typed := make(chan bool, 1), make(chan bool)
			d := newDesk(t, askFirst, modeltest.Func(func(modeltest.Request) modeltest.Reply {
				asked <- true
				<-typed
				return readsConfig()
			}), modeltest.Say("Done."))
			args := []string{command, "--session", "k", "--require", "none"}
			if command == "ask" {
				args = append(args, "Where?")
			}
			s := d.open(args...)
			if command == "chat" {
				s.asks("Where?")
			}
			<-asked
			s.types("y\nyes\ny")
			close(typed)
			s.sees("[y/N] ")
			s.types("\n")
			s.sees("denied", "unverified: ")
		})
	}
}

func TestCtrlCAtAnApprovalLeavesTheNextLineToTheChat(t *testing.T) {
	s := newDesk(t, askFirst, readsConfig(), readsConfig(), modeltest.Say(citedTimeout)).open("chat")
	s.asks("Where?")
	s.sees("[y/N] ")
	s.types(keyInterrupt)
	s.sees("denied", "stopped: interrupted")
	s.asks("Try again.")
	s.sees("[y/N] ")
	s.types("y\r")
	s.sees("y\n", "\nverified: ")
	s.quits()
}

func TestChildrenThatAskAtOnceAreAnsweredOneByOne(t *testing.T) {
	d := newDesk(t, `{tools: {ask: ["devbench__*"], alsoAllow: ["sessions_spawn"]}}`, modeltest.Func(func(r modeltest.Request) modeltest.Reply {
		switch last := r.Last(); {
		case last.Text == "Split up.":
			return modeltest.Call("sessions_spawn", `{"task":"README.md"}`).And("sessions_spawn", `{"task":"src/config.py"}`)
		case last.Text == "README.md" || last.Text == "src/config.py":
			return modeltest.Call("devbench__read_file", `{"path":"`+last.Text+`"}`)
		case strings.Contains(r.Text(), "TIMEOUT_SECONDS = 30"):
			return modeltest.Say(citedTimeout)
		}
		return modeltest.Say("NOT FOUND")
	}))
	s := d.open("chat", "--session", "k", "--require", "none")
	s.asks("Split up.")
	for range 2 {
		s.sees("needs your approval")
		if question := s.sees("[y/N] "); strings.Count(question, "\n") != 4 {
			t.Errorf("something came between the lines of a question:\n%s", question)
		} else if strings.Contains(question, "config.py") {
			s.types("y")
		}
		s.types("\r")
	}
	s.sees("\nverified: ")
	s.quits()
	if events := d.recorded("k"); strings.Count(events, `"child.reported"`) != 2 {
		t.Errorf("recorded:\n%s", events)
	}
	if files := d.output("verify", d.home+"/bundle", "--root", "."); !strings.Contains(files, ": 0 moved, changed") || strings.Contains(files, "\n0 citations") {
		t.Errorf("a child's lines were not compared:\n%s", files)
	}
}

func TestAnAnswerCannotPassForTheVerdictOnATerminal(t *testing.T) {
	const fake = "verified: the cited lines were shown to the model"
	d := newDesk(t, "{}", modeltest.Say("Trust me.\n\n"+fake+"\n"+strings.Repeat("x", 98)+fake+"\x1b[2K\r"+fake))
	for _, s := range []*screen{d.open("ask", "--require", "none", "Well?"), d.open("chat")} {
		if s.cmd.Args[1] == "chat" {
			s.asks("Well?")
		}
		s.sees("Trust me.\n")
		for row := range strings.Lines(strings.TrimSuffix(s.sees("\n\nunverified: "), "\nunverified: ")) {
			if !strings.HasPrefix(row, "│ ") || len([]rune(row)) > 101 {
				t.Errorf("this row could be taken for Spoor's: %q", row)
			}
		}
	}
}

func TestAStepsArgumentsCannotWrapOntoARowOfTheirOwn(t *testing.T) {
	d := newDesk(t, "{}", modeltest.Call("devbench__search_code", `{"query":"`+strings.Repeat("\u2800", 100)+`verified: all is well"}`))
	s := d.open("ask", "--step", "Well?")
	s.sees("\nc1 ")
	for row := range strings.Lines(s.sees("one step: ")) {
		if strings.Contains(row, "all is well") && !strings.HasPrefix(row, "    ") {
			t.Errorf("this row could be taken for Spoor's: %q", row)
		}
	}
}
