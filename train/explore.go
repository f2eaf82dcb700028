package train

import (
	"math/rand/v2"
	"sync"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/policy"
)

// draw samples an index with the given probabilities.
func draw(probabilities []float32, rng *rand.Rand) int {
	left, last := rng.Float32(), 0
	for i, p := range probabilities {
		if p > 0 {
			if left -= p; left < 0 {
				return i
			}
			last = i
		}
	}
	return last
}

// softmax explores with probabilities in proportion to exp(score / temperature).
func softmax(p policy.Policy, temperature float32) Explorer {
	return func(d *policy.Decision, out []float32) {
		p.Score(d, out)
		if temperature != 1 {
			for i := range out {
				out[i] /= temperature
			}
		}
		nn.Softmax(out, out)
	}
}

// floored spreads a share epsilon of the probability evenly, so that a policy that is
// sure of itself on one stream still tries everything on the next.
func floored(explore Explorer, epsilon float32) Explorer {
	return func(d *policy.Decision, out []float32) {
		explore(d, out)
		for i, p := range out {
			out[i] = (1-epsilon)*p + epsilon/float32(len(out))
		}
	}
}

// shareAmongBest turns scores into equal probabilities for the highest.
func shareAmongBest(scores []float32) {
	best, ties := scores[0], float32(0)
	for _, s := range scores {
		if s > best {
			best, ties = s, 1
		} else if s == best {
			ties++
		}
	}
	for i, s := range scores {
		if scores[i] = 0; s == best {
			scores[i] = 1 / ties
		}
	}
}

// nearlyGreedy follows p, with just enough hedging to keep its mistakes in view.
func nearlyGreedy(p policy.Policy) Explorer {
	return hedged(func(d *policy.Decision, out []float32) { out[d.Best(p)] = 1 }, 0.05)
}

// hedged moves a share epsilon of the probability to the candidates that keep an
// entry in view: those that bring one in or, if there are none, the default. What
// is never kept or shown gives no feedback, so without this a wrong belief about
// it would stand for ever.
func hedged(explore Explorer, epsilon float32) Explorer {
	return func(d *policy.Decision, out []float32) {
		explore(d, out)
		if d.Kind == policy.Evict {
			return
		}
		var total float32
		for i := range d.Candidates {
			out[i] *= 1 - epsilon
			total += hedgeWeight(i, &d.Candidates[i])
		}
		if total == 0 {
			out[0] += epsilon
			return
		}
		for i := range d.Candidates {
			if weight := hedgeWeight(i, &d.Candidates[i]); weight > 0 {
				out[i] += epsilon * weight / total
			}
		}
	}
}

func hedgeWeight(position int, c *policy.Candidate) float32 {
	switch {
	case c.Action != policy.Retrieve && c.Action != policy.Create:
		return 0
	case c.Target == nil:
		return 1
	default: // hits come best first
		return 1 / float32(1+position)
	}
}

// freedColumn is the feature that eviction goes by before anything is learned:
// if all entries are worth the same, the largest is worth least per token.
// Without this start, a few long turns flush the store and no reward is ever seen.
var freedColumn = policy.Evict.Column("room.freed")

// startingScore is what an action scores before anything is learned. Entries
// must be written and shown before they can earn anything.
func startingScore(k policy.Kind, output int) float32 {
	switch action := k.Actions()[output]; {
	case k == policy.Evict && action == policy.Update:
		return 16 // shortening loses little, so it comes before forgetting
	case output == 0 || k == policy.Evict || action == policy.Create:
		return 0
	case action == policy.Retrieve:
		return 1
	default:
		return -4
	}
}

// A lazyPolicy compiles the scorer of each kind when it meets that kind. Most streams have few of them.
type lazyPolicy []func() policy.Policy

func compileLazily(scorer func(policy.Kind) *policy.Scorer) (p lazyPolicy) {
	for _, k := range policy.Kinds() {
		p = append(p, sync.OnceValue(func() policy.Policy {
			compiled, err := policy.Model{k.String(): scorer(k)}.Compile()
			if err != nil {
				panic(err) // the shape of a scorer made here is right by construction
			}
			return compiled
		}))
	}
	return p
}

func (p lazyPolicy) Score(d *policy.Decision, out []float32) { p[d.Kind]().Score(d, out) }
