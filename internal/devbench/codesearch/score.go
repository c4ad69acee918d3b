package codesearch

import (
	"math"
	"math/bits"

	"spoor/internal/lib/rank"
)

// scores are those of a passage's own fields, and their sum with those of its file.
type scores struct {
	text    float64 // BM25 of its words
	near    float64 // the most that three lines in a row have of the query
	name    float64 // its best declared name, with the one that encloses it
	setting float64 // the most that a line with a literal has of the query, if that asks for a value
	message float64
	named   float64 // 1 if it declares a name that the query spells
	total   float64
}

// scorer weighs the terms of a query.
type scorer struct {
	// rarity is among files and among the passages of the best files, since a small project has too few files to tell.
	rarity     []float64
	wantsValue bool
}

func newScorer(r *ranking, query string, passages []*passage) scorer {
	s := scorer{make([]float64, len(r.terms)), asksForValue(query)}
	for term := range r.terms {
		holders := 0.0
		for _, p := range passages {
			holders += min(p.counts[term], 1)
		}
		s.rarity[term] = math.Sqrt(r.rarity[term] * rank.Rarity(holders, float64(len(passages))))
	}
	return s
}

func (s scorer) sum(terms termSet) (sum float64) {
	for term := range terms.each {
		sum += s.rarity[term]
	}
	return sum
}

// worth counts a shortened word for less, and words that stand together as in the query for more.
func (s scorer) worth(typed, akin, pairs termSet) float64 {
	return s.sum(typed) + akinShare*s.sum(akin&^typed) + pairBonus*s.sum(pairs)
}

// nameWorth is greatest for a name that is made only of the query's words.
func (s scorer) nameWorth(line *passageLine) float64 {
	if line.name == 0 {
		return 0
	}
	found := float64(bits.OnesCount64(uint64(line.name)))
	worth := s.worth(line.name&line.terms, line.name, 0) * found / (found + otherWordCost*float64(line.others))
	if line.kind == local {
		return worth * localNameShare
	}
	return worth
}

// score sets the total of each passage.
func (s scorer) score(files []*candidate, passages []*passage) {
	length, declared := 0, map[*candidate]termSet{}
	for _, p := range passages {
		length += p.length
	}
	for _, p := range passages {
		s.scoreFields(p, float64(p.length*len(passages))/float64(max(length, 1)))
		for i := range p.lines {
			if line := &p.lines[i]; line.kind == function || line.kind == typeName || line.kind == value {
				declared[p.file] |= line.name & line.terms
			}
		}
		p.file.names = max(p.file.names, p.name)
	}
	for _, c := range files {
		c.names += s.sum(declared[c])
	}
	normalise(files, func(c *candidate) *float64 { return &c.names })
	normalise(passages, func(p *passage) *float64 { return &p.text })
	normalise(passages, func(p *passage) *float64 { return &p.near })
	normalise(passages, func(p *passage) *float64 { return &p.name })
	normalise(passages, func(p *passage) *float64 { return &p.setting })
	normalise(passages, func(p *passage) *float64 { return &p.message })
	for _, p := range passages {
		own := p.text + nearWeight*p.near + nameWeight*p.name + settingWeight*p.setting + messageWeight*p.message
		if p.lines[0].number == 1 {
			own -= openingCost
		}
		p.total = p.file.weight*(own+fileWeight*p.file.text+pathWeight*p.file.inPath+fileNamesWeight*p.file.names) + namedWeight*p.named
	}
}

func (s scorer) scoreFields(p *passage, length float64) {
	var owned termSet
	if p.owner != nil {
		owned = p.owner.name & p.owner.terms
	}
	for term, count := range p.counts {
		p.text += s.rarity[term] * rank.Frequency(count+float64(owned>>term&1), 1+lengthShare*max(length-1, 0))
	}
	if s.wantsValue {
		p.setting = s.bestSetting(p, owned|p.file.pathHas)
	}
	for i := range p.lines {
		line := &p.lines[i]
		if line.akin == 0 {
			continue
		}
		var typed, akin, pairs termSet
		for j := i; j < min(i+3, len(p.lines)); j++ {
			if near := &p.lines[j]; len(near.text) <= maxDeclarationBytes {
				typed, akin, pairs = typed|near.terms, akin|near.akin, pairs|near.pairs
			}
		}
		p.near = max(p.near, s.worth(typed, akin, pairs))
		if line.name != 0 {
			p.name = max(p.name, s.nameWorth(line)+ownerNameShare*s.sum(owned&^line.name))
		}
		if line.named {
			p.named = 1
		}
		p.message = max(p.message, float64(line.message))
	}
}

// bestSetting is the worth of the best line that gives a value. The comment above it and what it is inside of describe it too.
func (s scorer) bestSetting(p *passage, inside termSet) (best float64) {
	var typed, akin termSet
	for i := range p.lines {
		line := &p.lines[i]
		if typed, akin = typed|line.terms, akin|line.akin; akin != 0 && len(line.text) <= maxDeclarationBytes {
			best = max(best, valueShare(line)*s.worth(typed|inside, akin|inside, 0))
		}
		if line.role != comment {
			typed, akin = 0, 0
		}
	}
	return best
}

func valueShare(line *passageLine) float64 {
	switch given := line.text[line.assigned:]; {
	case line.assigned == 0:
	case holdsNumber(given) && line.kind != local:
		return 1
	case holdsNumber(given):
		return localNumberShare
	case holdsLiteral(given):
		return textShare
	}
	return 0
}
