package experiments

import (
	"encoding/json"

	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/trial"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

// poolQuestions adds the questions that a test kept to those of its group.
func (g *gatherer) poolQuestions(label results.Trial, t *plan.Test, played trial.Played) {
	if !t.Sampled || played.Sample == nil {
		return
	}
	group, on := label.Extend(""), t.On[played.Stream]
	if g.pools[group] == nil {
		g.pools[group] = &cases.Pool{Seed: played.Seed}
	}
	g.pools[group].Add(label.Policy, on.Pick("", on.Test), played.Sample)
}

func (g *gatherer) writeQuestions(all *results.Results) error {
	samples := []cases.Sample{}
	for _, group := range all.Groups() {
		if pool := g.pools[group[0].Extend("")]; pool != nil {
			samples = append(samples, pool.Sample(group, len(g.pools)))
		}
	}
	text, err := json.Marshal(samples)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(g.path(cases.File), append(text, '\n'))
}
