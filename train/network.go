package train

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// networkOptions are shared by the learners that train an MLP.
type networkOptions struct {
	// Hidden lists the units in each hidden layer. An empty list gives a linear model.
	Hidden []int `json:"hidden"`
	// Rate is Adam's step size, which falls to near zero over a fit.
	Rate float32 `json:"rate"`
	// WordRate is the step size of plain descent on the word weights, which falls likewise.
	WordRate float32 `json:"word_rate"`
}

func (o networkOptions) check() error {
	err := cmp.Or(
		options.InRange("the number of hidden layers", len(o.Hidden), 0, 8),
		options.InRange("rate", o.Rate, 0, 1),
		options.InRange("word_rate", o.WordRate, 0, 1000),
	)
	for _, units := range o.Hidden {
		err = cmp.Or(err, options.InRange("hidden", units, 1, 1024))
	}
	return err
}

// annealed is the share of the step size left when a share of the fit is done.
func annealed(done float64) float32 { return float32(min(1, 0.03+1.5*(1-done))) }

// A network is the trainable scorer of one kind of decision.
type network struct {
	scaler
	mlp     *nn.MLP
	weights policy.WordWeights // nil until a row has words
	offsets []float32          // added to the outputs, and not trained

	bypassed bool
	// prior is the weight of an entry's information in its worth, towards which the penalty pulls.
	prior float32

	adam          nn.Adam
	work          nn.Workspace
	x, dOut, grad []float32
}

// networks holds a network for each policy.Kind.
type networks []*network

func newNetworks(o networkOptions, without []string, rng *rand.Rand) (all networks) {
	for _, k := range policy.Kinds() {
		n := &network{scaler: newScaler(k, without)}
		n.mlp = nn.New(slices.Concat([]int{len(k.Features())}, o.Hidden, []int{len(k.Actions())})...)
		n.mlp.Init(rng, 0)
		for output := range k.Actions() {
			n.offsets = append(n.offsets, startingScore(k, output))
		}
		all = append(all, n)
	}
	return all
}

// bypass makes a unit of a single hidden layer into a linear path to each output,
// by holding it always active with an outgoing weight of 1. A penalty on weights
// then shrinks a network with little data to a ridge regression, not to nothing.
func (n *network) bypass() {
	if len(n.mlp.Sizes) != 3 || n.mlp.Sizes[1] < len(n.offsets) {
		return
	}
	const lift = 32
	_, hiddenBias := n.mlp.Layer(0)
	weights, bias := n.mlp.Layer(1)
	for output := 1; output < len(bias); output++ {
		outgoing := weights[(output-1)*len(bias):][:len(bias)]
		clear(outgoing)
		outgoing[output], bias[output] = 1, -lift
		if !n.bypassed {
			hiddenBias[output-1] = lift
			for input := range n.mean {
				n.mlp.Params[input*len(hiddenBias)+output-1] = 0
			}
		}
	}
	n.bypassed = true
}

// refit takes a batch into the scaler, and changes the first layer so that no output moves.
// The exception is a feature whose spread has leapt, as on a new stream. Its weights were fitted
// to a sliver of its range and would swamp the rest, so they keep their size instead.
func (n *network) refit(batch []*Rollout) {
	moved := n.fit(batch)
	weights, bias := n.mlp.Layer(0)
	for i, gain := range moved.gain {
		outgoing := weights[i*len(bias):][:len(bias)]
		offset := moved.offset[i]
		if leap := float32(2); gain > leap {
			gain, offset = 1, offset/gain
		}
		nn.Axpy(offset, outgoing, bias)
		for j := range outgoing {
			outgoing[j] *= gain
		}
	}
}

// given is the part of a row's scores that is not learned by the layers: its words
// and, in an eviction, the log of the tokens freed. So the layers learn an entry's
// worth, and that is divided by its size exactly.
func (n *network) given(row []float32, words []uint16) float32 {
	if n.kind == policy.Evict {
		return n.weights.Sum(words) + row[freedColumn]
	}
	return n.weights.Sum(words)
}

// scorerOf shares the word weights with the network.
func (all networks) scorerOf(k policy.Kind) *policy.Scorer {
	n := all[k]
	layers := make([]policy.Layer, len(n.mlp.Sizes)-1)
	for i := range layers {
		weights, bias := n.mlp.Layer(i)
		layers[i] = policy.Layer{Weights: slices.Clone(weights), Bias: slices.Clone(bias)}
	}
	nn.Axpy(1, n.offsets, layers[len(layers)-1].Bias)
	s := n.scorer(layers, n.weights)
	s.PerToken = k == policy.Evict
	return s
}

