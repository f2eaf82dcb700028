package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

type memconOptions struct {
	Schedule
	// Exploration is the weight c in the bound Q + c √(ln(N+1)/n).
	Exploration float64 `json:"exploration"`
	// Step is the step size α in Q += α (reward − Q).
	Step float64 `json:"step"`
}

func init() {
	Register(Method{
		Name: "memcon", Summary: "tabular UCB over memory operations on a coarse state",
		Role: policy.LearnedRole, PerSeed: true, New: newMemcon,
	})
}

func newMemcon(table map[string]any) (Trainer, error) {
	o := memconOptions{Schedule: DefaultSchedule(), Exploration: 1.4, Step: 0.15}
	o.Batch, o.Keep = 1, "best"
	if err := options.Decode(table, &o); err != nil {
		return nil, err
	}
	rule, err := policy.FindRule("memcon")
	if err := cmp.Or(err, options.InRange("exploration", o.Exploration, 0, 100), options.InRange("step", o.Step, 1e-6, 1)); err != nil {
		return nil, err
	}
	return Online(o.Schedule, func(Problem, *rand.Rand) Learner {
		return &memcon{memconOptions: o, rule: rule, states: armsByState(rule), usual: map[*env.Episode]*runningMean{}}
	})
}

// memcon learns the table that the rule of the same name plays. A write's reward
// comes only when the episode's questions do, so an operation is chosen for
// each state once an episode, and all those chosen get its return.
type memcon struct {
	memconOptions
	rule   policy.Rule
	states [][]*arm
	chosen [][]*arm // for each episode of the batch being played

	usual   map[*env.Episode]*runningMean // return
	overall runningMean
	spread  runningMean // of squared surprises
}

// An arm is one operation in one state.
type arm struct {
	name  string
	value float64
	pulls int
}

type runningMean struct{ mean, n float64 }

func (m *runningMean) add(x float64) {
	m.n++
	m.mean += (x - m.mean) / m.n
}

func armsByState(rule policy.Rule) (states [][]*arm) {
	last := ""
	for _, p := range rule.Params {
		if state, _, _ := strings.Cut(p.Name, "."); state != last {
			states, last = append(states, nil), state
		}
		states[len(states)-1] = append(states[len(states)-1], &arm{name: p.Name})
	}
	return states
}

func (m *memcon) Explorer(rng *rand.Rand) Explorer {
	var chosen []*arm
	table := map[string]float64{}
	for _, p := range m.rule.Params {
		table[p.Name] = 0
	}
	for _, arms := range m.states {
		a := m.upperConfidence(arms, rng)
		a.pulls++
		chosen, table[a.name] = append(chosen, a), 1
	}
	m.chosen = append(m.chosen, chosen)
	p := m.rule.New(table)
	return func(d *policy.Decision, out []float32) { out[d.Best(p)] = 1 }
}

// upperConfidence returns an untried arm, or the one with the highest Q + bonus.
// The bonus is scaled at random, by 1 on average: states that share a reward
// would otherwise move in step, and blame each other's mistakes on good arms.
func (m *memcon) upperConfidence(arms []*arm, rng *rand.Rand) (best *arm) {
	total, highest := 0, math.Inf(-1)
	for _, a := range arms {
		total += a.pulls
	}
	for _, i := range rng.Perm(len(arms)) {
		a := arms[i]
		if a.pulls == 0 {
			return a
		}
		if bound := a.value + 2*rng.Float64()*m.bonus(a.pulls, total); bound > highest {
			best, highest = a, bound
		}
	}
	return best
}

func (m *memcon) bonus(pulls, total int) float64 {
	return m.Exploration * math.Sqrt(math.Log(float64(total+1))/float64(pulls))
}

func (m *memcon) Learn(batch []*Rollout, _ float64) {
	for i, r := range batch {
		reward := m.surprise(r.Episode, r.Score.Return())
		for _, a := range m.chosen[i] {
			if r.Demonstration { // another policy played it
				a.pulls--
			} else {
				a.value += m.Step * (reward - a.value)
			}
		}
	}
	m.chosen = m.chosen[:0]
}

// surprise is a return less the episode's usual one, in standard deviations.
// Returns differ far more between episodes than between operations, and the
// published bonus is for rewards of about unit size.
func (m *memcon) surprise(ep *env.Episode, got float64) float64 {
	m.overall.add(got)
	expected := m.overall.mean
	if usual := m.usual[ep]; usual != nil {
		expected = usual.mean
	} else {
		m.usual[ep] = new(runningMean)
	}
	m.usual[ep].add(got)
	m.spread.add((got - expected) * (got - expected))
	return (got - expected) / (math.Sqrt(m.spread.mean) + 1e-9)
}

func (m *memcon) Spec() policy.Spec {
	spec := policy.Spec{Rule: m.rule.Name, Params: map[string]float64{}}
	for _, arms := range m.states {
		for _, a := range arms {
			spec.Params[a.name] = a.value
		}
	}
	return spec
}
