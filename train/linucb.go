package train

import (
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
	estimates policy.Policy   // nil when out of date
	roots     []*nn.Triangles // by kind: ασR for each tried arm
}

func (l *linUCB) Learn(batch []*Rollout, done float64) {
	l.linear.Learn(batch, done)
	l.estimates = nil
}

// Explorer scores θᵀx ± ασ √(xᵀA⁻¹x). Optimism is about the entry at stake: it
// favours retrieving an entry of unknown worth, and sparing one.
func (l *linUCB) Explorer(*rand.Rand) Explorer {
	if l.estimates == nil {
		l.estimates, l.roots = compileLazily(l.estimated), extend(l.roots, len(l.kinds)-len(l.roots))
		for kind, k := range l.kinds {
			l.roots[kind] = k.roots(l.Alpha, l.roots[kind])
		}
	}
	var w widths
	return l.explore(func(d *policy.Decision, out []float32) {
		l.estimates.Score(d, out)
		w.measure(d, l.kinds[d.Kind], l.roots[d.Kind])
		for i := range d.Candidates {
			out[i] += w.bonus[d.Candidates[i].Row][d.Candidates[i].Action]
		}
	})
}

// roots is nil until an arm has been tried. It writes over the last ones, unless an arm is new.
func (k *linearKind) roots(alpha float64, roots *nn.Triangles) *nn.Triangles {
	tried := slices.DeleteFunc(slices.Clone(k.arms), func(r *ridge) bool { return r == nil })
	if len(tried) > 0 && (roots == nil || roots.Count() != len(tried)) {
		roots = nn.NewTriangles(len(k.mean)+1, len(tried))
	}
	for n, r := range tried {
		roots.Set(n, r.root.Data, alpha*r.spread())
	}
	return roots
}

// widths holds the signed confidence widths of the rows of a decision.
type widths struct {
	bonus [][8]float32 // by row and action
	x     []float32
	work  nn.Workspace
}

func (w *widths) measure(d *policy.Decision, k *linearKind, roots *nn.Triangles) {
	if d.Taken == 0 {
		w.bonus = w.bonus[:0]
	}
	known := len(w.bonus)
	rows := len(d.Words) - known
	w.bonus = extend(w.bonus, rows)
	if roots == nil || d.Kind == policy.Recall && d.Taken > 0 { // the only new row is then skip's
		return
	}
	w.x = k.add(w.x[:0], d.Features[known*len(k.mean):])
	norms, actions := roots.Norms(&w.work, w.x, rows), d.Kind.Actions()
	for row := known; row < known+rows; row++ {
		for output, arm := range k.arms {
			if arm == nil {
				continue
			}
			width := norms[0]
			if norms = norms[1:]; arm.removes {
				width = -width
			}
			w.bonus[row][actions[output]] = width
		}
	}
}
