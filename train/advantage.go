package train

import (
	"cmp"
	"errors"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

type creditOptions struct {
	// Credit is "entry", where a choice earns what its own entry earned, or "episode", where every choice earns the discounted
	// return.
	Credit string `json:"credit"`
	// Gamma discounts an episode's return at each choice.
	Gamma float32 `json:"gamma"`
	// Group is how often each episode is played. From 2, each play is measured against the others.
	Group int `json:"group"`
}

func (o creditOptions) check() error {
	if credits := []string{"entry", "episode"}; !slices.Contains(credits, o.Credit) {
		return options.Unknown("credit", o.Credit, credits)
	}
	if o.Group > 1 && o.Credit != "episode" {
		return errors.New(`group compares the returns of whole plays; set credit = "episode", or remove it`)
	}
	return cmp.Or(options.InRange("gamma", o.Gamma, 0, 1), options.InRange("group", o.Group, 1, 64))
}

// creditEntries gives each option the advantage that its entry showed. Sparing
// an entry worth v is the event "not this option", and
//
//	v ∇ln(1−π) = −v π/(1−π) ∇ln π.
//
// Where the outcome is certain, the option is simply weighed by its probability.
// Keeping an entry is also charged rent for its room, since a large one forces more evictions.
//
// Costs are phased in over the first third of a fit. They show at once, while
// successes are rare until something has been learned, and a policy that takes
// them at face value learns to keep and show nothing. Advantages are scaled, so even a
// small cost makes a full step where it is alone: such a batch then teaches recall nothing.
func (g *gradient) creditEntries(batch []*Rollout, done float64) {
	costs := float32(min(1, 9*done*done))
	rents := map[int]*rent{} // by stream
	each := func(visit func(r *rent, kind policy.Kind, o *env.Option, value, weight float32, advantage *float32)) {
		for n, r := range batch {
			rents[r.stream] = cmp.Or(rents[r.stream], new(rent))
			streamRent := rents[r.stream]
			for b := range r.Blocks {
				for i, end := r.optionsOf(&r.Blocks[b]); i < end; i++ {
					if o := &r.Options[i]; o.Seen > 0 {
						value, weight := o.Gain-costs*o.Cost, cmp.Or(r.Weight, 1)
						if p := r.Probabilities[i]; o.Certain && o.Removes {
							value, weight = -value, weight*p
						} else if o.Removes {
							value, weight = -value, weight*p/max(1-p, 0.1)
						}
						visit(streamRent, r.Blocks[b].Kind, o, value, weight, &g.advantages[n][i])
					}
				}
			}
		}
	}
	forget, skip := uint8(policy.Evict.Output(policy.Forget)), uint8(policy.Draft.Output(policy.Skip))
	teachesRecall := costs == 1
	each(func(r *rent, kind policy.Kind, o *env.Option, value, weight float32, _ *float32) {
		teachesRecall = teachesRecall || kind == policy.Recall && o.Gain > 0
		if kind == policy.Evict && o.Output == forget { // the entries on the verge of eviction
			r.worth, r.room = r.worth-weight*value, r.room+weight*float32(o.Size)*o.Seen
		}
	})
	each(func(r *rent, kind policy.Kind, o *env.Option, value, weight float32, advantage *float32) {
		if kind == policy.Evict {
			value += r.of(o)
		} else if kind == policy.Draft && o.Output == skip && o.Certain {
			value += usualRent * max(0, r.of(o))
		} else if kind == policy.Recall && !teachesRecall {
			return
		}
		*advantage = weight * value
	})
}

// A rent is what held tokens earn.
type rent struct{ worth, room float32 }

// usualRent is the share of the rent that is charged where nothing forces a removal.
const usualRent = 0.05

func (r *rent) of(o *env.Option) float32 {
	return r.worth / max(r.room, 1e-9) * float32(o.Size) * o.Seen
}

// returns gives each choice its discounted return, G_t = r_t + γ G_t+1.
func returns(r *Rollout, gamma float32) []float32 {
	out := make([]float32, len(r.Choices)+1)
	for t := len(r.Choices) - 1; t >= 0; t-- {
		out[t] = r.Choices[t].Reward + gamma*out[t+1]
	}
	return out
}

// creditReturns gives each choice taken its return less a baseline: in a group,
// the mean return of the other plays from the same event on, and otherwise the
// batch's mean for that kind of decision.
func (g *gradient) creditReturns(batch []*Rollout) {
	all := make([][]float32, len(batch))
	sums, counts := make([]float32, len(g.networks)), make([]float32, len(g.networks))
	for n, r := range batch {
		all[n] = returns(r, g.Gamma)
		for _, b := range r.Blocks {
			sums[b.Kind] += all[n][b.FirstChoice]
			counts[b.Kind]++
		}
	}
	for n, r := range batch {
		for _, b := range r.Blocks {
			baseline := sums[b.Kind] / counts[b.Kind]
			if g.Group > 1 {
				first := n - n%g.Group
				baseline = othersReturn(batch[first:][:g.Group], all[first:], n-first, b.Event)
			}
			for t := b.FirstChoice; t < b.FirstChoice+b.Choices; t++ {
				g.advantages[n][r.Choices[t].FirstOption+r.Choices[t].Taken] = cmp.Or(r.Weight, 1) * (all[n][t] - baseline)
			}
		}
	}
}

func othersReturn(group []*Rollout, returns [][]float32, self, event int) (mean float32) {
	for n, r := range group {
		b, _ := slices.BinarySearchFunc(r.Blocks, event, func(b env.Block, event int) int { return b.Event - event })
		if n != self && b < len(r.Blocks) {
			mean += returns[n][r.Blocks[b].FirstChoice] / float32(len(group)-1)
		}
	}
	return mean
}
