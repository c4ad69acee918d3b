package guided

import (
	"fmt"
	"slices"
	"strings"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/rank"
	"spoor/internal/lib/words"
	"spoor/internal/record/event"
)

const (
	passageRows = 8
	rowLetters  = 110
)

// row is a line that a search showed. Its path is as an answer has to write it.
type row struct {
	path   string
	number int
	text   string
}

// passage is one hit of a search by words, or the first rows of a list of matches or of uses.
type passage struct {
	rows []row
	// tool is the search that gave it.
	tool string
	// found is set when the search knows it to be what was asked for, so that it needs no judging.
	found string
	// place is its position among the hits of its search, from 0.
	place int
	// coverage is the share of the question's words that it has, with rare ones counting most.
	coverage float64
	// odds are the log odds that the model gives it for having the answer.
	odds  float64
	score float64
	// hesitant is set when the model has been surer of something than it is of this.
	hesitant bool
}

// passagesOf cuts a search's result at its blank lines.
func passagesOf(result *event.ToolResult, withServer bool) (passages []passage) {
	type placed struct {
		row
		start, end int
	}
	var rows []placed
	for _, file := range result.Source.Files {
		path := file.Path
		if withServer {
			path = result.Source.Server + "/" + path
		}
		for _, line := range file.Lines {
			if text, ok := line.In(result.Observation); ok && strings.TrimSpace(text) != "" {
				rows = append(rows, placed{row{path, line.Number, strings.TrimSpace(text)}, line.Start, line.End})
			}
		}
	}
	slices.SortFunc(rows, func(a, b placed) int { return a.start - b.start })
	found := result.Source.Search.Found
	gap := 2
	if found == excerpt.FoundUses {
		gap = 3 // they stay together, up to the line of text that ends them
	}
	for i, r := range rows {
		if i == 0 || strings.Count(result.Observation[min(rows[i-1].end, r.start):r.start], "\n") >= gap {
			passages = append(passages, passage{tool: result.Name, place: len(passages)})
		}
		if last := &passages[len(passages)-1]; len(last.rows) < passageRows && !slices.Contains(last.rows, r.row) {
			last.rows = append(last.rows, r.row)
		}
	}
	if len(passages) > 0 {
		passages[0].found = found
	}
	return passages
}

// interleave takes the first passage of each search, then the second, and so on. It leaves out those that repeat another.
func interleave(results []*event.ToolResult, withServer bool, question string) (passages []passage) {
	var all []passage
	for _, result := range results {
		all = append(all, passagesOf(result, withServer)...)
	}
	slices.SortStableFunc(all, func(a, b passage) int { return a.place - b.place })
	for _, p := range all {
		if !slices.ContainsFunc(passages, p.repeats) {
			passages = append(passages, p)
		}
	}
	measureCoverage(passages, question)
	return passages
}

func (p passage) repeats(other passage) bool {
	fresh := slices.DeleteFunc(slices.Clone(p.rows), func(r row) bool { return slices.Contains(other.rows, r) })
	return 2*len(fresh) <= len(p.rows)-1
}

// labels are the rows as the model sees them. No two are alike, so that one can be chosen by its text.
func (p passage) labels() (labels []string) {
	for _, r := range p.rows {
		label := fmt.Sprintf("%.*s", rowLetters, r.text)
		if slices.Contains(labels, label) {
			label += fmt.Sprintf(" (%s:%d)", r.path, r.number)
		}
		labels = append(labels, label)
	}
	return labels
}

// String has no line numbers, which cost tokens and which a small model takes for values.
func (p passage) String() string {
	var out strings.Builder
	for i, label := range p.labels() {
		if i > 0 && p.rows[i].path != p.rows[i-1].path {
			out.WriteString("```\n")
		}
		if i == 0 || p.rows[i].path != p.rows[i-1].path {
			out.WriteString(p.rows[i].path + "\n```\n")
		}
		out.WriteString(label + "\n")
	}
	return out.String() + "```"
}

// measureCoverage sets each passage's coverage of a question. A word is rare if few of the passages have it.
func measureCoverage(passages []passage, question string) {
	terms, total := make([][]string, len(passages)), 0.0
	for i, p := range passages {
		terms[i] = words.Terms(p.String())
	}
	for _, term := range words.Sought(question) {
		var holders []int
		for i := range passages {
			if slices.Contains(terms[i], term) {
				holders = append(holders, i)
			}
		}
		weight := 1 + rank.Rarity(float64(max(len(holders), 1)), float64(len(passages)))
		for _, i := range holders {
			passages[i].coverage += weight
		}
		total += weight
	}
	for i := range passages {
		passages[i].coverage /= max(total, 1)
	}
}

// bestRow is the row that has most words of a question.
func (p passage) bestRow(question string) row {
	sought := words.Sought(question)
	count := func(r row) int {
		return len(slices.DeleteFunc(words.Sought(r.text), func(term string) bool { return !slices.Contains(sought, term) }))
	}
	return slices.MaxFunc(p.rows, func(a, b row) int { return count(a) - count(b) })
}
