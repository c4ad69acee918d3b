package codesearch

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"spoor/internal/lib/excerpt"
	"spoor/internal/lib/words"
)

// maxOtherWords is how much a question about uses may say besides its verb and its name: "which function calls".
const maxOtherWords = 3

// sourceUseScore is reached only by a use in the project's own source.
const sourceUseScore = 0.75

// usedName returns X of a question such as "Who calls X?", or "".
func usedName(text string) string {
	verb := regexp.MustCompile(`(?i)\b(call(s|ed|ers?| sites?)|use[sd]|usages?|invoke[sd]|reference[sd]|thrown|throws|raise[sd])\b|` +
		`(вызыва|вызов|использу|выбрасыва)\pL*|[调調使引]用|呼叫|用到|[抛拋]出`)
	rest := verb.ReplaceAllString(text, " ")
	if rest == text {
		return ""
	}
	var names, plain []string
	for _, token := range regexp.MustCompile("`?[A-Za-z_$][\\w$]*((\\.|::)[A-Za-z_]\\w*)*(\\(\\))?").FindAllString(rest, -1) {
		name := strings.Trim(token, "`()")
		if name != token || len(words.Split(name)) > 1 {
			names = append(names, name)
		} else if !words.IsStopWord(name) {
			plain = append(plain, name)
		}
	}
	// "Which port is used?" is not about a name, but "Where is reap used?" and "Who calls reap?" are.
	asksPlace := regexp.MustCompile(`(?i)\b(who|where|call\w*|invoke\w*|usages?)\b|кто|где|вызыва|вызов|[谁誰调調]|哪[里裡儿兒]|呼叫`).MatchString(text)
	if names == nil && len(plain) == 1 && asksPlace {
		names, plain = plain, nil
	}
	if names = slices.Compact(names); len(names) != 1 || len(plain) > maxOtherWords {
		return ""
	}
	return names[0][strings.LastIndexAny(names[0], ".:")+1:]
}

// byUses lists the lines that have a name as a whole word, uses first, each under the declaration that encloses it.
func byUses(ctx context.Context, project Project, name string, offset int) (Result, error) {
	whole, err := regexPattern(`(^|[^\w$])` + regexp.QuoteMeta(name) + `\b`)
	if err != nil {
		return Result{}, err
	}
	search := newExactSearch(whole, offset)
	search.used = name
	if err := project.Walk(ctx, search.visit); err != nil {
		return Result{}, err
	}
	result := search.result("Lines with this name, uses first, each below the declaration that it is in.")
	result.Passages = true
	uses := slices.IndexFunc(search.best.kept, func(k ranked[Hit]) bool { return k.score < sourceUseScore })
	if uses > offset && uses-offset < len(result.Hits) {
		result.Hits[uses-offset].Heading = "Tests, documents, declarations and comments:"
	}
	if uses != 0 && offset == 0 && result.Listed > 0 {
		result.Found = excerpt.FoundUses
	}
	return result, nil
}

// useRank puts calls first, then other uses, then the declaration, and last imports and comments.
func useRank(m match, line sourceLine, name string, enclosed bool) float64 {
	body := m.line[skipSpaces(m.line, 0):]
	switch {
	case line.role == comment || line.role == docstring, isImport(body), line.imported, strings.Trim(string(body), `,'" `) == name:
		return commentScore
	case line.kind != statement && string(m.line[line.start:line.end]) == name:
		return useScore
	case !enclosed:
		return 0.9
	case !bytes.Contains(m.line, []byte(name+"(")): // a parameter may have a function's name
		return 0.95
	}
	return wholeNameScore
}

func (s *exactSearch) offerUse(chunk Chunk, f file, m match, line sourceLine, lines *outline) {
	owner, enclosed := lines.enclosing(line)
	s.best.offer(place{f.weight * useRank(m, line, s.used, enclosed), chunk.Path, line.number}, func() Hit {
		hit := Hit{Path: chunk.Path}
		if enclosed {
			text, _ := lineAt(chunk.Text, owner.offset)
			hit.Rows = []Row{newRow(owner.number, text, 0)}
		}
		hit.Rows = append(hit.Rows, newRow(line.number, m.line, m.start))
		return hit
	})
}
