package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// onEachKernel runs f as a subtest or sub-benchmark on each kernel that the processor has.
func onEachKernel[T interface{ Run(string, func(T)) bool }](t T, f func(T)) {
	defer func(k kernel) { linearKernel = k }(linearKernel)
	for _, linearKernel = range linearKernels() {
		t.Run(linearKernel.name, f)
	}
}

func randomMatrix(rng *rand.Rand, rows, cols int) *Matrix {
	var m Matrix
	m.Resize(rows, cols)
	for i := range rows {
		copy(m.Row(i), normal(rng, cols))
	}
	return &m
}

func TestLinearIsTheProduct(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		rng := seeded(1)
		var l, byInput Linear // set again and again, as attention does
		var y, yByInput Matrix
		for rows := 1; rows <= 26; rows++ {
			in, out := 1+rng.IntN(40), 1+rng.IntN(100)
			x, w, bias := randomMatrix(rng, rows+1, in+3).Block(1, rows, 3, in), randomMatrix(rng, out, in), normal(rng, out)
			transposed := randomMatrix(rng, in, out)
			for j := range out {
				for i, v := range w.Row(j) {
					transposed.Row(i)[j] = v
				}
			}
			l.Set(w, bias)
			byInput.SetByInput(transposed)
			if rows%2 == 0 {
				Gather(&l, &byInput)
			}
			l.Apply(x, &y)
			byInput.Apply(x, &yByInput)
			for r := range rows {
				want := make([]float32, out)
				for j := range want {
					for i, v := range x.Row(r) {
						want[j] += v * w.Row(j)[i]
					}
				}
				wantClose(t, "xW", yByInput.Row(r), want, 1e-5)
				Axpy(1, bias, want)
				wantClose(t, "xWᵀ + bias", y.Row(r), want, 1e-5)
			}
		}
	})
}

func TestARowOfLinearHasTheSameBitsAloneAndOnEachVectorKernel(t *testing.T) {
	rng := seeded(2)
	x := randomMatrix(rng, 107, 1000) // more than one band
	var l Linear
	w, bias := randomMatrix(rng, 40, x.Cols), normal(rng, 40)
	l.Set(w, bias)
	var fastest, together, alone Matrix
	l.Apply(x, &fastest)
	onEachKernel(t, func(t *testing.T) {
		l.Set(w, bias)
		l.Apply(x, &together)
		for r := range x.Rows {
			l.Apply(x.Block(r, 1, 0, x.Cols), &alone)
			if !slices.Equal(alone.Row(0), together.Row(r)) {
				t.Fatalf("row %d differs when it is alone", r)
			}
			if linearKernel.name != portable.name && !slices.Equal(fastest.Row(r), together.Row(r)) {
				t.Fatalf("row %d differs from the fastest kernel's", r)
			}
		}
	})
}

func TestRoundingKernelsGiveTheSameBits(t *testing.T) {
	rng := seeded(4)
	x, w, bias := randomMatrix(rng, 29, 384), randomMatrix(rng, 70, 384), normal(rng, 70)
	var results []*Matrix
	onEachKernel(t, func(t *testing.T) {
		if linearKernel.rounded == nil {
			t.Skip("this kernel does not round")
		}
		var l Linear
		var y Matrix
		l.SetRounded(w, bias)
		l.Apply(x, &y)
		results = append(results, &y)
		for r := range x.Rows {
			wantClose(t, "a row", y.Row(r), results[0].Row(r), 0)
		}
	})
}

func TestARoundedLinearIsCloseToTheProductInAnyBatch(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		rng := seeded(3)
		var exact, rounded Linear
		var want, got, alone Matrix
		for rows := 4; rows <= 14; rows++ {
			in, out := roundedStep*(1+rng.IntN(100))+rows/14, 2+rng.IntN(50) // the last is too ragged to round
			x, w, bias := randomMatrix(rng, rows, in), randomMatrix(rng, out, in), normal(rng, out)
			clear(x.Row(0))
			copy(x.Row(1), w.Row(0))             // the largest product
			x.Row(2)[5], w.Row(1)[5] = 1e6, -1e6 // the largest numbers
			exact.Set(w, bias)
			rounded.SetRounded(w, bias)
			Gather(&rounded)
			exact.Apply(x, &want)
			rounded.Apply(x, &got)
			for r := range rows {
				for j, y := range got.Row(r) {
					lengths := math.Sqrt(float64(Dot(x.Row(r), x.Row(r)) * Dot(w.Row(j), w.Row(j))))
					if !(math.Abs(float64(y-want.Row(r)[j])) <= 6e-5*lengths) {
						t.Fatalf("%d inputs, row %d, output %d is %v, want %v", in, r, j, y, want.Row(r)[j])
					}
				}
				if rounded.Apply(x.Block(r, 1, 0, in), &alone); !slices.Equal(alone.Row(0), got.Row(r)) {
					t.Fatalf("row %d differs when it is alone", r)
				}
			}
			x.Row(3)[0] = float32(math.NaN())
			if rounded.Apply(x, &got); !math.IsNaN(float64(got.Row(3)[0])) {
				t.Fatalf("NaN was rounded to %v", got.Row(3)[0])
			}
		}
	})
}

func TestGELUFollowsTheErrorFunction(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		var m Matrix
		m.Resize(2, 2001)
		want := make([]float32, m.Cols)
		for j := range want {
			x := float64(float32(math.Sinh(float64(j-1000) / 100))) // dense near 0, and out to ±11,000
			m.Row(1)[j], want[j] = float32(x), float32(x*(1+math.Erf(x/math.Sqrt2))/2)
		}
		m.GELU()
		wantClose(t, "gelu", m.Row(1), want, 1e-6)
	})
}

func TestLayerNormOfASum(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		x, y := randomMatrix(seeded(1), 1, 2), randomMatrix(seeded(1), 1, 2)
		copy(x.Row(0), []float32{1, 5})
		copy(y.Row(0), []float32{1, 3})
		NewLayerNorm([]float32{10, 5}, []float32{1, 2}, 16).Add(x, y)
		// The sum is 5 ∓ 3, and √(9 + 16) = 5.
		wantClose(t, "x", x.Row(0), []float32{-0.6*10 + 1, 0.6*5 + 2}, 1e-6)
	})
}

func BenchmarkLinear(b *testing.B) {
	var l Linear
	for _, rows := range []int{12, 192} {
		x, y := randomMatrix(seeded(2), rows, 384), new(Matrix)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			onEachKernel(b, func(b *testing.B) {
				l.SetRounded(randomMatrix(seeded(1), 1536, 384), nil)
				for b.Loop() {
					l.Apply(x, y)
				}
				b.ReportMetric(2*384*1536*float64(rows*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		})
	}
}
