package vector_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/internal/base/vector"
)

func TestTheStoredFormIsFixed(t *testing.T) {
	v := []float32{-4, 1, 0}
	if got, want := vector.Round(v, vector.Coarse), []byte{1, 256 - 127, 32, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := vector.Round(v, vector.Fine), []byte{2, 0x01, 0x80, 0x00, 0x20, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := vector.Unpack([]byte{1, 3, 256 - 4}), []float32{0.6, -0.8}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPackLosesNothingOfARoundedVector(t *testing.T) {
	for seed := range uint64(500) {
		rng, v := rand.New(rand.NewPCG(seed, 0)), make([]float32, 384)
		for i := range v {
			v[i] = float32(rng.NormFloat64())
		}
		for _, width := range []int{vector.Coarse, vector.Fine} {
			stored := vector.Round(v, width)
			if !slices.Equal(vector.Pack(vector.Unpack(stored)), stored) {
				t.Fatalf("seed %d: a vector of width %d changed", seed, width)
			}
		}
	}
}

func TestNothingUnpacksToNoVector(t *testing.T) {
	for _, b := range [][]byte{vector.Pack(nil), {1}, {2, 5}, {1, 0, 0}, {7, 1, 2}} {
		if v := vector.Unpack(b); v != nil {
			t.Errorf("%v gives %v", b, v)
		}
	}
}
