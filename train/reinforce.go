package train

import (
	"math"
	"math/rand/v2"

	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

func init() {
	Register(Method{
		Name: "reinforce", Summary: "the plain policy gradient: one step for each batch",
		Role: policy.LearnedRole, PerSeed: true, New: newReinforce,
	})
}

func newReinforce(table map[string]any) (Trainer, error) {
	o := defaultGradientOptions()
	o.Minibatches, o.Rate, o.WordRate = 1, 0.03, 3
	if err := options.Decode(table, &o); err != nil {
		return nil, err
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	return Online(o.Schedule, func(p Problem, rng *rand.Rand) Learner { return reinforce{newGradient(o, p, rng)} })
}

type reinforce struct{ *gradient }

// Learn steps along Σ advantage · ∇ln π.
func (l reinforce) Learn(batch []*Rollout, done float64) {
	l.begin(batch)
	if l.Credit == "entry" {
		l.creditEntries(batch, done)
	} else {
		l.creditReturns(batch)
	}
	l.climb(batch, done, 1, math.MaxFloat32)
}
