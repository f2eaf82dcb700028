package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var hasAVX2, hasAVX512 = useAVX2, useAVX512

// onEachPath runs f as a subtest or sub-benchmark on the kernels and on gonum.
func onEachPath[T interface {
	testing.TB
	Run(string, func(T)) bool
}](t T, f func(T)) {
	defer func() { useAVX2, useAVX512 = hasAVX2, hasAVX512 }()
	if hasAVX512 {
		t.Run("avx512", f)
	}
	useAVX512 = false
	if hasAVX2 {
		t.Run("avx2", f)
	}
	useAVX2 = false
	t.Run("gonum", f)
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func normal(rng *rand.Rand, n int) []float32 {
	s := make([]float32, n)
	for i := range s {
		s[i] = float32(rng.NormFloat64())
	}
	return s
}

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(string, ...any)
	Cleanup(func())
}

// guarded copies s between guards. Reading one spoils a result, and writing
// one fails the test. They are not NaN, which arithmetic would write back
// unchanged.
func guarded(t failer, s []float32) []float32 {
	guard := slices.Repeat([]float32{12345}, 33)
	all := slices.Concat(guard, s, guard)
	end := len(guard) + len(s)
	t.Cleanup(func() {
		if !slices.Equal(all[:len(guard)], guard) || !slices.Equal(all[end:], guard) {
			t.Fatalf("wrote outside a slice of %d values", len(s))
		}
	})
	return all[len(guard):end:end]
}

// wantClose allows an error of tolerance·(1+|want|).
func wantClose(t failer, name string, got, want []float32, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d values, want %d", name, len(got), len(want))
	}
	for i, w := range want {
		if !(math.Abs(float64(got[i]-w)) <= tolerance*(1+math.Abs(float64(w)))) {
			t.Fatalf("%s[%d] = %v, want %v", name, i, got[i], w)
		}
	}
}
