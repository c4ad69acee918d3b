package codesearch

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

const (
	maxQueryBytes = 2000
	maxOffset     = 10_000
	// fewLines of code with a phrase are shown among the passages that have its words. More are a list worth giving whole.
	fewLines = 3
)

// Run searches the project. Its own errors are worded for the model; those of the project pass through.
func Run(ctx context.Context, q Query, project Project) (Result, error) {
	r := reader{project, q.Offset}
	switch {
	case strings.TrimSpace(q.Text) == "":
		return Result{}, errors.New("the query is empty: give a name or a few words to search for")
	case len(q.Text) > maxQueryBytes:
		return Result{}, fmt.Errorf("the query is over %d bytes: give a name or a few words", maxQueryBytes)
	case q.Offset < 0 || q.Offset > maxOffset:
		return Result{}, fmt.Errorf("offset must be from 0 to %d: to go further, search one folder at a time", maxOffset)
	case q.Regex && regexp.QuoteMeta(q.Text) != q.Text:
		return r.byRegex(ctx, q.Text)
	}
	return r.byText(ctx, strings.Trim(strings.ToValidUTF8(q.Text, "\ufffd"), "\r\n"))
}

// reader tries the readings of a query, from the strictest to the loosest.
type reader struct {
	project Project
	offset  int
}

// attempt is one reading of a query, and the note that explains it.
type attempt struct {
	expr string // a regular expression
	note string
}

// firstFound tries the readings in one walk and returns the first that has hits. Invalid ones are skipped.
func (r reader) firstFound(ctx context.Context, attempts ...attempt) (Result, error) {
	var searches []*exactSearch
	var notes []string
	for _, a := range attempts {
		if p, err := regexPattern(a.expr); err == nil {
			searches, notes = append(searches, newExactSearch(p, r.offset)), append(notes, a.note)
		}
	}
	err := r.project.Walk(ctx, func(chunk Chunk) {
		for _, search := range searches {
			if search.visit(chunk); search.total.Load() > 0 {
				return // the later readings are no longer needed
			}
		}
	})
	for i, search := range searches {
		if err == nil && search.total.Load() > 0 {
			return search.result(notes[i]), nil
		}
	}
	return Result{}, err
}

const ignoringCase = "No exact match; these match when case is ignored."

func (r reader) byRegex(ctx context.Context, expr string) (Result, error) {
	if _, invalid := regexPattern(expr); invalid != nil {
		result, err := r.firstFound(ctx, attempt{regexp.QuoteMeta(expr), "Not a valid regular expression; matched as plain text."})
		if err != nil || result.Listed > 0 {
			return result, err
		}
		if soughtName(expr) == "" && !isProse(expr) {
			return Result{}, invalid
		}
		return r.byText(ctx, expr)
	}
	result, err := r.firstFound(ctx, attempt{expr: expr})
	if err != nil || result.Listed > 0 {
		return result, err
	}
	if !looksLikeRegex(expr) {
		if result, err = r.byText(ctx, expr); result.Listed > 0 && result.Note == "" {
			result.Note = "No match as a regular expression; matched as plain text."
		}
		return result, err
	}
	return r.byLooseReading(ctx, expr)
}

func (r reader) byText(ctx context.Context, text string) (Result, error) {
	if name := soughtName(text); name != "" {
		return r.byName(ctx, text, name)
	}
	phrase := quotedPhrase(text)
	if isProse(text) && phrase == "" {
		return r.byProse(ctx, text)
	}
	literal := newExactSearch(literalPattern(text), r.offset)
	if err := r.project.Walk(ctx, literal.visit); err != nil {
		return Result{}, err
	}
	switch {
	case literal.total.Load() > 0:
		return literal.result(""), nil
	case soughtName(phrase) != "" && len(text)-len(phrase) <= len("“”"):
		return r.byText(ctx, phrase)
	}
	return r.byLooseReading(ctx, text)
}

