package train

import (
	"iter"
	"math/rand/v2"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/policy"
)

// An observation is an option whose outcome is known, with its row.
type observation struct {
	*env.Option
	kind  policy.Kind
	row   []float32
	words []uint16
}

// observations yields what a rollout shows about the worth of its options. An
// entry spared at hundreds of evictions is still one outcome, so one of those is
// drawn; and a hit offered again and again for one question counts once.
func observations(r *Rollout, rng *rand.Rand) iter.Seq[observation] {
	return func(yield func(observation) bool) {
		type sparing struct {
			observation
			times int
		}
		var spared []sparing // by entry and output
		var counted []bool   // by row and output
		for b := range r.Blocks {
			block := &r.Blocks[b]
			width, outputs := len(block.Kind.Features()), len(block.Kind.Actions())
			counted = extend(counted[:0], block.Rows*outputs)
			for i, end := r.optionsOf(block); i < end; i++ {
				o := &r.Options[i]
				cell := int(o.Row)*outputs + int(o.Output)
				if o.Seen == 0 || o.Output == 0 || counted[cell] {
					continue
				}
				counted[cell] = true
				seen := observation{o, block.Kind, r.Features(block)[int(o.Row)*width:][:width], r.Words(block, o.Row)}
				if block.Kind != policy.Evict {
					if !yield(seen) {
						return
					}
					continue
				}
				at := int(o.Entry)*(outputs-1) + int(o.Output) - 1
				spared = extend(spared, max(0, at+1-len(spared)))
				if s := &spared[at]; rng.IntN(s.times+1) == 0 {
					s.observation = seen
				}
				spared[at].times++
			}
		}
		for _, s := range spared {
			if s.times > 0 && !yield(s.observation) {
				return
			}
		}
	}
}
