package codesearch

import (
	"bytes"
	"cmp"
	"slices"
)

// hit cuts a passage to its declaration and at most limit other lines.
func (s scorer) hit(p *passage, limit int) Hit {
	hit, head := Hit{Path: p.file.path}, p.head()
	chosen := s.choose(p, head, limit)
	if head < 0 && p.owner != nil {
		hit.Rows = append(hit.Rows, newRow(p.owner.number, p.owner.text, 0))
	}
	for _, i := range chosen {
		hit.Rows = append(hit.Rows, newRow(p.lines[i].number, p.lines[i].text, p.lines[i].column))
	}
	return hit
}

// head is the index of the declaration or title that the passage begins with, or -1.
func (p *passage) head() int {
	first := firstCode(p.lines)
	switch line := &p.lines[first]; {
	case line.kind == function, line.kind == typeName, line.kind != statement && p.owner == nil:
		return first
	case p.file.file.language == prose && isTitle(p.lines, 0):
		return 0
	}
	return -1
}

// choose takes lines one by one, each time the one that adds most: words of the query that are not yet shown,
// a value, or what a chosen line leads up to. It returns their indexes in order.
func (s scorer) choose(p *passage, head, limit int) []int {
	var chosen []int
	var shown termSet
	if head >= 0 {
		chosen, shown, limit = []int{head}, p.lines[head].akin, limit+1
	}
	unit := slices.Max(s.rarity)
	for len(chosen) < limit {
		best, most := -1, 0.0
		for i := range p.lines {
			line := &p.lines[i]
			if slices.Contains(chosen, i) || line.words == 0 {
				continue
			}
			gain := s.worth(line.terms&^shown, line.akin&^shown, line.pairs) + shownWordShare*s.sum(line.terms&shown) +
				unit*(float64(line.message)+p.pull(i, chosen))
			if gain > most {
				best, most = i, gain
			}
		}
		if best < 0 {
			break
		}
		chosen, shown = append(chosen, best), shown|p.lines[best].akin
	}
	if chosen == nil { // only the path has the words
		chosen = []int{slices.IndexFunc(p.lines, func(line passageLine) bool { return line.words > 0 })}
	}
	slices.SortFunc(chosen, cmp.Compare)
	return chosen
}

// pull is what a line is worth without any word of the query.
func (p *passage) pull(i int, chosen []int) (pull float64) {
	line := &p.lines[i]
	if line.role == code {
		pull += codePull
	}
	if line.assigned > 0 && holdsNumber(line.text[line.assigned:]) {
		pull += numberPull
	} else if line.assigned > 0 && line.kind != local && holdsLiteral(line.text[line.assigned:]) {
		pull += literalPull
	}
	if i > 0 && slices.Contains(chosen, i-1) {
		switch above := &p.lines[i-1]; {
		case valueFollows(above.sourceLine):
			pull += valuePull
		case above.akin != 0 && (above.role != code || hasAnySuffix(bytes.TrimSpace(above.text), ":", "{", "(")):
			pull += bodyPull
		}
	}
	return pull
}
