package results

import (
	"math"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
)

const (
	progressMade = "progress"
	stepsTaken   = "steps"
	tokensRead   = "tokens"
	stepsSaved   = "fall in steps" // from the first tenth of an episode to the last
)

// WorldMeasures are the means, beside success, of tasks in a world.
type WorldMeasures struct {
	Progress Estimate `json:"progress"`
	Steps    Estimate `json:"steps"`
	Tokens   Estimate `json:"tokens"`
}

func (r *Ratio) count(x float64) { r.Sum, r.Count = r.Sum+x, r.Count+1 }

func (r *Record) addWorld(o *env.Outcome) {
	var progress, steps Ratio
	along := map[string][]Ratio{progressMade: make([]Ratio, alongSteps), stepsTaken: make([]Ratio, alongSteps), tokensRead: make([]Ratio, alongSteps)}
	for i := range o.Answers {
		if a, tenth := &o.Answers[i], i*alongSteps/len(o.Answers); a.Steps > 0 {
			progress.count(a.Progress)
			steps.count(float64(a.Steps))
			along[progressMade][tenth].count(a.Progress)
			along[stepsTaken][tenth].count(float64(a.Steps))
			along[tokensRead][tenth].count(float64(a.Tokens))
		}
	}
	if steps.Count == 0 {
		return
	}
	r.AlongWorld = along
	r.addExtra(progressMade, progress)
	r.addExtra(stepsTaken, steps)
	if first, last := along[stepsTaken][0], along[stepsTaken][alongSteps-1]; first.Count > 0 && last.Count > 0 {
		r.addExtra(stepsSaved, Ratio{first.Sum/first.Count - last.Sum/last.Count, 1})
	}
}

// alongWorld is nil unless every episode has tasks in a world.
func (p *plays) alongWorld(b *stats.Bootstrap, tenth int) *WorldMeasures {
	for _, r := range p.records {
		if len(r.AlongWorld[progressMade]) <= tenth || len(r.AlongWorld[stepsTaken]) <= tenth || len(r.AlongWorld[tokensRead]) <= tenth {
			return nil
		}
	}
	mean := func(name string, most float64) Estimate {
		return estimate(b.Mean(p.grid(func(r *Record) Ratio { return r.AlongWorld[name][tenth] })), 0, most)
	}
	return &WorldMeasures{mean(progressMade, 1), mean(stepsTaken, math.Inf(1)), mean(tokensRead, math.Inf(1))}
}
