//go:build peers

package train

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
)

// These benchmarks give the registered learners the problem that python/bench
// gives the peers: 32 normal inputs, 6 actions, and a reward of 1 for the action
// whose input is the largest of the first six. Chance earns 1/6.
const plainInputs, plainContexts = 32, 1 << 14

var (
	plainActions = []policy.Action{0, 1, 2, 3, 4, 5}
	actorKind    = policy.AddPlainKind("actor", plainInputs, plainActions...)
	// A bandit fits nothing for a kind's first action, so this has a seventh that is never offered.
	banditKind = policy.AddPlainKind("bandit", plainInputs, append([]policy.Action{6}, plainActions...)...)
)

// A plainGame stands in for an env.Env.
type plainGame struct {
	kind     policy.Kind
	contexts []float32
	rng      *rand.Rand
	builder  policy.Builder
	state    policy.State
}

func newPlainGame(kind policy.Kind) *plainGame {
	g := &plainGame{kind: kind, contexts: make([]float32, plainContexts*plainInputs), rng: rand.New(rand.NewPCG(1, 1))}
	for i := range g.contexts {
		g.contexts[i] = float32(g.rng.NormFloat64())
	}
	return g
}

// play is Rollout.play, and returns the total reward.
func (g *plainGame) play(r *Rollout, explore Explorer) (total float32) {
	r.Probabilities = r.Probabilities[:0]
	for step := range r.Episode.Events {
		row := g.contexts[g.rng.IntN(plainContexts)*plainInputs:][:plainInputs]
		d, first := g.builder.Plain(g.kind, &g.state, row, plainActions), len(r.Probabilities)
		r.Probabilities = extend(r.Probabilities, len(d.Candidates))
		explore(d, r.Probabilities[first:])
		choice, reward := draw(r.Probabilities[first:], g.rng), float32(0)
		if row[choice] == slices.Max(row[:len(plainActions)]) {
			reward = 1
		}
		r.AddPlain(step, d, choice, reward)
		total += reward
	}
	return total
}

func plainBatch(episodes, steps int) (batch []*Rollout) {
	for range episodes {
		batch = append(batch, &Rollout{Episode: &env.Episode{Episode: &stream.Episode{Events: make([]stream.Event, steps)}}})
	}
	return batch
}

func plainLearner(b *testing.B, name string, table map[string]any) Learner {
	trainer, err := methods[name].New(table)
	if err != nil {
		b.Fatal(err)
	}
	return trainer.(*online).start(Problem{}, rand.New(rand.NewPCG(1, 2)))
}

// learnPlain plays and learns a batch in each iteration. It reports the steps, and their mean reward.
func learnPlain(b *testing.B, l Learner, g *plainGame, batch []*Rollout) {
	var steps, reward float64
	for b.Loop() {
		for _, r := range batch {
			reward += float64(g.play(r, l.Explorer(g.rng)))
			steps += float64(len(r.Choices))
		}
		l.Learn(batch, 0)
	}
	b.ReportMetric(steps, "steps")
	b.ReportMetric(reward/steps, "reward")
	b.ReportMetric(steps/b.Elapsed().Seconds(), "steps/s")
}

// Each of 4 epochs over 2,048 steps has 8 minibatches of 256. The critic makes one such pass.
func BenchmarkPPO(b *testing.B) {
	l := plainLearner(b, "ppo", map[string]any{
		"hidden": []int{64, 64}, "epochs": 4, "minibatches": 8, "credit": "episode",
		"gamma": 0.5, "lambda": 0.95, "clip": 0.2, "rate": 0.003, "entropy": 0.01, "l2": 0, "epsilon": 0,
	})
	// A learner starts out wary of the actions that remove an entry. Here none does, and the peer starts with no such view.
	clear(l.(*ppo).networks[actorKind].offsets)
	learnPlain(b, l, newPlainGame(actorKind), plainBatch(16, 128))
}

func benchmarkBandit(b *testing.B, name string, decisionsBetweenFits int) {
	l, g, opening := plainLearner(b, name, nil), newPlainGame(banditKind), plainBatch(1, 60)
	// The bandits never begin with an untried skip, write, update or forget, so every arm is tried first.
	g.play(opening[0], func(_ *policy.Decision, out []float32) { shareAmongBest(out) })
	l.Learn(opening, 0)
	learnPlain(b, l, g, plainBatch(1, decisionsBetweenFits))
}

func BenchmarkLinUCBEvery256(b *testing.B)   { benchmarkBandit(b, "linucb", 256) }
func BenchmarkLinUCBEvery1(b *testing.B)     { benchmarkBandit(b, "linucb", 1) }
func BenchmarkThompsonEvery256(b *testing.B) { benchmarkBandit(b, "thompson", 256) }
