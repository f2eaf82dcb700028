package nn

import (
	"math"
	"slices"
	"testing"
)

func TestNormsUnderTrianglesOfEverySize(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		rng := seeded(1)
		var w Workspace
		for size := 2; size < 80; size++ {
			count, rows := 1+rng.IntN(7), rng.IntN(15)
			triangles, x, want := NewTriangles(size, count), guarded(t, normal(rng, rows*(size-1))), make([]float32, rows*count)
			for n := range count {
				r := make([]float64, size*size) // what lies below the diagonal must be ignored
				for i := range r {
					r[i] = rng.NormFloat64()
				}
				triangles.Set(n, r, 3)
				for row := range rows {
					input := slices.Concat(x[row*(size-1):][:size-1], []float32{1})
					var length float64
					for j := range size {
						var sum float64
						for i, v := range input[:j+1] {
							sum += 3 * r[i*size+j] * float64(v)
						}
						length = math.Hypot(length, sum)
					}
					want[row*count+n] = float32(length)
				}
			}
			wantClose(t, "norms", triangles.Norms(&w, x, rows), want, 1e-5)
		}
	})
}
