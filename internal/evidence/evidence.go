// Package evidence checks what an answer claims against what tools showed to the model.
//
// An [Observation] is what one successful call showed, with each [Line] of a file in it. [Check] parses the answer
// into claims (internal/answer), and then checks each kind:
//
//	citation      those lines were shown                               citations.go
//	commit        that commit was shown, and its rows are no file's     commits.go
//	quote         the span or fence beside a citation is on them       quotes.go, standing.go
//	stated value  "`a` is `b`" agrees with them                        values.go
//	plain value   so does a number, version or name in plain words     plain.go
//	chosen line   the sentence names something that is on it               chosen.go
//	aside         any other code claims nothing, and may be warned of  asides.go
//
// Its [Result] has a [Problem] for each claim that fails, and the [Verdict] that follows from them.
// A [Requirement] says which verdicts a caller accepts. docs/evidence.md has the rules. Verified does not mean
// that the answer is right. The package does no I/O, so a verdict can be worked out again from the record alone.
package evidence

import "spoor/internal/evidence/internal/seen"

// Rules is the version of the rules. It rises whenever an answer could get another verdict, problem code or citation.
const Rules = 2

// Verdict says how far the record supports an answer.
type Verdict string

// The verdicts. docs/evidence.md says when each is given.
const (
	Verified   Verdict = "verified"
	Observed   Verdict = "observed"
	NotFound   Verdict = "not_found"
	Unverified Verdict = "unverified"
)

// The values of Problem.Code.
const (
	CodeNoToolCall    = "no_tool_call"
	CodeNoCitation    = "no_citation"
	CodeNotObserved   = "not_observed"
	CodeNoQuote       = "no_quote"
	CodeQuoteMismatch = "quote_mismatch"
	CodeValueMismatch = "value_mismatch"
	CodeUnseenQuote   = "unseen_quote"
	CodeStale         = "stale"
	CodeTooLong       = "too_long"
	CodeUnsupported   = "unsupported"
	CodeUnsure        = "unsure"
)

// Line is one line of a file, as it was shown to the model: its Server, Root, Path, Number and Text,
// and whether it is Stale.
type Line = seen.Line

// Observation is what one successful call showed to the model.
type Observation struct {
	// Call is the call's id, such as c2.
	Call string
	// Text is all that was shown. It is empty for an earlier turn's file result,
	// where only the fresh Lines count.
	Text  string
	Lines []Line
	// AboutFiles is set for a file tool's result, even one with no lines.
	AboutFiles bool
	// Echo is the part of Text that the tool says it only repeats from the call.
	Echo string
}

// Input is an answer and everything that it may rest on.
type Input struct {
	Answer, Question string
	// Tools are the offered names, such as devbench__read_file. Their bare forms are tool names too.
	Tools []string
	// Observations are oldest first. For the same line, the latest fresh one wins.
	Observations []Observation
	// InProject says which of a result's Unseen a look-up found in the project. It is no evidence.
	InProject map[string]bool
	Basis     Basis
	// Document is set for a text that no turn wrote. It has no limit of size, and only its citations are checked.
	Document bool
}

// Problem is one broken rule. Its message is for both the model and the user.
type Problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Citation is a file and a range of lines that the answer points to.
type Citation struct {
	// Path is the observed file's, or the answer's spelling when that fits no one file.
	Path  string `json:"path"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	// Commit is set when a commit is cited, and no file. It is the whole hash, or the answer's if none was shown.
	// Text then has the row that names the commit, and those that are quoted.
	Commit string `json:"commit,omitempty"`
	// OK is set when the lines were observed and hold what is quoted beside them.
	OK bool `json:"ok"`
	// Text is the cited lines from the record, or empty if any was not observed.
	Text string `json:"text"`
	// Call is the call that showed the first line.
	Call string `json:"call"`
	// Server is the MCP server that showed it.
	Server string `json:"server,omitempty"`
	// Result is Quoted, Unquoted, or the code of the citation's own problem. Rules 1 recorded none.
	Result string `json:"result,omitempty"`
}

// The results of a citation that has no problem.
const (
	Quoted   = "quoted"
	Unquoted = "unquoted"
)

// Mention is one place in the text where a citation is written.
type Mention struct {
	Citation
	// Written is the path as the text spells it.
	Written string
	// Spans are the ranges of bytes in the text that say which lines are meant. They may hold the path too.
	Spans [][2]int
	// Quote is its quote, if it has one. Places are the first and last lines on which a failed one does stand in that file.
	Quote  string
	Places [][2]int
	// Message is that of its problem.
	Message string
}

// Result is the outcome of a check. Its slices are never nil.
type Result struct {
	Verdict   Verdict    `json:"verdict"`
	Problems  []Problem  `json:"problems"`
	Warnings  []string   `json:"warnings"`
	Citations []Citation `json:"citations"`
	// Mentions has each citation as often as it is written, in order.
	Mentions []Mention `json:"-"`
	// sawCommit is set when a commit was shown, and so could be cited.
	sawCommit bool
	// Unseen are the names and lines that were warned of, which a look-up in the project may find.
	Unseen []string `json:"-"`
	// NothingToCite is set when tools ran, none was about files, and the answer cites nothing.
	NothingToCite bool `json:"nothingToCite,omitempty"`
}
