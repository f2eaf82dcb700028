package train

import (
	"cmp"
	"math/rand/v2"

	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

func init() {
	Register(Method{
		Name: "ppo", Summary: "proximal policy optimisation: several clipped passes over each batch",
		Role: policy.LearnedRole, PerSeed: true, New: newPPO,
	})
}

type ppoOptions struct {
	gradientOptions
	// Epochs is the number of passes over each batch.
	Epochs int `json:"epochs"`
	// Clip is the share by which one batch may move an option's probability.
	Clip float32 `json:"clip"`
	// Lambda is the λ of generalised advantage estimation: 1 trusts the returns alone, and 0 the critic alone. There is a critic
	// only under episode credit without a group.
	Lambda float32 `json:"lambda"`
}

func newPPO(table map[string]any) (Trainer, error) {
	o := ppoOptions{gradientOptions: defaultGradientOptions(), Epochs: 2, Clip: 0.3, Lambda: 1}
	if err := options.Decode(table, &o); err != nil {
		return nil, err
	}
	if err := cmp.Or(
		o.check(), options.InRange("epochs", o.Epochs, 1, 1000),
		options.InRange("clip", o.Clip, 0.001, 100), options.InRange("lambda", o.Lambda, 0, 1),
	); err != nil {
		return nil, err
	}
	return Online(o.Schedule, func(p Problem, rng *rand.Rand) Learner {
		return &ppo{gradient: newGradient(o.gradientOptions, p, rng), options: o}
	})
}

type ppo struct {
	*gradient
	options ppoOptions
	critic  *critic
}

// Learn climbs Σ min(ρ·advantage, clip(ρ, 1−ε, 1+ε)·advantage), where ρ = π/π_old.
func (l *ppo) Learn(batch []*Rollout, done float64) {
	l.begin(batch)
	switch {
	case l.Credit == "entry":
		l.creditEntries(batch, done)
	case l.Group > 1:
		l.creditReturns(batch)
	default:
		l.creditByCritic(batch)
	}
	l.climb(batch, done, l.options.Epochs, l.options.Clip)
}

// creditByCritic estimates A_t = δ_t + γλ A_t+1, with δ_t = r_t + γ V_t+1 − V_t,
// and then trains the critic towards A_t + V_t. Episodes are always played to
// their end, where V is 0.
func (l *ppo) creditByCritic(batch []*Rollout) {
	if l.critic == nil {
		l.critic = newCritic(l.networkOptions, l.rng)
	}
	var sum, choices float32
	for n, r := range batch {
		values := l.critic.values(r, l.networks)
		var advantage float32
		targets := make([]float32, len(r.Choices))
		for t := len(r.Choices) - 1; t >= 0; t-- {
			c := r.Choices[t]
			advantage = c.Reward + l.Gamma*values[t+1] - values[t] + l.Gamma*l.options.Lambda*advantage
			l.advantages[n][c.FirstOption+c.Taken], targets[t] = cmp.Or(r.Weight, 1)*advantage, advantage+values[t]
			sum, choices = sum+advantage, choices+1
		}
		l.critic.expect(r, targets)
	}
	// The critic lags behind a policy that is improving, which would make every choice look good.
	for n, r := range batch {
		for _, c := range r.Choices {
			l.advantages[n][c.FirstOption+c.Taken] -= cmp.Or(r.Weight, 1) * sum / choices
		}
	}
	l.critic.learn(l.Rate)
}
