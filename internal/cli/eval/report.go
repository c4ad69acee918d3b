package eval

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"spoor/internal/evidence"
)

// Scores is what `eval --json` prints.
type Scores struct {
	Suite   string   `json:"suite"`
	Model   string   `json:"model"`
	Passed  int      `json:"passed"`
	Failed  int      `json:"failed"`
	Skipped int      `json:"skipped"`
	Summary Summary  `json:"summary"`
	Cases   []Result `json:"cases"`
}

// Summary is over the cases that ran. Its first four counts add up to Ran.
type Summary struct {
	Ran              int `json:"ran"`
	RightAndVerified int `json:"rightAndVerified"`
	VerifiedButWrong int `json:"verifiedButWrong"`
	RightlyNotFound  int `json:"rightlyNotFound"`
	NotVerified      int `json:"notVerified"`
	FirstCallValid   int `json:"firstCallValid"`
	Repairs          int `json:"repairs"`
	PerQuestion      struct {
		Requests     float64 `json:"requests"`
		InputTokens  float64 `json:"inputTokens"`
		OutputTokens float64 `json:"outputTokens"`
		Seconds      float64 `json:"seconds"`
	} `json:"perQuestion"`
}

func summarise(suite *Suite, results []Result) Scores {
	report := Scores{Suite: suite.Name, Cases: append([]Result{}, results...)}
	counts := map[Status]int{}
	for _, result := range results {
		counts[result.Status]++
		report.Model = cmp.Or(report.Model, result.model)
	}
	report.Passed, report.Failed, report.Skipped = counts[Passed], counts[Failed], counts[Skipped]
	report.Summary.Ran = report.Passed + report.Failed
	for _, result := range results {
		if result.Status != Skipped {
			report.Summary.add(result)
		}
	}
	return report
}

func (s *Summary) add(r Result) {
	switch {
	case r.Verdict == evidence.Verified && r.Wrong:
		s.VerifiedButWrong++
	case r.Verdict == evidence.Verified:
		s.RightAndVerified++
	case r.Verdict == evidence.NotFound && r.Status == Passed:
		s.RightlyNotFound++
	default:
		s.NotVerified++
	}
	s.Repairs += r.Repairs
	if r.FirstCallValid {
		s.FirstCallValid++
	}
	ran := float64(s.Ran)
	s.PerQuestion.Requests += float64(r.Usage.Requests) / ran
	s.PerQuestion.InputTokens += float64(r.Usage.InputTokens) / ran
	s.PerQuestion.OutputTokens += float64(r.Usage.OutputTokens) / ran
	s.PerQuestion.Seconds += float64(r.Millis) / 1000 / ran
}

// Rows returns the summary as the rows of a table.
func (s Summary) Rows() [][]string {
	share := func(label string, count int) []string {
		return []string{label, fmt.Sprintf("%d of %d (%.0f%%)", count, s.Ran, 100*float64(count)/float64(s.Ran))}
	}
	each := s.PerQuestion
	return [][]string{
		share("right and verified", s.RightAndVerified),
		share("verified but wrong", s.VerifiedButWrong),
		share("rightly not found", s.RightlyNotFound),
		share("not verified", s.NotVerified),
		share("first call valid", s.FirstCallValid),
		{"repairs", fmt.Sprint(s.Repairs)},
		{"per question", fmt.Sprintf("%.1f requests, %.0f tokens in, %.0f out, %.1f s", each.Requests, each.InputTokens, each.OutputTokens, each.Seconds)},
	}
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Seconds float64      `xml:"time,attr"`
	Failure *junitRemark `xml:"failure"`
	Skipped *junitRemark `xml:"skipped"`
	Output  string       `xml:"system-out,omitempty"`
}

type junitRemark struct {
	Message string `xml:"message,attr"`
}

// WriteJUnit writes the report in the form that CI services read.
func (r Scores) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: r.Suite, Tests: len(r.Cases), Failures: r.Failed, Skipped: r.Skipped}
	for _, result := range r.Cases {
		c := junitCase{Name: result.Label(), Class: r.Suite, Seconds: float64(result.Millis) / 1000}
		if result.Session != "" {
			c.Output = "spoor sessions show " + result.Session
		}
		switch remark := (&junitRemark{strings.Join(result.Reasons, "; ")}); result.Status {
		case Failed:
			c.Failure = remark
		case Skipped:
			c.Skipped = remark
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(suite, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

// Label names a result, and tells a repeat from the first run.
func (r Result) Label() string {
	if r.Run > 1 {
		return fmt.Sprintf("%s #%d", r.Name, r.Run)
	}
	return r.Name
}
