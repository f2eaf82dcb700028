package nn

import (
	"math"
	"slices"
	"testing"
)

func TestVectorsOfEveryLength(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		rng := seeded(1)
		for n := range 80 {
			a, b := guarded(t, normal(rng, n)), guarded(t, normal(rng, n))
			rows := guarded(t, normal(rng, 3*n))
			var dot float32
			sum, standard := make([]float32, n), make([]float32, 3*n)
			for i := range n {
				dot += a[i] * b[i]
				sum[i] = b[i] + 3*a[i]
			}
			for i, v := range rows {
				standard[i] = (v - a[i%n]) * b[i%n]
			}
			wantClose(t, "Dot", []float32{Dot(a, b)}, []float32{dot}, 1e-5)
			Standardise(rows, a, b)
			wantClose(t, "Standardise", rows, standard, 0)
			Axpy(3, a, b)
			wantClose(t, "Axpy", b, sum, 1e-6)
		}
	})
}

func TestRangesOfEveryLength(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		rng := seeded(3)
		for n := 1; n < 40; n++ {
			a, b := guarded(t, normal(rng, n)), guarded(t, normal(rng, n))
			least, most, sum, squares := guarded(t, slices.Clone(a)), guarded(t, slices.Clone(a)), make([]float64, n), make([]float64, n)
			Tally(a, least, most, sum, squares)
			Tally(b, least, most, sum, squares)
			rows, out := guarded(t, normal(rng, 3*n)), guarded(t, make([]float32, 3*n))
			Clamp(rows, out, least, most)
			for i, v := range rows {
				x, y := a[i%n], b[i%n]
				if want := min(max(v, min(x, y)), max(x, y)); out[i] != want {
					t.Fatalf("width %d: value %d is clamped to %v, want %v", n, i, out[i], want)
				}
				if x, y := float64(x), float64(y); sum[i%n] != x+y || squares[i%n] != x*x+y*y {
					t.Fatalf("width %d: column %d has the sums %v and %v for %v and %v", n, i%n, sum[i%n], squares[i%n], x, y)
				}
			}
		}
	})
}

func TestSoftmaxHasSmallRelativeError(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		rng := seeded(2)
		for n := range 80 {
			logits, out := guarded(t, make([]float32, n)), guarded(t, make([]float32, n))
			offset := float64(n%3-1) * 5000 // exp overflows or underflows unless shifted
			var sum float64
			for i := range logits {
				logits[i] = float32(offset + float64(rng.IntN(60*64))/64)
				sum += math.Exp(float64(logits[i]) - offset)
			}
			Softmax(logits, out)
			for i, got := range out {
				want := math.Exp(float64(logits[i])-offset) / sum
				if !(math.Abs(float64(got)/want-1) < 1e-6) {
					t.Fatalf("out[%d] of %d = %v, want %v", i, n, got, want)
				}
			}
			Softmax(logits, logits)
			wantClose(t, "in place", logits, out, 0)
		}
	})
}

func TestSoftmaxOfExtremes(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		never := float32(math.Inf(-1))
		for _, c := range [][2][]float32{
			{{never, 3, 3, -70}, {0, 0.5, 0.5, 0}},
			{{never, never}, {0, 0}},
			{{-math.MaxFloat32, math.MaxFloat32}, {0, 1}},
		} {
			Softmax(c[0], c[0])
			wantClose(t, "out", c[0], c[1], 0)
		}
		diverged := []float32{1, float32(math.NaN()), 2}
		Softmax(diverged, diverged)
		if slices.ContainsFunc(diverged, func(v float32) bool { return !math.IsNaN(float64(v)) }) {
			t.Errorf("out = %v, want all NaN", diverged)
		}
	})
}
