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

	// Room for the lessons, and for one minibatch.
	bids                       []bid
	words                      [][]uint16
	logits, shares, wordSlopes []float32
}

// A lesson is what a pass needs of a block. It is compact, since passes take lessons in random order.
type lesson struct {
	rows  []float32
	words [][]uint16 // by row
	bids  []bid
}

// A bid is an option in a lesson.
type bid struct {
	cell                   int32 // among the outputs of the lesson's rows
	options                int32 // of its choice
	advantage, probability float32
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
	pace, goal := annealed(done), objective{clip: clip, imitates: batch[0].Demonstration}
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
				goal.advantage, goal.entropy = 1/(share*mass.advantage), g.Entropy/(share*mass.choices)
				g.differentiate(n, minibatch, goal)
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
	g.lessons = extend(g.lessons, len(g.networks)-len(g.lessons))
	for kind := range g.lessons {
		g.lessons[kind] = g.lessons[kind][:0]
	}
	g.bids, g.words = g.bids[:0], g.words[:0]
	for i, r := range batch {
		for b := range r.Blocks {
			block := &r.Blocks[b]
			var sum float32
			first, end := r.optionsOf(block)
			for _, a := range g.advantages[i][first:end] {
				sum += max(a, -a)
			}
			if sum > 0 {
				g.lessons[block.Kind] = append(g.lessons[block.Kind], g.lessonOf(r, block, g.advantages[i]))
				masses[block.Kind].advantage += sum
				masses[block.Kind].choices += float32(block.Choices)
			}
		}
	}
	return masses
}

func (g *gradient) lessonOf(r *Rollout, block *env.Block, advantages []float32) lesson {
	bids, words, outputs := len(g.bids), len(g.words), int32(len(block.Kind.Actions()))
	for _, c := range r.Choices[block.FirstChoice:][:block.Choices] {
		for i := c.FirstOption; i < c.FirstOption+c.Options; i++ {
			o := &r.Options[i]
			g.bids = append(g.bids, bid{o.Row*outputs + int32(o.Output), int32(c.Options), advantages[i], r.Probabilities[i]})
		}
	}
	for row := range int32(block.Rows) {
		g.words = append(g.words, r.Words(block, row))
	}
	return lesson{r.Features(block), g.words[words:], g.bids[bids:]}
}

// An objective weighs the advantages and the entropy of a minibatch.
type objective struct {
	advantage, entropy, clip float32
	imitates                 bool // it climbs the log-likelihood
}

// differentiate adds to n.grad the gradient of minus the objective, and leaves its slope by
// each row's word weights in g.wordSlopes. It takes few enough rows at a time to keep them in the cache.
func (g *gradient) differentiate(n *network, lessons []lesson, goal objective) {
	const mostValues, ahead = 1 << 14, 4
	g.wordSlopes = g.wordSlopes[:0]
	for len(lessons) > 0 {
		taken := 0
		for n.x = n.x[:0]; taken < len(lessons) && len(n.x) < mostValues; taken++ {
			next := &lessons[min(taken+ahead, len(lessons)-1)]
			nn.Prefetch(next.rows)
			nn.Prefetch(next.words)
			nn.Prefetch(next.bids)
			n.x = n.add(n.x, lessons[taken].rows)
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
	scores, outputs := n.forward(), len(n.offsets)
	// Each step is done for all choices before the next, so that the processor can overlap them.
	logits := g.logits[:0]
	for i := range lessons {
		l := &lessons[i]
		for row, words := range l.words {
			given, scores := n.given(l.rows[row*len(n.mean):], words), scores[row*outputs:][:outputs]
			for output, offset := range n.offsets[1:] {
				scores[1+output] += offset + given
			}
		}
		for _, b := range l.bids {
			logits = append(logits, scores[b.cell])
		}
		scores = scores[len(l.words)*outputs:]
	}
	g.logits, g.shares = logits, extend(g.shares[:0], len(logits))
	shares := g.shares
	for i := range lessons {
		for bids := lessons[i].bids; len(bids) > 0; {
			size := bids[0].options
			nn.Softmax(logits[:size], shares[:size])
			bids, logits, shares = bids[size:], logits[size:], shares[size:]
		}
	}
	logits, shares, dOut := g.logits, g.shares, n.dOut
	for i := range lessons {
		for bids := lessons[i].bids; len(bids) > 0; {
			size := bids[0].options
			goal.addSlopes(bids[:size], logits[:size], shares[:size], dOut)
			bids, logits, shares = bids[size:], logits[size:], shares[size:]
		}
		dOut = dOut[len(lessons[i].words)*outputs:]
	}
}

// addSlopes adds to dOut the gradient of minus the objective of one choice, where p is the softmax of its logits.
func (o *objective) addSlopes(bids []bid, logits, p, dOut []float32) {
	var pull, meanLogit float32
	for i, b := range bids {
		if meanLogit += p[i] * logits[i]; b.advantage == 0 {
			continue
		}
		ratio := float32(1)
		if !o.imitates {
			ratio = p[i] / b.probability
		}
		if b.advantage > 0 && ratio <= 1+o.clip || b.advantage < 0 && ratio >= 1-o.clip {
			slope := o.advantage * b.advantage * ratio
			dOut[b.cell] -= slope
			pull += slope
		}
	}
	// ∂entropy/∂logit_i = −p_i (logit_i − Σ p·logit)
	for i, b := range bids {
		dOut[b.cell] += p[i] * (pull + o.entropy*(logits[i]-meanLogit))
	}
}

func (g *gradient) moveWords(n *network, lessons []lesson, rate float32) {
	if !n.words || rate == 0 {
		return
	}
	slopes := g.wordSlopes
	for i := range lessons {
		for row, words := range lessons[i].words {
			if len(words) > 0 && math.Abs(float64(slopes[row])) > 1e-6 {
				nudgeWords(&n.weights, words, -rate*slopes[row])
			}
		}
		slopes = slopes[len(lessons[i].words):]
	}
}

// optionsOf returns the range of a block's options.
func (r *Rollout) optionsOf(b *env.Block) (first, end int) {
	last := r.Choices[b.FirstChoice+b.Choices-1]
	return r.Choices[b.FirstChoice].FirstOption, last.FirstOption + last.Options
}
