package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// gradientOptions are shared by the policy gradients.
type gradientOptions struct {
	Schedule
	networkOptions
	creditOptions
	// Entropy weighs the bonus for keeping choices open. Advantages are scaled to a mean size of 1 per choice.
	Entropy float32 `json:"entropy"`
	// L2 weighs the penalty on the network's weights.
	L2 float32 `json:"l2"`
	// WordL2 weighs the penalty on the word weights.
	WordL2 float32 `json:"word_l2"`
	// Epsilon is the chance of a choice at random, whatever the policy says.
	Epsilon float32 `json:"epsilon"`
	// Minibatches is the number of steps in one pass over a batch.
	Minibatches int `json:"minibatches"`
}

func defaultGradientOptions() gradientOptions {
	return gradientOptions{
		Schedule:       DefaultSchedule(),
		networkOptions: networkOptions{Hidden: []int{16}, Rate: 0.01, WordRate: 1},
		creditOptions:  creditOptions{Credit: "entry", Gamma: 1, Group: 1},
		Entropy:        0.01, L2: 0.005, WordL2: 0.003, Epsilon: 0.01, Minibatches: 2,
	}
}

func (o *gradientOptions) check() error {
	o.repeats = o.Group
	return cmp.Or(
		o.networkOptions.check(), o.creditOptions.check(),
		options.InRange("entropy", o.Entropy, 0, 100), options.InRange("minibatches", o.Minibatches, 1, 10_000),
		options.InRange("l2", o.L2, 0, 100), options.InRange("word_l2", o.WordL2, 0, 100), options.InRange("epsilon", o.Epsilon, 0, 1),
	)
}

// A gradient is a softmax policy over candidates, and the machinery to climb
//
//	Σ_options a · π(option)/π_old(option) + β · entropy
//
// where a is the option's advantage.
type gradient struct {
	gradientOptions
	networks
	rng        *rand.Rand
	explorer   Explorer
	advantages [][]float32 // by rollout and option
	lessons    [][]lesson  // by kind

	logits, slopes, wordSlopes []float32
}

// A lesson is a block with its options' advantages.
type lesson struct {
	*Rollout
	block      *env.Block
	advantages []float32
}

func newGradient(o gradientOptions, p Problem, rng *rand.Rand) *gradient {
	return &gradient{gradientOptions: o, networks: newNetworks(o.networkOptions, p.WithoutFeatures, rng), rng: rng}
}

func (g *gradient) inherit(start *policy.Spec) bool { return g.adopt(start) }

// reopen readies the policy for another fit. By the end of one it is so sure of itself
// that a gradient could hardly move it, so its logits are shrunk.
func (g *gradient) reopen() {
	const kept = 0.2
	for _, n := range g.networks {
		weights, bias := n.mlp.Layer(len(n.mlp.Sizes) - 2)
		nn.Axpy(kept-1, weights, weights)
		nn.Axpy(kept-1, bias, bias)
		shrinkWords(n.weights, 1-kept)
		n.adam = nn.Adam{}
	}
	g.explorer = nil
}

func (g *gradient) Explorer(*rand.Rand) Explorer {
	if g.explorer == nil {
		g.explorer = floored(softmax(compileLazily(g.scorerOf), 1), g.Epsilon)
	}
	return g.explorer
}

// begin readies the scalers and a zero advantage for every option of a batch.
func (g *gradient) begin(batch []*Rollout) {
	for _, n := range g.networks {
		n.refit(batch)
	}
	g.advantages = extend(g.advantages, max(0, len(batch)-len(g.advantages)))
	for i, r := range batch {
		g.advantages[i] = extend(g.advantages[i][:0], len(r.Options))
	}
}

// climb makes passes over a batch. An option whose probability has moved by more
// than the share clip, in the direction of its advantage, is pushed no further.
func (g *gradient) climb(batch []*Rollout, done float64, passes int, clip float32) {
	if batch[0].Demonstration {
		const imitationPasses = 8
		passes = imitationPasses
		for i, r := range batch {
			copy(g.advantages[i], r.Probabilities)
		}
	}
	pace := annealed(done)
	for kind, mass := range g.gather(batch) {
		n, lessons := g.networks[kind], g.lessons[kind]
		if mass.advantage == 0 {
			continue
		}
		size := (len(lessons) + g.Minibatches - 1) / g.Minibatches
		for range passes {
			g.rng.Shuffle(len(lessons), func(a, b int) { lessons[a], lessons[b] = lessons[b], lessons[a] })
			for minibatch := range slices.Chunk(lessons, size) {
				share := float32(len(minibatch)) / float32(len(lessons))
				g.differentiate(n, minibatch, objective{1 / (share * mass.advantage), g.Entropy / (share * mass.choices), clip})
				g.moveWords(n, minibatch, pace*g.WordRate)
				n.step(pace*g.Rate, g.L2)
			}
			shrinkWords(n.weights, pace*g.WordRate*g.WordL2*float32(g.Minibatches))
		}
	}
	g.explorer = nil
}