// Spec leaves out the kinds of decision that training never met.
func (all networks) Spec() policy.Spec {
	m := policy.Model{}
	for _, n := range all {
		if n.fitted {
			m[n.kind.String()] = all.scorerOf(n.kind)
		}
	}
	return detach(m)
}

// adopt takes over a model's weights, if it has the same features and layers
// and uses no feature that is switched off here.
func (all networks) adopt(start *policy.Spec) bool {
	for _, n := range all {
		theirs, ours := start.Model[n.kind.String()], all.scorerOf(n.kind)
		sameSize := func(a, b policy.Layer) bool { return len(a.Bias) == len(b.Bias) }
		switchedOff := slices.Contains(n.scale, 0) || !n.words
		if start.Model == nil || start.Part(n.kind) != start || switchedOff ||
			theirs != nil && (!slices.Equal(theirs.Features, ours.Features) || theirs.PerToken != ours.PerToken ||
				!slices.EqualFunc(theirs.Layers, ours.Layers, sameSize)) {
			return false
		}
	}
	for _, n := range all {
		if theirs := start.Model[n.kind.String()]; theirs != nil {
			n.mean, n.scale, n.weights, n.fitted = slices.Clone(theirs.Mean), slices.Clone(theirs.Scale), slices.Clone(theirs.Words), true
			n.least, n.most = slices.Clone(theirs.Least), slices.Clone(theirs.Most)
			clear(n.offsets)
			for i, l := range theirs.Layers {
				weights, bias := n.mlp.Layer(i)
				copy(weights, l.Weights)
				copy(bias, l.Bias)
			}
		}
	}
	return true
}

// forward returns the outputs for the standardised rows in n.x, without offsets
// or words, and clears n.dOut for their gradients.
func (n *network) forward() []float32 {
	out := n.mlp.Forward(&n.work, n.x, len(n.x)/len(n.mean))
	n.dOut = extend(n.dOut[:0], len(out))
	return out
}

// backward adds the gradient for n.dOut to n.grad.
func (n *network) backward() {
	n.grad = extend(n.grad, len(n.mlp.Params)-len(n.grad))
	n.mlp.Backward(&n.work, n.dOut, n.grad)
}

// step descends n.grad plus the gradient of ½ l2 ‖weights‖², and clears it.
func (n *network) step(rate, l2 float32) {
	gradient := nn.MLP{Sizes: n.mlp.Sizes, Params: n.grad}
	for i := range len(n.mlp.Sizes) - 1 {
		weights, _ := n.mlp.Layer(i)
		into, _ := gradient.Layer(i)
		if nn.Axpy(l2, weights, into); i == 0 && n.prior > 0 {
			n.lean(l2, weights, into)
		}
	}
	n.adam.Rate = rate
	n.adam.Step(n.mlp.Params, n.grad)
	clear(n.grad)
}

var informationColumn, userColumn = policy.Evict.Column("novelty.information"), policy.Evict.Column("form.user")

// lean changes the penalty on the linear path to forgetting. With all weights at zero, every entry is
// worth the same and the shortest are kept, which is a poor guess on new data. And a
// penalty on the speaker's weight would be made up for by whatever marks an assistant's style.
func (n *network) lean(l2 float32, weights, gradient []float32) {
	units, unit := n.mlp.Sizes[1], policy.Evict.Output(policy.Forget)
	if n.bypassed {
		unit--
	}
	if scale := n.scale[informationColumn]; scale > 0 {
		gradient[informationColumn*units+unit] += l2 * n.prior / scale
	}
	gradient[userColumn*units+unit] -= l2 * weights[userColumn*units+unit]
}

// nudgeWords changes weights so as to raise Sum(words) by amount.
func nudgeWords(weights *policy.WordWeights, words []uint16, amount float32) {
	if len(words) == 0 {
		return
	}
	if *weights == nil {
		*weights = policy.NewWordWeights()
	}
	amount /= float32(math.Sqrt(float64(len(words))))
	for _, word := range words {
		(*weights)[word] += amount
	}
}

// shrinkWords takes a share off every weight.
func shrinkWords(weights policy.WordWeights, share float32) {
	for i, w := range weights {
		if w *= 1 - min(share, 1); -1e-9 < w && w < 1e-9 {
			w = 0 // denormals are slow
		}
		weights[i] = w
	}
}
