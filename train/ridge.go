package train

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// linearOptions are shared by the linear bandits.
type linearOptions struct {
	Schedule
	// Alpha scales exploration, in standard errors of the estimate.
	Alpha float64 `json:"alpha"`
	// Ridge is the penalty λ in A = λI + Σ x xᵀ.
	Ridge float64 `json:"ridge"`
	// WordRate is the step size of the word weights, which are fitted to what
	// the other features leave unexplained and take no part in exploring.
	WordRate float32 `json:"word_rate"`
	// Caution is how many standard deviations of the outcomes a removal that
	// nothing forces must be expected to gain.
	Caution float64 `json:"caution"`
	// Epsilon is the chance, while exploring, of sparing or retrieving an entry whatever its score.
	Epsilon float32 `json:"epsilon"`
}

func newLinear(table map[string]any, with func(*linear) Learner) (Trainer, error) {
	o := linearOptions{Schedule: DefaultSchedule(), Alpha: 1, Ridge: 100, WordRate: 0.003, Caution: 0.8, Epsilon: 0.1}
	if err := options.Decode(table, &o); err != nil {
		return nil, err
	}
	if err := cmp.Or(
		options.InRange("alpha", o.Alpha, 0, 100), options.InRange("ridge", o.Ridge, 1e-3, 1e9),
		options.InRange("word_rate", o.WordRate, 0, 1), options.InRange("caution", o.Caution, 0, 100),
		options.InRange("epsilon", o.Epsilon, 0, 1),
	); err != nil {
		return nil, err
	}
	return Online(o.Schedule, func(p Problem, rng *rand.Rand) Learner {
		l := &linear{linearOptions: o, rng: rng}
		for _, k := range policy.Kinds() {
			l.kinds = append(l.kinds, &linearKind{scaler: newScaler(k, p.WithoutFeatures), arms: make([]*ridge, len(k.Actions()))})
		}
		return with(l)
	})
}

// linear estimates the entry credit of each action by ridge regression.
type linear struct {
	linearOptions
	kinds []*linearKind
	rng   *rand.Rand
}

type linearKind struct {
	scaler
	arms    []*ridge // by output; nil for the default and for what is untried
	weights policy.WordWeights
}

// A ridge is one regression, over a standardised row and a constant.
type ridge struct {
	a               *mat.SymDense     // λI + Σ w x xᵀ
	b, theta        []float64         // Σ w y x, and A⁻¹ b
	root            blas64.Triangular // R, where A⁻¹ = R Rᵀ
	weight, squares float64           // Σ w, and Σ w y²
	removes         bool
	lambda          float64

	gram     []float32 // room
	unsolved bool
	pending  []float32 // rows √w x that are not yet in a
}

func newRidge(inputs int, lambda float64) *ridge {
	r := &ridge{lambda: lambda, a: mat.NewSymDense(inputs+1, nil), b: make([]float64, inputs+1), theta: make([]float64, inputs+1)}
	for i := range inputs {
		r.a.SetSym(i, i, lambda)
	}
	r.a.SetSym(inputs, inputs, 1)
	return r
}

// follow restates the sums for rows that the scaler has moved, where x′ = (x − offset) / gain.
func (r *ridge) follow(moved shift) {
	n, a := len(moved.gain), r.a.RawSymmetric()
	if n == 0 {
		return
	}
	b, theta, total := r.b, r.theta, r.a.At(n, n)-1
	type column struct{ shrink, offset, sum float64 }
	columns := make([]column, n)
	for i, gain := range moved.gain { // a product is much faster than a division
		columns[i] = column{1 / float64(gain), float64(moved.offset[i]), a.Data[i*a.Stride+n]}
	}
	for i := range n {
		gain, offset, row := float64(moved.gain[i]), float64(moved.offset[i]), a.Data[i*a.Stride:][:n+1]
		row[i] -= r.lambda
		centred := row[n] - offset*total
		for j, shrink := i, columns[i].shrink; j < n; j++ {
			c := &columns[j]
			row[j] = (row[j] - offset*c.sum - c.offset*centred) * (shrink * c.shrink)
		}
		row[i], row[n] = row[i]+r.lambda, centred/gain
		b[i] = (b[i] - offset*b[n]) / gain
		theta[n], theta[i] = theta[n]+theta[i]*offset, theta[i]*gain
	}
	r.unsolved = true
}

// observe adds the outcome y for x with weight w, and returns the old estimate for x.
func (r *ridge) observe(x []float32, y, w float64) (estimate float64) {
	b, theta, root := r.b, r.theta, math.Sqrt(w)
	r.pending = append(r.pending, x...)
	pending, b, theta := r.pending[len(r.pending)-len(x):], b[:len(x)], theta[:len(x)]
	for i, value := range x {
		pending[i] = float32(root) * value
		b[i] += w * y * float64(value)
		estimate += theta[i] * float64(value)
	}
	r.weight, r.squares = r.weight+w, r.squares+w*y*y
	// Single precision is much faster, and exact enough for a few rows at a time.
	if len(r.pending) >= 256*len(x) {
		r.flush()
	}
	return estimate
}