// byLooseReading is for a query that matched nothing as it was meant.
func (r reader) byLooseReading(ctx context.Context, text string) (Result, error) {
	trimmed := regexp.QuoteMeta(strings.TrimSpace(text))
	attempts := []attempt{{trimmed, "Matched as plain text."}, {"(?i)" + trimmed, ignoringCase}}
	phrase := quotedPhrase(text)
	if phrase != "" {
		attempts = append(attempts, attempt{regexp.QuoteMeta(phrase), "Matched the quoted text."}, attempt{"(?i)" + regexp.QuoteMeta(phrase), ignoringCase})
	}
	isRegex := looksLikeRegex(text)
	if isRegex {
		attempts = append(attempts, attempt{text, "Matched as a regular expression."}, attempt{"(?i)" + text, ignoringCase})
		text = wordsOfRegex(text)
	}
	result, err := r.firstFound(ctx, attempts...)
	switch {
	case err != nil || result.Listed > 0:
		return result, err
	case isRegex:
		return r.resembling(ctx, text, "Nothing matches the expression")
	case phrase != "":
		return r.resembling(ctx, text, "No line has the quoted text")
	}
	return r.resembling(ctx, text, "No line has this text")
}

// resembling gives the passages that have the words of something that is not there.
func (r reader) resembling(ctx context.Context, text, miss string) (Result, error) {
	result, err := byWords(ctx, r.project, Query{Text: text, Offset: r.offset})
	result.Matches, result.Echo, result.Note = 0, "", miss+"."
	if result.Listed > 0 {
		result.Note = miss + "; these only share words with it."
	}
	return result, err
}

// byName also looks for a declaration in another spelling, or without its qualifier, unless it has seen one as typed.
func (r reader) byName(ctx context.Context, text, name string) (Result, error) {
	literal, respelled := newExactSearch(literalPattern(text), r.offset), newExactSearch(anySpelling(name), r.offset)
	respelled.qualifier = qualifierOf(text)
	err := r.project.Walk(ctx, literal.visit)
	if err == nil && !literal.defined.Load() {
		err = r.project.Walk(ctx, respelled.visit)
	}
	switch {
	case err != nil:
		return Result{}, err
	case literal.defined.Load(), literal.total.Load() > 0 && !respelled.defined.Load():
		return literal.result(""), nil
	case literal.total.Load() > 0:
		return literal.ledBy(respelled.best.kept[0].value, "The first row declares this name, written differently."), nil
	case respelled.total.Load() > 0:
		return respelled.result("No exact match; these have the name in another case or style."), nil
	}
	result, err := r.resembling(ctx, name, "No line has this name")
	if err != nil {
		return Result{}, err
	}
	near, err := nearestName(ctx, r.project, name)
	if near != "" {
		result.Note += " If you meant " + near + ", search for that."
	}
	return result, err
}

// byProse ranks passages, unless the words ask who uses a name, or are themselves a piece of code that is common.
func (r reader) byProse(ctx context.Context, text string) (Result, error) {
	if name := usedName(text); name != "" {
		if result, err := byUses(ctx, r.project, name, r.offset); err != nil || result.Listed > 0 {
			return result, err
		}
	}
	search, err := newWordSearch(ctx, r.project, Query{Text: text, Offset: r.offset})
	if err != nil {
		return Result{}, err
	}
	literal := newExactSearch(literalPattern(text), r.offset)
	if !hasAnySuffix(text, "?", "？") {
		err = r.project.Read(ctx, search.holdingAll(), literal.visit)
	}
	if err == nil && literal.inCode.Load() > fewLines {
		// The index knows whole words only, and the text may begin or end inside one.
		literal = newExactSearch(literal.pattern, r.offset)
		err = r.project.Walk(ctx, literal.visit)
		return literal.result(""), err
	}
	if err != nil {
		return Result{}, err
	}
	return search.run(ctx)
}
