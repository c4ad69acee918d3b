package codesearch

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	// rivalShare of the first hit's score makes a later hit worth showing.
	rivalShare = 0.8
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
	if in.isUntranslated(top) {
		return Result{Note: "These words are not in the project. Search again with English words, as the code would name the thing."}, nil
	}
	if word, how := in.lacking(top); word != "" {
		return missing(ctx, walk, word, how)
	}
	result := in.note()
	for i, kept := range search.best.kept {
		if kept.score < rivalShare*search.best.kept[0].score {
			break
		}
		if i >= hitsWithContext {
			kept.value.After = nil
		}
		result.Hits = append(result.Hits, kept.value.Hit)
	}
	result.Total = len(result.Hits)
	return result, nil
}

func (in *inquiry) note() Result {
	var absent []string
	for i, t := range in.terms {
		if in.census.usage[i].lines == 0 && t.foreign == "" && t.isSubject() && !slices.Contains(absent, t.typed) {
			absent = append(absent, t.typed)
		}
	}
	if len(absent) > 0 {
		echo := fmt.Sprintf("%.60q", strings.Join(absent, ", "))
		return Result{Echo: echo, Note: "Matched by words, best first; " + echo + " occurs nowhere."}
	}
	return Result{Note: "Matched by words, best first."}
}

// missing words a miss, with the nearest name of the project if word looks like a typo.
func missing(ctx context.Context, walk Walk, word, how string) (Result, error) {
	near, err := nearestName(ctx, walk, word)
	if err != nil {
		return Result{}, err
	}
	echo := fmt.Sprintf("%.60q", word)
	if near != "" {
		return Result{Echo: echo, Note: fmt.Sprintf("%s %s; if you meant %s, search for that.", echo, how, near)}, nil
	}
	return Result{Echo: echo, Note: fmt.Sprintf("%s %s: if the question is about it, say that it was not found; otherwise search without it.", echo, how)}, nil
}
