package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/nn"
	"github.com/mempolicy/mempolicy/policy"
)

func init() {
	Register(Method{
		Name: "linucb", Summary: "a linear contextual bandit that explores by upper confidence bounds",
		Role: policy.LearnedRole, PerSeed: true,
		New: func(table map[string]any) (Trainer, error) {
			return newLinear(table, func(l *linear) Learner { return &linUCB{linear: l} })
		},
	})
}

type linUCB struct {
	*linear
	estimates policy.Policy // nil when out of date
	roots     []*nn.MLP     // by kind: x ↦ ασ Rᵀx for each tried arm, side by side
}

func (l *linUCB) Learn(batch []*Rollout, done float64) {
	l.linear.Learn(batch, done)
	l.estimates = nil
}

// Explorer scores θᵀx ± ασ √(xᵀA⁻¹x). Optimism is about the entry at stake: it
// favours retrieving an entry of unknown worth, and sparing one.
func (l *linUCB) Explorer(*rand.Rand) Explorer {
	if l.estimates == nil {
		l.estimates, l.roots = compileLazily(l.estimated), nil
		for _, k := range l.kinds {
			l.roots = append(l.roots, k.rootLayer(l.Alpha))
		}
	}
	var w widths
	return l.explore(func(d *policy.Decision, out []float32) {
		l.estimates.Score(d, out)
		w.measure(d, l.kinds[d.Kind], l.roots[d.Kind])
		for i, c := range d.Candidates {
			out[i] += w.bonus[c.Row*len(l.kinds[d.Kind].arms)+d.Kind.Output(c.Action)]
		}
	})
}

// rootLayer is nil until an arm has been tried.
func (k *linearKind) rootLayer(alpha float64) *nn.MLP {
	tried := slices.DeleteFunc(slices.Clone(k.arms), func(r *ridge) bool { return r == nil })
	if len(tried) == 0 {
		return nil
	}
	size := len(k.mean) + 1
	outputs := size * len(tried)
	layer := nn.New(size-1, outputs)
	for n, r := range tried {
		scale := alpha * r.spread()
		for i := range size { // the last row, the constant's, is the layer's bias
			into := layer.Params[i*outputs+n*size:][i:size]
			for j, value := range r.root.Data[i*size:][i:size] {
				into[j] = float32(scale * value)
			}
		}
	}
	return layer
}

// widths holds the signed confidence widths of the rows of a decision.
type widths struct {
	bonus []float32 // by row and output
	x     []float32
	work  nn.Workspace
}

func (w *widths) measure(d *policy.Decision, k *linearKind, roots *nn.MLP) {
	if d.Taken == 0 {
		w.bonus = w.bonus[:0]
	}
	known := len(w.bonus) / len(k.arms)
	rows := len(d.Words) - known
	w.bonus = extend(w.bonus, rows*len(k.arms))
	if roots == nil || d.Kind == policy.Recall && d.Taken > 0 { // the only new row is then skip's
		return
	}
	w.x = k.add(w.x[:0], d.Features[known*len(k.mean):])
	projected, size := roots.Forward(&w.work, w.x, rows), len(k.mean)+1
	for row := known; row < known+rows; row++ {
		for output, arm := range k.arms {
			if arm == nil {
				continue
			}
			width := float32(math.Sqrt(float64(nn.Dot(projected[:size], projected[:size]))))
			if projected = projected[size:]; arm.removes {
				width = -width
			}
			w.bonus[row*len(k.arms)+output] = width
		}
	}
}
