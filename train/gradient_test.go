package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/policy"
)

// surrogate computes Σ a·π/π_old + β·entropy for one kind of decision, from the definition.
func surrogate(n *network, r *Rollout, advantages []float32, beta float64) (sum float64) {
	var work nn.Workspace
	for _, block := range r.Blocks {
		if block.Kind != n.kind {
			continue
		}
		out := n.mlp.Forward(&work, n.add(nil, r.Features(&block)), block.Rows)
		for _, c := range r.Choices[block.FirstChoice:][:block.Choices] {
			var odds []float64
			var total float64
			for _, o := range r.Options[c.FirstOption:][:c.Options] {
				score := math.Exp(float64(out[int(o.Row)*len(n.offsets)+int(o.Output)] + n.offsets[o.Output]))
				odds, total = append(odds, score), total+score
			}
			for i, score := range odds {
				p, at := score/total, c.FirstOption+i
				sum += float64(advantages[at])*p/float64(r.Probabilities[at]) - beta*p*math.Log(p)
			}
		}
	}
	return sum
}

func TestThePolicyGradientMatchesFiniteDifferences(t *testing.T) {
	const beta, step = 0.3, 2e-4 // a longer step crosses the kinks of ReLU
	s, rng := needles(t, 1, 1, false), rand.New(rand.NewPCG(1, 1))
	g := newGradient(defaultGradientOptions(), Problem{}, rng)
	r := &Rollout{Episode: s.Train[0]}
	for recalls := false; !recalls; { // an untrained policy may keep nothing that is asked about
		if err := r.play(t.Context(), s.Config, g.Explorer(rng), rng); err != nil {
			t.Fatal(err)
		}
		recalls = slices.ContainsFunc(r.Blocks, func(b env.Block) bool { return b.Kind == policy.Recall })
	}
	g.begin([]*Rollout{r})
	for i, p := range r.Probabilities {
		g.advantages[0][i] = p * float32(rng.NormFloat64())
	}
	g.gather([]*Rollout{r})
	checked := 0
	for kind, lessons := range g.lessons {
		if len(lessons) == 0 {
			continue
		}
		n := g.networks[kind]
		n.mlp.Init(rng, 1)
		g.differentiate(n, lessons, objective{advantage: 1, entropy: beta, clip: math.MaxFloat32})
		slopes := slices.Clone(n.grad)
		var miss, size float64
		for _, i := range rng.Perm(len(slopes))[:200] {
			was := n.mlp.Params[i]
			n.mlp.Params[i] = was + step
			above := surrogate(n, r, g.advantages[0], beta)
			n.mlp.Params[i] = was - step
			want := -(above - surrogate(n, r, g.advantages[0], beta)) / (2 * step)
			n.mlp.Params[i] = was
			miss, size = miss+math.Abs(float64(slopes[i])-want), size+math.Abs(want)
		}
		if checked++; !(miss < 0.02*size) {
			t.Errorf("%s: the gradient is off by %.3g in %.3g", n.kind, miss, size)
		}
	}
	if checked < 3 {
		t.Errorf("only %d kinds of decision were met", checked)
	}
}

func TestEarlyCostsAloneDoNotTeachAPolicyToShowNothing(t *testing.T) {
	for _, c := range []struct {
		gain    float32
		done    float64
		teaches bool
	}{{0, 0.1, false}, {1, 0.1, true}, {0, 0.5, true}} {
		r := &Rollout{Probabilities: []float32{0.5, 0.5}, Trajectory: env.Trajectory{
			Blocks:  []env.Block{{Kind: policy.Recall, Choices: 1}},
			Choices: []env.Choice{{Options: 2}},
			Options: []env.Option{{Seen: 1, Cost: 0.01}, {Seen: 1, Gain: c.gain}},
		}}
		g := gradient{advantages: [][]float32{{0, 0}}}
		if g.creditEntries([]*Rollout{r}, c.done); (g.advantages[0][0] < 0) != c.teaches {
			t.Errorf("%+v: the advantages are %v", c, g.advantages[0])
		}
	}
}
