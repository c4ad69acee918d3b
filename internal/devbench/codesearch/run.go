package codesearch

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strings"
)

const maxQueryBytes = 2000

// Run searches the project. Its own errors are worded for the model; those of walk pass through.
func Run(ctx context.Context, q Query, walk Walk) (Result, error) {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return Result{}, errors.New("the query is empty: give a name or a few words to search for")
	case len(q.Text) > maxQueryBytes:
		return Result{}, fmt.Errorf("the query is over %d bytes: give a name or a few words", maxQueryBytes)
	case q.Regex && regexp.QuoteMeta(q.Text) != q.Text:
		return byRegex(ctx, q.Text, walk)
	}
	return byText(ctx, strings.Trim(strings.ToValidUTF8(q.Text, "\ufffd"), "\r\n"), walk)
}

// attempt is one reading of a query, and the note that explains it.
type attempt struct {
	expr string // a regular expression
	note string
}

// firstFound tries the readings in one walk and returns the first that has hits. Invalid ones are skipped.
func firstFound(ctx context.Context, walk Walk, attempts ...attempt) (Result, error) {
	var searches []*exactSearch
	var notes []string
	for _, a := range attempts {
		if p, err := regexPattern(a.expr); err == nil {
			searches, notes = append(searches, newExactSearch(p)), append(notes, a.note)
		}
	}
	err := walk(ctx, func(chunk Chunk) {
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

func byRegex(ctx context.Context, expr string, walk Walk) (Result, error) {
	if _, invalid := regexPattern(expr); invalid != nil {
		result, err := firstFound(ctx, walk, attempt{regexp.QuoteMeta(expr), "Not a valid regular expression; matched as plain text."})
		if err != nil || result.Total > 0 {
			return result, err
		}
		if soughtName(expr) == "" && !isProse(expr) {
			return Result{}, invalid
		}
		return byText(ctx, expr, walk)
	}
	result, err := firstFound(ctx, walk, attempt{expr: expr})
	if err != nil || result.Total > 0 {
		return result, err
	}
	if !looksLikeRegex(expr) {
		if result, err = byText(ctx, expr, walk); result.Total > 0 && result.Note == "" {
			result.Note = "No match as a regular expression; matched as plain text."
		}
		return result, err
	}
	return byLooseReading(ctx, expr, walk)
}

func byText(ctx context.Context, text string, walk Walk) (Result, error) {
	if name := soughtName(text); name != "" {
		return byName(ctx, text, name, walk)
	}
	if isProse(text) && quotedPhrase(text) == "" {
		return byProse(ctx, text, walk)
	}
	literal := newExactSearch(literalPattern(text))
	if err := walk(ctx, literal.visit); err != nil {
		return Result{}, err
	}
	if literal.total.Load() > 0 {
		return literal.result(""), nil
	}
	if phrase := quotedPhrase(text); phrase != "" && len(text)-len(phrase) <= len("“”") {
		return byText(ctx, phrase, walk)
	}
	return byLooseReading(ctx, text, walk)
}

// byLooseReading is for a query that matched nothing as it was meant.
func byLooseReading(ctx context.Context, text string, walk Walk) (Result, error) {
	trimmed := regexp.QuoteMeta(strings.TrimSpace(text))
	attempts := []attempt{{trimmed, "Matched as plain text."}, {"(?i)" + trimmed, ignoringCase}}
	if phrase := quotedPhrase(text); phrase != "" {
		attempts = append(attempts, attempt{"(?i)" + regexp.QuoteMeta(phrase), "Matched the quoted text."})
	}
	isRegex := looksLikeRegex(text)
	if isRegex {
		attempts = append(attempts, attempt{text, "Matched as a regular expression."}, attempt{"(?i)" + text, ignoringCase})
		text = wordsOfRegex(text)
	}
	result, err := firstFound(ctx, walk, attempts...)
	if err != nil || result.Total > 0 {
		return result, err
	}
	switch result, err = byWords(ctx, text, walk); {
	case result.Total == 0:
	case isRegex:
		result.Note = "Nothing matches the expression; these only share words with it."
	case quotedPhrase(text) != "":
		result.Note = "The quoted text does not occur in this project; these only share words with it."
	}
	return result, err
}

// byName also looks for the name in other spellings, until it has seen it declared as typed.
func byName(ctx context.Context, text, name string, walk Walk) (Result, error) {
	literal, respelled := newExactSearch(literalPattern(text)), newExactSearch(anySpelling(name))
	err := walk(ctx, literal.visit)
	if err == nil && !literal.defined.Load() {
		err = walk(ctx, respelled.visit)
	}
	switch {
	case err != nil:
		return Result{}, err
	case literal.defined.Load(), literal.total.Load() > 0 && !respelled.defined.Load():
		return literal.result(""), nil
	case literal.total.Load() > 0:
		return led(respelled.result("").Hits[:1], literal.result("The first hit declares this name, written differently.")), nil
	case respelled.topScore() >= codeScore:
		return respelled.result("No exact match; these have the name in another case or style."), nil
	}
	result, err := byWords(ctx, text, walk)
	if err == nil && result.Total == 0 && respelled.total.Load() > 0 {
		return respelled.result(ignoringCase), nil
	}
	return result, err
}

// byProse prefers the text itself where code holds it, as with a message; a phrase in a comment
// or a test is less use than the declaration that the words describe.
func byProse(ctx context.Context, text string, walk Walk) (Result, error) {
	literal, in := newExactSearch(literalPattern(text)), newInquiry(text)
	// "maximum line length" asks for a constant even if some message has those words.
	mayBeMessage := len(strings.Fields(text)) > 2 && (!in.wish.value || bits.OnesCount32(in.specific()) > 1)
	isMessage := func() bool { return mayBeMessage && literal.inCode.Load() }
	err := walk(ctx, func(chunk Chunk) {
		if literal.visit(chunk); !isMessage() {
			in.census.visit(chunk)
		}
	})
	if err != nil {
		return Result{}, err
	}
	if isMessage() {
		return literal.result(""), nil
	}
	result, err := in.answer(ctx, walk)
	switch {
	case err != nil || literal.total.Load() == 0:
		return result, err
	case result.Total == 0:
		return literal.result(""), nil
	}
	return led(result.Hits[:min(len(result.Hits), hitsWithContext)], literal.result("Best matches by words first, then the exact text.")), nil
}

func byWords(ctx context.Context, text string, walk Walk) (Result, error) {
	in := newInquiry(text)
	if err := walk(ctx, in.census.visit); err != nil {
		return Result{}, err
	}
	return in.answer(ctx, walk)
}

// led puts leaders before the hits of result, without repeating a line.
func led(leaders []Hit, result Result) Result {
	rest := slices.DeleteFunc(result.Hits, func(hit Hit) bool {
		return slices.ContainsFunc(leaders, func(leader Hit) bool { return leader.Path == hit.Path && leader.Number == hit.Number })
	})
	result.Hits = slices.Concat(leaders, rest)
	result.Total = max(result.Total, len(result.Hits))
	result.Hits = result.Hits[:min(len(result.Hits), maxExactHits)]
	return result
}
