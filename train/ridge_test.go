package train

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestARidgeSolvesItsNormalEquations(t *testing.T) {
	const inputs = 11
	rng, r := rand.New(rand.NewPCG(1, 1)), newRidge(inputs, 2)
	for range 50 {
		var x []float32
		for range inputs {
			x = append(x, rng.Float32())
		}
		r.observe(append(x, 1), rng.NormFloat64(), 1)
	}
	r.solve()
	root := mat.NewTriDense(inputs+1, mat.Upper, r.root.Data)
	var inverse, want, b mat.Dense
	inverse.Mul(root, root.T())
	if err := want.Inverse(r.a); err != nil || !mat.EqualApprox(&inverse, &want, 1e-9) {
		t.Errorf("R Rᵀ is not the inverse of A (%v)", err)
	}
	if b.Mul(r.a, mat.NewDense(inputs+1, 1, r.theta)); !mat.EqualApprox(&b, mat.NewDense(inputs+1, 1, r.b), 1e-9) {
		t.Errorf("A θ = %v, want %v", b.RawMatrix().Data, r.b)
	}
}
