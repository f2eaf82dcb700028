package nn

import (
	"slices"
	"testing"
)

func TestAdamByHand(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		all := func(v float32) []float32 { return guarded(t, slices.Repeat([]float32{v}, 11)) }
		adam := Adam{Rate: 0.1, Decay: 0.5}
		params, grad := all(1), all(2)
		// m̂ = 2 and v̂ = 4, so θ = 0.95·1 − 0.1·2/2.
		adam.Step(params, grad)
		wantClose(t, "params", params, all(0.85), 1e-6)
		wantClose(t, "grad", grad, all(2), 0)
		// m̂ = (0.18 − 0.4)/0.19 = −1.157895 and v̂ = (0.003996 + 0.016)/0.001999 = 3.162752²,
		// so θ = 0.95·0.85 + 0.1·0.366104.
		adam.Step(params, all(-4))
		wantClose(t, "params", params, all(0.8441104), 1e-6)
	})
}

func TestAdamNeverHoldsDenormals(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		const smallestNormal = 0x1p-126
		adam := Adam{Rate: 0.1, Decay: 1}
		params := normal(seeded(1), 9)
		grad := []float32{1e-3, -1e-3, 1e-8, 1e-12, 1e-14, 1e-19, -1e-30, 1e-40, 1e-10}
		for step := range 60000 {
			adam.Step(params, grad)
			clear(grad)
			for _, s := range [][]float32{params, adam.mean, adam.square} {
				if slices.ContainsFunc(s, func(v float32) bool { return v != 0 && max(v, -v) < smallestNormal }) {
					t.Fatalf("step %d left a denormal in %v", step, s)
				}
			}
		}
		wantClose(t, "mean square", adam.square, grad, 0)
	})
}