type mass struct{ advantage, choices float32 }

// gather sorts the blocks that have something to teach by kind, and totals them.
func (g *gradient) gather(batch []*Rollout) []mass {
	masses := make([]mass, len(g.networks))
	g.lessons = extend(g.lessons[:0], len(g.networks))
	for i, r := range batch {
		for b := range r.Blocks {
			block := &r.Blocks[b]
			var sum float32
			first, end := r.optionsOf(block)
			for _, a := range g.advantages[i][first:end] {
				sum += max(a, -a)
			}
			if sum > 0 {
				g.lessons[block.Kind] = append(g.lessons[block.Kind], lesson{r, block, g.advantages[i]})
				masses[block.Kind].advantage += sum
				masses[block.Kind].choices += float32(block.Choices)
			}
		}
	}
	return masses
}

// An objective weighs the advantages and the entropy of a minibatch.
type objective struct{ advantage, entropy, clip float32 }

// differentiate adds to n.grad the gradient of minus the objective, and leaves its slope by
// each row's word weights in g.wordSlopes. It takes few enough rows at a time to keep them in the cache.
func (g *gradient) differentiate(n *network, lessons []lesson, goal objective) {
	const mostValues = 1 << 14
	g.wordSlopes = g.wordSlopes[:0]
	for len(lessons) > 0 {
		taken := 0
		for n.x = n.x[:0]; taken < len(lessons) && len(n.x) < mostValues; taken++ {
			n.x = n.add(n.x, lessons[taken].Features(lessons[taken].block))
		}
		g.slopesByOutput(n, lessons[:taken], goal)
		n.backward()
		for row := range slices.Chunk(n.dOut, len(n.offsets)) {
			var slope float32
			for _, d := range row[1:] {
				slope += d
			}
			g.wordSlopes = append(g.wordSlopes, slope)
		}
		lessons = lessons[taken:]
	}
}

// slopesByOutput leaves in n.dOut the gradient for lessons whose rows are in n.x.
func (g *gradient) slopesByOutput(n *network, lessons []lesson, goal objective) {
	out, outputs, start := n.forward(), len(n.offsets), 0
	for _, l := range lessons {
		scores, dOut := out[start:][:l.block.Rows*outputs], n.dOut[start:]
		rows := l.Features(l.block)
		for row := range l.block.Rows {
			given := n.given(rows[row*len(n.mean):], l.Words(l.block, int32(row)))
			for output := 1; output < outputs; output++ {
				scores[row*outputs+output] += n.offsets[output] + given
			}
		}
		for _, c := range l.Choices[l.block.FirstChoice:][:l.block.Choices] {
			offered := l.Options[c.FirstOption:][:c.Options]
			g.logits = g.logits[:0]
			for i := range offered {
				g.logits = append(g.logits, scores[int(offered[i].Row)*outputs+int(offered[i].Output)])
			}
			for i, slope := range g.slopesOf(l, c, goal) {
				dOut[int(offered[i].Row)*outputs+int(offered[i].Output)] -= slope
			}
		}
		start += len(scores)
	}
}

// slopesOf returns the derivative of one choice's objective by each of g.logits.
func (g *gradient) slopesOf(l lesson, c env.Choice, goal objective) []float32 {
	g.slopes = extend(g.slopes[:0], 2*c.Options)
	slopes, p := g.slopes[:c.Options], g.slopes[c.Options:]
	nn.Softmax(g.logits, p)
	var pull float32
	for i, a := range l.advantages[c.FirstOption:][:c.Options] {
		if a == 0 {
			continue
		}
		ratio := float32(1) // imitation climbs the log-likelihood
		if !l.Demonstration {
			ratio = p[i] / l.Probabilities[c.FirstOption+i]
		}
		if a > 0 && ratio <= 1+goal.clip || a < 0 && ratio >= 1-goal.clip {
			slopes[i] = goal.advantage * a * ratio
			pull += slopes[i]
		}
	}
	// ∂entropy/∂logit_i = −p_i (logit_i − Σ p·logit)
	meanLogit := nn.Dot(p, g.logits)
	for i := range slopes {
		slopes[i] -= p[i] * (pull + goal.entropy*(g.logits[i]-meanLogit))
	}
	return slopes
}

func (g *gradient) moveWords(n *network, lessons []lesson, rate float32) {
	if !n.words || rate == 0 {
		return
	}
	slopes := g.wordSlopes
	for _, l := range lessons {
		for row, slope := range slopes[:l.block.Rows] {
			if math.Abs(float64(slope)) > 1e-6 {
				nudgeWords(&n.weights, l.Words(l.block, int32(row)), -rate*slope)
			}
		}
		slopes = slopes[l.block.Rows:]
	}
}

// optionsOf returns the range of a block's options.
func (r *Rollout) optionsOf(b *env.Block) (first, end int) {
	last := r.Choices[b.FirstChoice+b.Choices-1]
	return r.Choices[b.FirstChoice].FirstOption, last.FirstOption + last.Options
}