// flush adds the pending rows to A.
func (r *ridge) flush() {
	if len(r.pending) == 0 {
		return
	}
	a := r.a.RawSymmetric()
	r.gram = extend(r.gram[:0], a.N*(a.N+1))
	nn.AddGram(r.pending, r.gram[a.N:], r.gram[:a.N])
	for i := range a.N {
		row := a.Data[i*a.Stride:][i:a.N]
		for j, product := range r.gram[a.N*(i+1):][i:a.N] {
			row[j] += float64(product)
		}
	}
	r.pending, r.unsolved = r.pending[:0], true
}

func (r *ridge) solve() {
	if r.flush(); !r.unsolved {
		return
	}
	r.unsolved = false
	// LAPACK is called directly, since package mat also estimates condition
	// numbers, which takes longer than the rest. A is positive definite by construction.
	a := r.a.RawSymmetric()
	a.Data = append(r.root.Data[:0], a.Data...)
	var ok bool
	if r.root, ok = lapack64.Potrf(a); !ok {
		clear(r.root.Data) // rounding has got the better of it, so it keeps its estimate and does not explore
		return
	}
	invert(r.root)
	copy(r.theta, r.b)
	blas64.Trmv(blas.Trans, r.root, vectorOf(r.theta))
	blas64.Trmv(blas.NoTrans, r.root, vectorOf(r.theta))
}

// invert replaces an upper triangle by its inverse, from the last row up. LAPACK walks columns, which is slower.
func invert(t blas64.Triangular) {
	for i := t.N - 1; i >= 0; i-- {
		row := t.Data[i*t.Stride:][i:t.N]
		row[0] = 1 / row[0]
		for j := len(row) - 1; j > 0; j-- {
			factor := -row[0] * row[j]
			row[j] = 0
			floats.AddScaled(row[j:], factor, t.Data[(i+j)*t.Stride:][i+j:t.N])
		}
	}
}

func vectorOf(x []float64) blas64.Vector { return blas64.Vector{N: len(x), Inc: 1, Data: x} }

// spread is the root mean square of the outcomes.
func (r *ridge) spread() float64 { return math.Sqrt(r.squares / r.weight) }

func (l *linear) Learn(batch []*Rollout, _ float64) {
	for _, k := range l.kinds {
		moved := k.fit(batch)
		for _, arm := range k.arms {
			if arm != nil {
				arm.follow(moved)
			}
		}
	}
	var x []float32
	for _, r := range batch {
		for o := range observations(r, l.rng) {
			k := l.kinds[o.kind]
			x = append(k.add(x[:0], o.row), 1)
			l.observe(k, x, o, float64(cmp.Or(r.Weight, 1)))
		}
	}
	for _, k := range l.kinds {
		for _, arm := range k.arms {
			if arm != nil {
				arm.solve()
			}
		}
	}
}

func (l *linear) observe(k *linearKind, x []float32, o observation, weight float64) {
	if k.arms[o.Output] == nil {
		k.arms[o.Output] = newRidge(len(o.row), l.Ridge)
		k.arms[o.Output].removes = o.Removes
	}
	// An entry held for half of the questions shows half of its worth.
	y, w := float64(o.Value()/o.Seen), float64(o.Seen)
	if o.Removes { // its outcome is a sum over questions, where a retrieval's is of one
		y *= weight
	} else {
		w *= weight
	}
	if o.kind == policy.Evict {
		const usualSize = 32 // keeps outcomes near the scale of a reward
		size := float64(max(o.Size, 1)) / usualSize
		y, w = y/size, w*size
	}
	words := k.weights.Sum(o.words)
	estimate := k.arms[o.Output].observe(x, y-float64(words), w)
	if k.words {
		nudgeWords(&k.weights, o.words, l.WordRate*float32(min(w, 4)*(y-estimate-float64(words))))
	}
}

// scorerOf gives each arm the weights that theta returns, and the default action 0.
func (l *linear) scorerOf(kind policy.Kind, theta func(*ridge) []float64) *policy.Scorer {
	k := l.kinds[kind]
	inputs, outputs := len(k.mean), len(k.arms)
	layer := policy.Layer{Weights: make([]float32, inputs*outputs), Bias: make([]float32, outputs)}
	for output, arm := range k.arms {
		if arm == nil {
			layer.Bias[output] = startingScore(kind, output)
			if kind == policy.Evict {
				layer.Weights[freedColumn*outputs+output] = 1
			}
			continue
		}
		weights := theta(arm)
		for i := range inputs {
			layer.Weights[i*outputs+output] = float32(weights[i])
		}
		layer.Bias[output] = float32(weights[inputs])
		if arm.removes && kind != policy.Evict {
			layer.Bias[output] -= float32(l.Caution * arm.spread())
		}
	}
	return k.scorer([]policy.Layer{layer}, k.weights)
}

// estimated is the scorer with no exploration.
func (l *linear) estimated(k policy.Kind) *policy.Scorer {
	return l.scorerOf(k, func(r *ridge) []float64 { return r.theta })
}

func (l *linear) Spec() policy.Spec {
	m := policy.Model{}
	for _, k := range l.kinds {
		if k.fitted {
			m[k.kind.String()] = l.estimated(k.kind)
		}
	}
	return detach(m)
}

// explore takes the best of scores, with ties broken at random.
func (l *linear) explore(score func(*policy.Decision, []float32)) Explorer {
	return hedged(func(d *policy.Decision, out []float32) {
		score(d, out)
		shareAmongBest(out)
	}, l.Epsilon)
}
