package claudecli_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"spoor/internal/evidence"
	"spoor/internal/turn"
)

// fake is a CLI that shows the faults which the real one cannot be made to.
type fake struct {
	// Status is its list of MCP servers. With none it never answers.
	Status json.RawMessage
	// Lines follow the prompt, and the first also answers the empty message before it.
	// "call ID" asks the bridge, "exit WORDS" dies, and any other is printed.
	// Later stands in for them from the second process on.
	Lines, Later []string
	Folder       string
}

// visit is what the fake was started with and saw.
type visit struct {
	Args, Env                    []string
	Prompt, URL, Token, Files    string
	WithoutToken, WithAnotherOne int
}

func fakeMain() {
	var f fake
	if json.Unmarshal([]byte(os.Getenv("FAKE_CLI")), &f) != nil {
		return
	}
	v := visit{Args: os.Args, Env: os.Environ(), Token: os.Getenv("SPOOR_BRIDGE_TOKEN")}
	if i := slices.Index(os.Args, "--mcp-config"); i > 0 {
		text, _ := os.ReadFile(os.Args[i+1])
		var file struct {
			MCPServers map[string]struct{ URL string }
		}
		_ = json.Unmarshal(text, &file)
		v.URL, v.Files = file.MCPServers["spoor"].URL, string(text)
		v.WithoutToken, v.WithAnotherOne = post(v.URL, "", "x"), post(v.URL, "wrong", "x")
	}
	if _, err := os.Stat(f.Folder + "/visit"); err == nil && f.Later != nil {
		f.Lines = f.Later
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		switch {
		case strings.Contains(input.Text(), "shouldQuery"):
			fmt.Println(f.Lines[0] + "\n" + ended)
		case !strings.Contains(input.Text(), "control_request"):
			v.Prompt = input.Text()
			_ = os.WriteFile(f.Folder+"/visit", []byte(encode(v)), 0o600)
			f.play(v)
		case string(f.Status) != "null":
			status := strings.ReplaceAll(string(f.Status), "TOKEN", v.Token)
			fmt.Printf(`{"type":"control_response","response":{"subtype":"success","response":{"mcpServers":%s}}}`+"\n", status)
		}
	}
	os.Exit(0)
}

func (f fake) play(v visit) {
	for _, line := range f.Lines {
		switch verb, rest, _ := strings.Cut(line, " "); verb {
		case "call":
			post(v.URL, v.Token, rest)
		case "exit":
			fmt.Fprintln(os.Stderr, rest)
			os.Exit(7)
		default:
			fmt.Println(line)
		}
	}
}

