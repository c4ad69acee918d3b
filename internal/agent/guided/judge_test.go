package guided

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"spoor/internal/model"
)

// judging gives each passage the log odds that are written in it.
type judging struct{}

func (judging) Complete(_ context.Context, p model.Prompt, _ func(model.Delta)) (model.Reply, error) {
	var odds float64
	_, text, _ := strings.Cut(p.Messages[0].Text, "odds ")
	_, err := fmt.Sscan(text, &odds)
	yes := 1 / (1 + math.Exp(-odds))
	return model.Reply{Likeliest: []model.Likely{{Token: " Yes", Logprob: math.Log(yes)}, {Token: "no", Logprob: math.Log(1 - yes)}}}, err
}

func TestJudgingStopsOnceAPassageIsClear(t *testing.T) {
	for _, tc := range []struct {
		name           string
		odds           []float64
		best, requests int
		enough, denied bool
	}{
		{name: "a clear yes", odds: []float64{-4, 6, 9, 0}, best: 1, requests: 2, enough: true},
		{name: "a timid model's favourite", odds: []float64{-2, -0.3, -1.6, -1.4, 5}, best: 1, requests: 4, enough: true},
		{name: "as timid about all", odds: []float64{-0.2, -0.2, -0.3, -0.2, -0.2, -0.2, 5}, requests: 6},
		{name: "the least of several noes", odds: []float64{-9, -1.5, -9, -9, -9, -9}, best: 1, requests: 6},
		{name: "a bold model's faint yes", odds: []float64{-11, 2, -9, -12, -10, -8}, best: 1, requests: 6},
		{name: "sure noes", odds: []float64{-9, -12, -11, -13, -10, -12}, requests: 6, denied: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var passages []passage
			for i, odds := range tc.odds {
				passages = append(passages, passage{rows: []row{{"a.py", i, fmt.Sprint("odds ", odds)}}, place: i, coverage: 0.45})
			}
			s := &step{model: judging{}}
			judged, err := s.judge(t.Context(), passages, "Why?")
			if best := judged[0]; err != nil || best.place != tc.best || s.reply.Requests != tc.requests || best.isEnough() != tc.enough || best.isPossible() == tc.denied {
				t.Errorf("got %+v after %d requests, %v", best, s.reply.Requests, err)
			}
		})
	}
}
