package codesearch

import (
	"bytes"
	"math/bits"
	"strings"
)

// scorer rates a candidate for a question.
type scorer struct {
	question
	weights []float64
}

func (s *scorer) score(c *candidate, path termSet) float64 {
	return s.coverage(c, path) * s.nameFit(c) * s.kindFit(c) * s.crucialFit(c)
}

// crucialFit favours a line that has what the form of the question turns on.
func (s *scorer) crucialFit(c *candidate) float64 {
	found := c.own.all()
	if s.wish.function {
		found = c.name.terms.all()
	}
	if found&s.crucial != 0 {
		return 1.2
	}
	return 1
}

// coverage is the weighted share of the question that the candidate has. A term counts by the best place
// where it is found, and a little for each other.
func (s *scorer) coverage(c *candidate, path termSet) float64 {
	places := [...]struct {
		terms  termSet
		weight float64
	}{
		{c.name.terms, 1},
		{c.summary, 0.6},
		{c.owner, 0.55},
		{termSet{c.own.same &^ c.name.terms.same, c.own.akin &^ c.name.terms.akin}, 0.5},
		{path, 0.45},
		{c.detail, 0.35},
		{c.body, 0.35 * 30 / float64(30+c.bodyLines)},
	}
	var found uint32
	for i := range places {
		found |= places[i].terms.all()
	}
	var total, share float64
	for ; found != 0; found &= found - 1 {
		term := bits.TrailingZeros32(found)
		var top, sum float64
		for i := range places {
			weight := 0.0
			if place := &places[i]; place.terms.same>>term&1 != 0 {
				weight = place.weight
			} else if place.terms.akin>>term&1 != 0 {
				weight = place.weight * 0.7
			}
			top, sum = max(top, weight), sum+weight
		}
		total += s.weights[term] * (top + 0.12*(sum-top))
		share += s.weights[term]
	}
	return total * (0.6 + 0.4*share)
}

// nameFit favours a name that the question covers, and most of all one that it spells out.
func (s *scorer) nameFit(c *candidate) float64 {
	fit := 0.7 + 0.3*c.name.covered
	if c.name.covered < 0.6 {
		return fit
	}
	declared := string(c.line.text[c.line.start:c.line.end])
	squashed := squash(declared)
	for _, n := range s.names {
		if n.squashed != squashed {
			continue
		}
		if n.typed == declared {
			fit *= 1.05
		}
		if n.compound && len(s.terms) <= bits.OnesCount32(n.terms)+2 || len(s.terms) <= 2 {
			return fit * 1.6
		}
		return fit * 1.05
	}
	if bits.OnesCount32(c.name.terms.same) > 1 && strings.Contains(s.run, squashed) {
		fit *= 1.1
	}
	return fit
}

func (s *scorer) kindFit(c *candidate) float64 {
	line := &c.line
	if len(line.text) > maxDeclarationBytes {
		return 0.3
	}
	switch line.kind {
	case statement:
		switch {
		case line.role != code:
			return 0.6
		case s.wish.quantity && holdsNumber(line.text):
			return 0.85
		}
		return 0.7
	case function:
		return s.wished(s.wish.function) * bodyFit(line)
	case typeName:
		if s.wish.failure && !isFailure(line) {
			return 1 // an exception need not say so in its name
		}
		return s.wished(s.wish.typeName || s.wish.failure)
	}
	fit := 1.0
	switch line.kind {
	case local:
		fit = 0.55
	case field:
		fit = 0.88
	}
	var given []byte
	if line.assigned > 0 {
		given = line.text[line.assigned:]
	}
	switch {
	case line.kind == field && isHeading(line.text):
		return fit * 0.7 * s.wished(false)
	case s.wish.quantity && holdsNumber(given):
		return max(fit, 0.7) * 1.3
	case s.wish.quantity && line.kind != value:
		return fit * 0.8
	case s.wish.failure:
		return fit * s.wished(isFailure(line))
	case s.wish.field && line.kind == field && !c.inFunction:
		return s.wished(true)
	case s.wish.function || s.wish.typeName:
		return fit * s.wished(false)
	case s.wish.value && holdsNumber(given):
		return fit * 1.3
	case s.wish.value && !s.wish.number && (holdsLiteral(given) || line.kind == value):
		return fit * 1.25
	case c.inFunction && !holdsLiteral(given):
		return fit * 0.8
	}
	return fit
}

// wished raises the kind of declaration that was asked for, and lowers the others.
func (s *scorer) wished(granted bool) float64 {
	switch {
	case granted:
		return 1.25
	case s.wish == wish{}:
		return 1
	case s.wish.quantity:
		return 0.5
	}
	return 0.8
}

// bodyFit ranks a function's prototype below its body, and a private function below a public one.
func bodyFit(line *sourceLine) float64 {
	if hasAnySuffix(line.text, ");") || line.text[line.start] == '_' {
		return 0.92
	}
	return 1
}

func isFailure(line *sourceLine) bool {
	text := withoutComment(line.text)
	return bytes.Contains(text, []byte("Err")) || bytes.Contains(text, []byte("err")) ||
		bytes.Contains(text, []byte("ERR")) || bytes.Contains(text, []byte("Exception"))
}
