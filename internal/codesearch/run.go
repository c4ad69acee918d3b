package codesearch

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

const maxQueryBytes = 2000

// Run searches the project. Its own errors are worded for the model; those of walk pass through.
func Run(ctx context.Context, q Query, walk Walk) (Result, error) {
	if strings.TrimSpace(q.Text) == "" {
		return Result{}, errors.New("the query is empty: give a name or a few words to search for")
	}
	if len(q.Text) > maxQueryBytes {
		return Result{}, fmt.Errorf("the query is over %d bytes: give a name or a few words", maxQueryBytes)
	}
	p := literalPattern(q.Text)
	if q.Regex {
		var err error
		if p, err = regexPattern(q.Text); err != nil {
			return Result{}, err
		}
	}
	search := newExactSearch(p)
	if err := walk(ctx, search.visit); err != nil {
		return Result{}, err
	}
	result := search.result()
	if result.Total == 0 {
		result.Note = "Nothing matches. Try one name or other words."
	}
	return result, nil
}
