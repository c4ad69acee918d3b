package guided

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"spoor/internal/model"
)

const (
	judgeRequest = "Does this code contain the answer to the question? Reply Yes or No."

	// Reading is most of the wait, so more than usuallyJudged passages are judged only while none will do.
	usuallyJudged = 4
	maxJudged     = 6
	// plainOdds stand for a Yes, and their negative for a No, from a server that gives no logprobs.
	plainOdds = 1.5
	// leastChance stands for a word that is not among the likeliest.
	leastChance = 1e-6

	// clearOdds end the judging at once. Below enoughOdds the model leans to no.
	clearOdds  = 2.5
	enoughOdds = -0.7
	// A model that has once reached sureOdds, either way, needs clearOdds, or a Yes to a passage with mostCoverage.
	sureOdds     = 4
	mostCoverage = 0.7
	// A passage is ruled out below possibleOdds. Having every word of the question is worth coverageOdds.
	possibleOdds = -4.5
	coverageOdds = 6

	maxLead        = 1
	coverageWeight = 3
	placeCost      = 0.1
	// A passage with enoughScore is answered from, and one with clearScore gets a second try.
	enoughScore = 1.6
	clearScore  = 2
)

// judge puts the passages before the model until one clearly has the answer. It returns those that it judged, best first.
func (s *step) judge(ctx context.Context, passages []passage, question string) ([]passage, error) {
	if at := slices.IndexFunc(passages, func(p passage) bool { return p.found != "" }); at >= 0 {
		passages[at].score = clearScore
		return passages[at : at+1], nil
	}
	var judged []passage
	for _, p := range passages[:min(len(passages), maxJudged)] {
		reply, err := s.ask(ctx, model.Prompt{Brief: 1, Logprobs: true}, p.before(question)+judgeRequest)
		if err != nil {
			return nil, err
		}
		p.odds = oddsOfYes(reply)
		s.note("%s:%d odds %.2f, coverage %.2f, place %d", p.rows[0].path, p.rows[0].number, p.odds, p.coverage, p.place)
		judged = ranked(append(judged, p))
		if best := judged[0]; best.isEnough() && (best.odds >= clearOdds || len(judged) >= usuallyJudged) {
			break
		}
	}
	return judged, nil
}

func (p passage) isEnough() bool {
	return p.odds >= enoughOdds && p.score >= enoughScore && !p.hesitant
}

func (p passage) isPossible() bool { return p.odds+coverageOdds*p.coverage >= possibleOdds }

// ranked scores passages. Models differ in how ready they are to say yes, and so do questions, so a passage's lead
// over the others counts as much as its own odds. Asinh keeps a model that is sure of everything from drowning the rest.
func ranked(passages []passage) []passage {
	sum, canBeSure := 0.0, false
	for _, p := range passages {
		sum, canBeSure = sum+math.Asinh(p.odds), canBeSure || math.Abs(p.odds) >= sureOdds
	}
	for i, p := range passages {
		own := math.Asinh(p.odds)
		lead := (own*float64(len(passages)) - sum) / float64(max(len(passages)-1, 1))
		passages[i].hesitant = canBeSure && p.odds < clearOdds && (p.odds < 0 || p.coverage < mostCoverage)
		passages[i].score = own + min(lead, maxLead) + coverageWeight*p.coverage - placeCost*float64(p.place)
	}
	slices.SortStableFunc(passages, func(a, b passage) int { return cmp.Compare(b.score, a.score) })
	return passages
}

// before is how every request about a passage begins, so that the server's cache spares reading it twice.
func (p passage) before(question string) string {
	return p.String() + "\n\nQuestion: " + question + "\n\n"
}

func oddsOfYes(reply model.Reply) float64 {
	chances := map[string]float64{}
	for _, likely := range reply.Likeliest {
		chances[strings.ToLower(strings.TrimSpace(likely.Token))] += math.Exp(likely.Logprob)
	}
	switch {
	case chances["yes"]+chances["no"] > 0:
		return math.Log((chances["yes"] + leastChance) / (chances["no"] + leastChance))
	case strings.HasPrefix(strings.ToLower(strings.TrimLeft(reply.Text, "*`\"")), "yes"):
		return plainOdds
	}
	return -plainOdds
}
