package train

import (
	"math/rand/v2"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/policy"
)

// A critic estimates the return still to come at a choice, from the mean of the
// rows on offer and the share of the episode that is left. It never acts, so it
// may know how long the episode is.
type critic struct {
	kinds []*criticKind
	rng   *rand.Rand
	unit  float32 // the size of a typical return, set from the first episode with any

	x, dOut, grad []float32 // room
}

type criticKind struct {
	mlp             *nn.MLP
	adam            nn.Adam
	work            nn.Workspace
	states, targets []float32
}

func newCritic(o networkOptions, rng *rand.Rand) *critic {
	c := &critic{rng: rng}
	for _, k := range policy.Kinds() {
		mlp := nn.New(slices.Concat([]int{len(k.Features()) + 1}, o.Hidden, []int{1})...)
		mlp.Init(rng, 0)
		c.kinds = append(c.kinds, &criticKind{mlp: mlp})
	}
	return c
}

// values returns an estimate for each choice and a final 0, and keeps the states for learn.
func (c *critic) values(r *Rollout, scalers networks) []float32 {
	firsts := make([]int, len(c.kinds))
	for kind, k := range c.kinds {
		firsts[kind] = len(k.states)
	}
	for b := range r.Blocks {
		block := &r.Blocks[b]
		k, s, rows := c.kinds[block.Kind], scalers[block.Kind], r.Features(block)
		width := len(s.mean)
		for _, choice := range r.Choices[block.FirstChoice:][:block.Choices] {
			k.states = extend(k.states, width)
			state := k.states[len(k.states)-width:]
			for _, o := range r.Options[choice.FirstOption:][:choice.Options] {
				nn.Axpy(1/float32(choice.Options), rows[int(o.Row)*width:][:width], state)
			}
			s.standardise(state, state)
			k.states = append(k.states, 1-float32(block.Event)/float32(len(r.Episode.Events)))
		}
	}
	// One pass for each kind is much faster than one for each block.
	outputs, values := make([][]float32, len(c.kinds)), make([]float32, len(r.Choices)+1)
	for kind, k := range c.kinds {
		if states := k.states[firsts[kind]:]; len(states) > 0 {
			outputs[kind] = k.mlp.Forward(&k.work, states, len(states)/k.mlp.Sizes[0])
		}
	}
	for _, b := range r.Blocks {
		for i, output := range outputs[b.Kind][:b.Choices] {
			values[b.FirstChoice+i] = c.unit * output
		}
		outputs[b.Kind] = outputs[b.Kind][b.Choices:]
	}
	return values
}

// expect gives the targets for the choices last passed to values.
func (c *critic) expect(r *Rollout, targets []float32) {
	if c.unit == 0 && len(targets) > 0 {
		c.unit = max(slices.Max(targets), -slices.Min(targets))
	}
	for _, b := range r.Blocks {
		c.kinds[b.Kind].targets = append(c.kinds[b.Kind].targets, targets[b.FirstChoice:][:b.Choices]...)
	}
}

// learn descends the squared error, and forgets the states. It makes one pass, since more would fit the returns' noise.
func (c *critic) learn(rate float32) {
	const minibatch = 256
	for _, k := range c.kinds {
		if k.adam.Rate = rate; c.unit > 0 {
			for picked := range slices.Chunk(c.rng.Perm(len(k.targets)), minibatch) {
				c.x, c.dOut, c.grad = c.x[:0], c.dOut[:0], extend(c.grad[:0], len(k.mlp.Params))
				for _, i := range picked {
					c.x = append(c.x, k.states[i*k.mlp.Sizes[0]:][:k.mlp.Sizes[0]]...)
				}
				for i, value := range k.mlp.Forward(&k.work, c.x, len(picked)) {
					c.dOut = append(c.dOut, (value-k.targets[picked[i]]/c.unit)/float32(len(picked)))
				}
				k.mlp.Backward(&k.work, c.dOut, c.grad)
				k.adam.Step(k.mlp.Params, c.grad)
			}
		}
		k.states, k.targets = k.states[:0], k.targets[:0]
	}
}