// post asks for another file than the model did, so that tests show which of the two is read.
func post(url, token, id string) int {
	call := object{"name": readFile, "arguments": object{"path": "other.py"}, "_meta": object{"claudecode/toolUseId": id}}
	request, _ := http.NewRequest(http.MethodPost, url, strings.NewReader(encode(object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

const (
	connected = `[{"name":"spoor","status":"connected","tools":[{"name":"devbench__read_file"}]}]`
	began     = `{"type":"system","subtype":"init","tools":["mcp__spoor__devbench__read_file"],"mcp_servers":[{"name":"spoor","status":"connected"}]}`
	called    = `{"type":"assistant","message":{"id":"m1","content":[{"type":"tool_use","id":"u1","name":"mcp__spoor__devbench__read_file","input":{"path":"config.py"}}]}}`
	answered  = `{"type":"assistant","message":{"id":"m2","content":[{"type":"text","text":"` + proof + `"}]}}`
	ended     = `{"type":"result","subtype":"success","is_error":false}`
)

func resulted(text string, isError bool) string {
	return encode(object{"type": "user", "message": object{"content": []object{{"type": "tool_result", "tool_use_id": "u1", "content": text, "is_error": isError}}}})
}

func fakeLab(t *testing.T, status string, lines, later []string) *lab {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	l := newLab(t, self)
	l.env["FAKE_CLI"] = encode(fake{Status: json.RawMessage(status), Lines: lines, Later: later, Folder: l.folder})
	l.env["GORACE"] = "atexit_sleep_ms=0"
	l.sections["tools"], l.defaults["evidence"] = object{"allow": []string{readFile}}, object{"repairs": 0}
	l.configure()
	return l
}

func (l *lab) visit() (v visit) {
	text, err := os.ReadFile(l.path("visit"))
	l.must(err)
	l.must(json.Unmarshal(text, &v))
	return v
}

func TestThePromptIsHeldBackUnlessTheToolsMatch(t *testing.T) {
	for words, c := range map[string]struct{ status, init string }{
		"could not reach Spoor's tools (401 for [token])": {`[{"name":"spoor","status":"failed","error":"401 for TOKEN"}]`, began},
		"did not load Spoor's tools":                      {`[]`, began},
		"lacks the tools devbench__read_file":             {`[{"name":"spoor","status":"connected","tools":[]}]`, began},
		"did not offer: more":                             {strings.Replace(connected, `"tools":[`, `"tools":[{"name":"more"},`, 1), began},
		"did not give it: managed":                        {strings.Replace(connected, `[`, `[{"name":"managed","status":"connected"},`, 1), began},
		"did not offer: Bash":                             {connected, strings.Replace(began, `"tools":[`, `"tools":["Bash",`, 1)},
		"loaded skills":                                   {connected, strings.Replace(began, `"tools"`, `"skills":["mine"],"tools"`, 1)},
		"did not say which tools":                         {connected, answered},
	} {
		t.Run(words, func(t *testing.T) {
			l := fakeLab(t, c.status, []string{c.init, answered, ended}, nil)
			result, err := l.try(turn.Request{})
			l.contains(fmt.Sprint(err), words)
			l.equal("failure, and whether it was prompted", fmt.Sprint(result.Error.Type, " ", l.exists("visit")), "model false")
		})
	}
}

func TestACLIThatBreaksTheContractFailsTheTurn(t *testing.T) {
	for words, lines := range map[string][]string{
		"did not offer: Bash":             {began, strings.Replace(began, `"tools":[`, `"tools":["Bash",`, 1), answered, ended},
		"did not bring a call":            {began, called, resulted("connection refused", true), answered, ended},
		"without Spoor":                   {began, called, resulted("2: TIMEOUT = 30", false), answered, ended},
		"without giving the model":        {began, called, "call u1", answered, ended},
		"the results of its calls":        {began, called, answered, ended},
		"gave two calls one id":           {began, called, strings.Replace(called, "config.py", "other.py", 1), "call u1", resulted("", true), answered, ended},
		"an agent of its own":             {began, strings.Replace(called, `{`, `{"parent_tool_use_id":"u0",`, 1), answered, ended},
		"without a result: out of memory": {began, answered, "exit out of memory"},
		"failed: over budget":             {began, answered, `{"type":"result","subtype":"error_max_budget_usd","is_error":true,"errors":["over budget"]}`},
	} {
		t.Run(words, func(t *testing.T) {
			l := fakeLab(t, connected, lines, nil)
			result, err := l.try(turn.Request{})
			l.contains(fmt.Sprint(err), words)
			l.equal("outcome", fmt.Sprint(result.OK, " ", result.Verdict, " ", result.Answer), "false unverified ")
		})
	}
}

func TestNoPartOfAKeySurvivesTheCutOfAMessage(t *testing.T) {
	const key = "first-half-of-it-and-the-other-half"
	padding := strings.Repeat("x ", 190)
	for name, last := range map[string]string{
		"the end of a log":       "exit " + key + " " + padding,
		"the start of a failure": encode(object{"type": "result", "is_error": true, "result": padding + key}),
	} {
		t.Run(name, func(t *testing.T) {
			l := fakeLab(t, connected, []string{began, last}, nil)
			l.env["ANTHROPIC_API_KEY"] = key
			l.configure()
			result, _ := l.try(turn.Request{})
			l.contains(result.Error.Message, "x x x")
			l.lacks(result.Error.Message, "-half")
		})
	}
}

func TestASilentCLIIsGivenUp(t *testing.T) {
	for name, c := range map[string]struct {
		status string
		lines  []string
	}{
		"at the start":                           {"null", nil},
		"while its bridge is pending":            {`[{"name":"spoor","status":"pending"}]`, nil},
		"after the prompt":                       {connected, []string{began}},
		"after a call that the model never made": {connected, []string{began, "call u9"}},
	} {
		t.Run(name, func(t *testing.T) {
			l := fakeLab(t, c.status, c.lines, nil)
			l.sections["models"] = object{"providers": object{"anthropic": object{"timeouts": object{"firstTokenSeconds": 0.5}}}}
			l.configure()
			result, err := l.try(turn.Request{Timeout: new(time.Minute)})
			l.contains(fmt.Sprint(err), "the Claude CLI")
			l.wantCalls(result)
		})
	}
}

func TestACallThatIsSentTwiceRunsOnceAsTheModelWroteIt(t *testing.T) {
	l := fakeLab(t, connected, []string{began, "Starting up", `{"type":"novel","message":7}`, called, "call u1", "call u1", "exit done"}, nil)
	result, _ := l.try(turn.Request{})
	l.wantCalls(result, readFile+" ok")
	l.contains(result.Calls[0].Observation, "TIMEOUT = 30")
}

func TestAResultThatTheCLIReplacesIsShownInANewSession(t *testing.T) {
	guess := strings.Replace(answered, "It is set", "A guess:", 1)
	l := fakeLab(t, connected, []string{began, called, "call u1", resulted("Output too large", false), guess, ended}, []string{began, answered, ended})
	result := l.ask(turn.Request{})
	l.equal("answer", result.Answer, proof)
	l.contains(l.visit().Prompt, "TIMEOUT = 30")
	l.wantResets("interrupted")
}

func TestLinesThatTheCLICompactedAwayDoNotCount(t *testing.T) {
	l := fakeLab(t, connected, []string{began, `{"type":"system","subtype":"compact_boundary"}`, answered, ended}, []string{began, answered, ended})
	l.write("project/config.py", "CURRENCY = \"EUR\"\nTIMEOUT = 30\n"+strings.Repeat("# padding\n", 100))
	plain := read
	plain.Calls = slices.Clone(read.Calls)
	plain.Calls[0].Name = readFile
	l.equal("verdict", l.ask(turn.Request{Model: local, ToolMode: "native"}, plain, answer).Verdict, evidence.Verified)
	l.equal("verdict", l.ask(turn.Request{}).Verdict, evidence.Unverified)
	l.lacks(l.visit().Prompt, "CURRENCY")
	l.wantResets("trimmed")
}

func TestTheTokenIsOnlyInTheEnvironmentAndEndsWithTheTurn(t *testing.T) {
	l := fakeLab(t, connected, []string{began, answered, ended}, nil)
	l.env["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "0"
	l.configure()
	l.chat(question)
	first := l.visit()
	l.equal("statuses without the token", fmt.Sprint(first.WithoutToken, first.WithAnotherOne), "401 401")
	l.lacks(strings.Join(first.Args, " ")+first.Files, first.Token, "dummy-key", question)
	l.lacks(strings.Join(first.Env, " "), "inherited-key", "ATTACHMENTS=0")
	l.chat(question)
	if l.visit().Token == first.Token {
		t.Error("two turns had one token")
	}
	left, err := os.ReadDir(l.path("home/claude-cli"))
	l.must(err)
	l.equal("files left behind", len(left), 0)
}
