package guided

import (
	"regexp"
	"slices"
	"strings"

	"spoor/internal/lib/words"
)

// referredTo returns the name that stands for the answer on a line, or "". That is a constant which the line only passes on,
// or a name that the sentence gives in place of an amount. An operand is neither, since its value is not the line's.
func referredTo(line, question, sentence string) string {
	if !givesAmount(question, sentence) {
		whole := regexp.MustCompile(`(?:[\w\s<>]=|[(,:<>]|\breturn ) *(?:\w+\.)*(\w+) *(?:[;:{]|\) *[;:{]?|,.*)?$`)
		if match := whole.FindStringSubmatch(line); match != nil && isCompound(match[1]) && strings.Contains(sentence, match[1]) {
			return match[1]
		}
	}
	// A question that names something on the line may be about this very place.
	isAsked := func(name string) bool { return isCompound(name) && strings.Contains(question, name) }
	alias := regexp.MustCompile(`[\w\s]= *(?:\w+\.)*([A-Z][A-Z\d]*_[A-Z\d_]+)[,;]?$`).FindStringSubmatch(line)
	if alias == nil || slices.ContainsFunc(regexp.MustCompile(`\w+`).FindAllString(line, -1), isAsked) {
		return ""
	}
	return alias[1]
}

func isCompound(name string) bool { return len(words.Split(name)) > 1 }

// declarationOf cuts the hits for a name to the line that sets it, and the next if the value goes on there.
// It returns nil unless all such lines agree, since the search cannot tell which of them was meant.
func declarationOf(name string, hits []passage) (declared []passage) {
	sets := regexp.MustCompile(`^(?:#define +|[\w. ]*\b|["'])` + regexp.QuoteMeta(name) + `\b["']?(?:[\w :]*=[^=]|: *\S| +\d)`)
	for _, hit := range hits {
		for i, r := range hit.rows {
			switch {
			case !sets.MatchString(r.text + " "):
			case declared == nil:
				p := hit
				if p.rows = hit.rows[i : i+1]; i+1 < len(hit.rows) && hit.rows[i+1].path == r.path && hit.rows[i+1].number == r.number+1 {
					p.rows = hit.rows[i : i+2]
				}
				declared = []passage{p}
			case r.text != declared[0].rows[0].text || len(declared[0].rows) > 1:
				return nil
			}
		}
	}
	return declared
}
