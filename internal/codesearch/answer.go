package codesearch

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

const (
	// passingMentions is how many comments may name a thing that the project does not have.
	passingMentions = 4
	// rivalShare of the first hit's score makes a later hit worth showing.
	rivalShare = 0.7
)

// inquiry is a search by words, from the question to hits or an honest miss.
type inquiry struct {
	question
	census census
}

func newInquiry(text string) *inquiry {
	q := readQuestion(text)
	return &inquiry{question: q, census: census{matcher: newMatcher(q.terms)}}
}

// answer needs the census to have been taken.
func (in *inquiry) answer(ctx context.Context, walk Walk) (Result, error) {
	if len(in.terms) == 0 {
		return Result{Note: "Nothing matches. Search for a name or a few words."}, nil
	}
	for i, t := range in.terms {
		if t.distinctive && in.census.usage[i].lines == 0 {
			return missing(ctx, walk, t.typed, "does not occur in this project")
		}
	}
	search := &wordSearch{
		scorer:  scorer{in.question, in.census.weights(in.terms)},
		matcher: in.census.matcher,
		best:    best[wordHit]{limit: maxWordHits},
	}
	if err := walk(ctx, search.visit); err != nil {
		return Result{}, err
	}
	var top wordHit
	if len(search.best.kept) > 0 {
		top = search.best.kept[0].value
	}
	if word, how := in.lacking(top); word != "" {
		return missing(ctx, walk, word, how)
	}
	result := Result{Note: in.note(top)}
	for i, kept := range search.best.kept {
		if kept.score < rivalShare*search.best.kept[0].score {
			break
		}
		if i >= hitsWithContext {
			kept.value.Before, kept.value.After = nil, nil
		}
		result.Hits = append(result.Hits, kept.value.Hit)
	}
	result.Total = len(result.Hits)
	return result, nil
}

// lacking returns the word of the query that shows the best hit to be no answer, if there is one.
func (in *inquiry) lacking(top wordHit) (word, how string) {
	var subject, absent uint32
	for i, t := range in.terms {
		u := in.census.usage[i]
		if t.emphasis > 0.5 && (t.foreign == "" || u.lines > 0) {
			subject |= 1 << i
		}
		if u.lines == 0 {
			absent |= 1 << i
		}
	}
	for i, t := range in.terms {
		u, bit := in.census.usage[i], uint32(1)<<i
		related := top.terms&bit != 0 && (top.terms&subject&^bit != 0 || subject&^bit&^absent == 0)
		if t.distinctive && u.code == 0 && u.mentions <= passingMentions && !related {
			return t.typed, "is only mentioned in passing, in a comment or test"
		}
	}
	for _, n := range in.names {
		if n.compound && n.terms&subject&^top.terms != 0 && in.isAbout(n, subject) {
			return n.typed, "does not occur in this project"
		}
	}
	if top.terms == 0 {
		return in.terms[0].typed, "does not occur in this project"
	}
	// An everyday word may be absent if the hit has enough of the others.
	if lost := subject & absent; lost != 0 && bits.OnesCount32(top.close&subject) < min(2, bits.OnesCount32(lost)+1) {
		return in.terms[bits.TrailingZeros32(lost)].typed, "does not occur in this project"
	}
	return "", ""
}

// isAbout reports whether a name is most of what the question says.
func (in *inquiry) isAbout(n name, subject uint32) bool {
	return bits.OnesCount32(subject&^n.terms) <= 1
}

func (in *inquiry) note(top wordHit) string {
	var absent []string
	for i, t := range in.terms {
		if in.census.usage[i].lines == 0 && t.foreign == "" && t.emphasis > 0.5 && !slices.Contains(absent, t.typed) {
			absent = append(absent, t.typed)
		}
	}
	if len(absent) > 0 {
		return fmt.Sprintf("Matched by words, best first; %.60q occurs nowhere.", strings.Join(absent, ", "))
	}
	_ = top
	return "Matched by words, best first."
}

// missing words a miss, with the nearest name of the project if word looks like a typo.
func missing(ctx context.Context, walk Walk, word, how string) (Result, error) {
	near, err := nearestName(ctx, walk, word)
	if err != nil {
		return Result{}, err
	}
	if near != "" {
		return Result{Note: fmt.Sprintf("%.60q %s; if you meant %s, search for that.", word, how, near)}, nil
	}
	return Result{Note: fmt.Sprintf("%.60q %s: if the question is about it, say that it was not found; otherwise search without it.", word, how)}, nil
}
