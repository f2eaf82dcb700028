package env

import (
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/agent/controls"
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/policy"
)

func init() { controls.PlayCutoffs = (*Env).playCutoffs }

// playCutoffs plays an episode once with a rule whose cutoff is 0, and returns the score that the
// rule would have had at each of some rising cutoffs. A higher one only stops its retrievals sooner.
// It returns nil where that is not so, as when feedback on a context changes what the rule keeps.
func (e *Env) playCutoffs(ctx context.Context, ep *Episode, config Config, rule policy.Policy, cutoffs []float64) ([]Score, error) {
	feedback := slices.ContainsFunc(ep.Events, func(event stream.Event) bool { return event.Question != nil && event.Question.Feedback })
	if r, ok := rule.(contract.Skimmer); !ok || !r.CutsOff(feedback) ||
		ep.HasTasks() || config.LLM != nil || config.Writer.Kind != "" || !config.Settings.Allows(policy.Skip) {
		return nil, nil
	}
	scores, stopped := make([]Score, len(cutoffs)), Answer{}
	counted := make([]int, len(cutoffs)) // questions, by cutoff
	catchUp := func(i int) {
		for ; counted[i] < len(e.outcome.Answers); counted[i]++ {
			scores[i].Count(&e.outcome.Answers[counted[i]])
		}
	}
	step, err := e.Reset(ctx, ep, config)
	e.controls.Expect(rule)
	for retrieving := 0; err == nil && step.Decision != nil; {
		d := step.Decision
		if d.Kind != policy.Recall {
			step, err = e.Step(ctx, d.Best(rule))
			continue
		}
		if d.Taken == 0 {
			retrieving = len(cutoffs)
		}
		offered := d.Scores(rule)
		best := slices.Index(offered, slices.Max(offered))
		// The first candidate is skip, whose score is the cutoff less a margin.
		for ; retrieving > 0 && offered[best] <= offered[0]+float32(cutoffs[retrieving-1]); retrieving-- {
			e.markContext(&stopped, e.agent.Context())
			stopped.Tokens += e.unbilled
			stopped.Reward = config.Reward.of(&stopped)
			catchUp(retrieving - 1)
			scores[retrieving-1].Count(&stopped)
			counted[retrieving-1]++
		}
		step, err = e.Step(ctx, best)
	}
	for i := range scores {
		catchUp(i)
	}
	return scores, err
}
