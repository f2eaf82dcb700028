package train

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/mempolicy/mempolicy/policy"
)

func init() {
	Register(Method{
		Name: "thompson", Summary: "a linear contextual bandit that plays weights drawn from its posterior",
		Role: policy.LearnedRole, PerSeed: true,
		New: func(table map[string]any) (Trainer, error) {
			return newLinear(table, func(l *linear) Learner { return thompson{l} })
		},
	})
}

type thompson struct{ *linear }

// Explorer draws θ ~ N(A⁻¹b, α²σ²A⁻¹) once for the whole episode, since an entry
// must be spared all the way to a question before it shows its worth.
func (l thompson) Explorer(rng *rand.Rand) Explorer {
	draw := func(r *ridge) []float64 {
		theta := make([]float64, len(r.theta))
		for i := range theta {
			theta[i] = l.Alpha * r.spread() * rng.NormFloat64()
		}
		blas64.Trmv(blas.NoTrans, r.root, vectorOf(theta))
		floats.Add(theta, r.theta)
		return theta
	}
	return l.explore(compileLazily(func(k policy.Kind) *policy.Scorer { return l.scorerOf(k, draw) }).Score)
}
