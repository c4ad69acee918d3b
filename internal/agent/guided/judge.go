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

	// maxJudged bounds the wait: reading is most of it.
	maxJudged = 5
	// plainOdds stand for a Yes, and their negative for a No, from a server that gives no logprobs.
	plainOdds = 1.5
	// leastChance stands for a word that is not among the likeliest.
	leastChance = 1e-6

	clearScore  = 1.5
	enoughScore = -0.5
)

// score is how far a passage can be trusted to have the answer.
func (p passage) score() float64 {
	if p.uses {
		return clearScore
	}
	return math.Asinh(p.odds) + 2*(p.coverage-0.5) - 0.1*float64(p.place)
}

// judge puts the passages before the model until one clearly has the answer. It returns those that it judged, best first.
func (s *step) judge(ctx context.Context, passages []passage, question string) ([]passage, error) {
	var judged []passage
	for _, p := range passages[:min(len(passages), maxJudged)] {
		if !p.uses {
			reply, err := s.ask(ctx, model.Prompt{Brief: 1, Logprobs: true}, p.before(question)+judgeRequest)
			if err != nil {
				return nil, err
			}
			p.odds = oddsOfYes(reply)
		}
		s.note("%s:%d odds %.2f, coverage %.2f, place %d", p.rows[0].path, p.rows[0].number, p.odds, p.coverage, p.place)
		if judged = append(judged, p); p.score() >= clearScore {
			break
		}
	}
	slices.SortStableFunc(judged, func(a, b passage) int { return cmp.Compare(b.score(), a.score()) })
	return judged, nil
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
	case len(chances) > 0:
		return math.Log((chances["yes"] + leastChance) / (chances["no"] + leastChance))
	case strings.HasPrefix(strings.ToLower(reply.Text), "yes"):
		return plainOdds
	}
	return -plainOdds
}
