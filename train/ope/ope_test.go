package ope

import (
	"math"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/trace"
)

// oneHit makes recalls whose only hit, of 100 tokens, helps if it is shown. The
// logger did not want it, and the policy does.
func oneHit(chance float64, shown, hidden int) (recalls []recall) {
	for i := range shown + hidden {
		r := recall{hits: []hit{{entry: 1, tokens: 100, inputs: inputs{0, 1}}}, picks: []int{0}, lookupWeight: 1}
		r.lottery = trace.Lottery{Budget: 100, Costs: []int{100}, Coins: []trace.Coin{{Probability: chance, Taken: i < shown}}}
		r.feedback = database.Feedback{Success: new(indicator(i < shown))}
		recalls = append(recalls, r)
	}
	return recalls
}

func TestEstimatesByHand(t *testing.T) {
	// The hit came up in 60 of 200 recalls, where 50 were expected.
	report := must(evaluate(oneHit(0.25, 60, 140), Options{Reward: env.DefaultReward()}))
	for i, want := range []float64{0.3, 60 * 4 / 200.0, 1, 1} {
		tokens := [...]float64{30, 100, 100, 100}[i]
		e := report.Estimates[i]
		if math.Abs(e.Success.Value-want) > 0.01 || math.Abs(e.Success.Value-e.Return.Value-tokens/10_000) > 1e-9 {
			t.Errorf("%s gives success %v and return %v; want success %v, and %v tokens", e.Estimator, e.Success.Value, e.Return.Value, want, tokens)
		}
	}
	if report.EffectiveSize != 60 || report.By != ByContext {
		t.Errorf("the effective size is %v by %s, want 60 by context", report.EffectiveSize, report.By)
	}
}

func TestAContextIsStaleOnceByEntryToo(t *testing.T) {
	// Two stale hits are each shown half the time, so three contexts in four are stale.
	for _, picks := range [][]int{{0, 1}, {1}} {
		var recalls []recall
		for draw := range 200 {
			r := recall{hits: []hit{{entry: 1}, {entry: 2}}, picks: picks, lookupWeight: 1, feedback: database.Feedback{Success: new(0.0)}}
			r.lottery = trace.Lottery{Budget: 2, Costs: []int{1, 1}}
			for i, h := range r.hits {
				shown := draw>>i&1 == 1
				if r.lottery.Coins = append(r.lottery.Coins, trace.Coin{Hit: i, Probability: 0.5, Taken: shown}); shown {
					r.feedback.Stale, r.feedback.Outdated = append(r.feedback.Stale, h.entry), true
				}
			}
			recalls = append(recalls, r)
		}
		report := must(evaluate(recalls, Options{By: ByEntry, Reward: env.Reward{StalePenalty: 0.5}}))
		for i, want := range []float64{-0.375, -0.5, -0.5, -0.5} {
			if e := report.Estimates[i]; math.Abs(e.Return.Value-want) > 1e-9 {
				t.Errorf("wanting %v, %s gives the return %v, want %v", picks, e.Estimator, e.Return.Value, want)
			}
		}
	}
}

func TestASumIsWeighedByHand(t *testing.T) {
	// With independent coins the weight is 1 + Σ (1[as wanted]/p − 1).
	r := recall{hits: make([]hit, 2), picks: []int{0, 1}}
	r.lottery = trace.Lottery{Budget: 2, Costs: []int{1, 1}, Coins: []trace.Coin{{Hit: 0, Probability: 0.5}, {Hit: 1, Probability: 0.25}}}
	for _, c := range []struct {
		shown []int
		want  float64
	}{{nil, -1}, {[]int{0}, 1}, {[]int{1}, 3}, {[]int{0, 1}, 5}} {
		if weight, rarity := r.weighSum(c.shown); math.Abs(weight-c.want) > 1e-9 || math.Abs(rarity-5) > 1e-9 {
			t.Errorf("showing %v has weight %v and rarity %v, want %v and 5", c.shown, weight, rarity, c.want)
		}
	}
}

func TestASearchOfTheTranscriptIsWeighted(t *testing.T) {
	// The logger searched a quarter of the time, and only then could the hit help.
	recalls := append(oneHit(1, 50, 0), oneHit(0, 0, 150)...)
	for i := range recalls {
		recalls[i].lookupWeight = 4 * indicator(i < 50)
	}
	if ips := must(evaluate(recalls, Options{})).Estimates[1]; ips.Success.Value != 1 {
		t.Errorf("a policy that always searches has success %v, want 1", ips.Success.Value)
	}
}

func TestRecallsOutOfReachWidenTheInterval(t *testing.T) {
	report := must(evaluate(append(oneHit(1, 192, 0), oneHit(0.001, 0, 8)...), Options{}))
	if low := report.Estimates[1].Success.Low; report.OutOfReach != 0.04 || low > 0.96 {
		t.Errorf("%v are out of reach, and success is at least %v; want 0.04, and at most 0.96", report.OutOfReach, low)
	}
}

func TestWeakLogsAreRefused(t *testing.T) {
	for want, recalls := range map[string][]recall{
		"effective sample size is 20":        oneHit(0.1, 20, 180),
		"context for 50% of the recalls":     append(oneHit(1, 100, 0), oneHit(0.001, 0, 100)...),
		"100 of 200 recalls does not name t": append(oneHit(1, 100, 0), oneHit(0.001, 0, 100)...),
	} {
		if _, err := evaluate(recalls, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
