package nn

import (
	"fmt"
	"slices"
	"testing"
)

var benchmarkShapes = [][]int{{32, 64, 64, 1}, {32, 64, 64, 6}, {75, 32, 1}, {75, 16, 3}, {75, 1}}

func benchmark(b *testing.B, name string, f func()) {
	b.Run(name, func(b *testing.B) {
		onEachPath(b, func(b *testing.B) {
			for b.Loop() {
				f()
			}
		})
	})
}

func BenchmarkForward(b *testing.B) {
	for _, sizes := range benchmarkShapes {
		for _, rows := range []int{1, 4, 32} {
			m, x := randomMLP(seeded(1), sizes...), normal(seeded(2), rows*sizes[0])
			var w Workspace
			benchmark(b, fmt.Sprintf("%vx%d", sizes, rows), func() { m.Forward(&w, x, rows) })
		}
	}
}

func BenchmarkTrainingStep(b *testing.B) {
	for _, sizes := range benchmarkShapes {
		for _, rows := range []int{256, 2048} {
			benchmark(b, fmt.Sprintf("%vx%d", sizes, rows), trainingStep(new(Workspace), rows, sizes...))
		}
	}
}

func BenchmarkVectors(b *testing.B) {
	rng := seeded(1)
	params, zero, out := normal(rng, 6400), make([]float32, 6400), make([]float32, 32)
	ones := slices.Repeat([]float32{1}, 75)
	adam := Adam{Rate: 1e-3}
	adam.Step(params, normal(rng, len(params)))
	benchmark(b, "Softmax4", func() { Softmax(params[:4], out[:4]) })
	benchmark(b, "Softmax32", func() { Softmax(params[:32], out) })
	benchmark(b, "Standardise75x32", func() { Standardise(params[:75*32], zero[:75], ones) })
	benchmark(b, "IdleAdam6400", func() { adam.Step(params, zero) })
}
