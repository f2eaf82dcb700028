package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// randomMLP has biases too, unlike a newly initialised one.
func randomMLP(rng *rand.Rand, sizes ...int) *MLP {
	m := New(sizes...)
	m.Init(rng, 1)
	for i := range m.layers() {
		_, bias := m.Layer(i)
		copy(bias, normal(rng, len(bias)))
	}
	return m
}

func TestPassesByHand(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		m := New(2, 2, 1)
		copy(m.Params, []float32{1, -1, 2, -2, 0.5, 1, 3, 4, -20})
		var w Workspace
		// The hidden layer is relu(1+4+0.5, −1−4+1) = (5.5, 0).
		wantClose(t, "output", m.Forward(&w, []float32{1, 2}, 1), []float32{-3.5}, 0)
		grad := slices.Repeat([]float32{100}, 9)
		m.Backward(&w, []float32{2}, grad)
		wantClose(t, "grad", grad, []float32{106, 100, 112, 100, 106, 100, 111, 100, 102}, 0)
	})
}

// Small integers make every sum exact, so both paths must give equal values.
func TestLayersAreExactAndStayInBounds(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		rapid.Check(t, func(t *rapid.T) {
			rng := seeded(rapid.Uint64().Draw(t, "seed"))
			for range 3 {
				limit := []int{2, 9, 40, 70, 210}
				size := func() int { return 1 + rng.IntN(limit[rng.IntN(len(limit))]) }
				checkLayer(t, rng, dense{rows: size() - 1, in: size(), out: size()})
			}
		})
	})
}

func checkLayer(t *rapid.T, rng *rand.Rand, d dense) {
	t.Logf("shape %+v", d)
	integers := func(n int) []float32 {
		s := make([]float32, n)
		for i := range s {
			s[i] = float32(rng.IntN(9) - 4)
		}
		return guarded(t, s)
	}
	x, dx := integers(d.rows*d.in), integers(d.rows*d.in)
	y, dy := integers(d.rows*d.out), integers(d.rows*d.out)
	weights, dWeights, transposed := integers(d.in*d.out), integers(d.in*d.out), integers(d.in*d.out)
	bias, dBias := integers(d.out), integers(d.out)
	relu := rng.IntN(2) == 0

	wantY, wantDx := slices.Repeat(bias, d.rows), make([]float32, len(dx))
	wantDWeights, wantDBias := slices.Clone(dWeights), slices.Clone(dBias)
	for at := range wantY {
		r, j := at/d.out, at%d.out
		for i, v := range x[r*d.in:][:d.in] {
			wantY[at] += v * weights[i*d.out+j]
			wantDWeights[i*d.out+j] += v * dy[at]
			if v > 0 {
				wantDx[r*d.in+i] += dy[at] * weights[i*d.out+j]
			}
		}
		wantDBias[j] += dy[at]
		if relu {
			wantY[at] = max(wantY[at], 0)
		}
	}

	d.forward(x, weights, bias, y, relu)
	d.addGradient(x, dy, dWeights, dBias)
	d.transpose(weights, transposed)
	d.propagate(x, transposed, dy, dx)
	wantClose(t, "y", y, wantY, 0)
	wantClose(t, "dWeights", dWeights, wantDWeights, 0)
	wantClose(t, "dBias", dBias, wantDBias, 0)
	wantClose(t, "dx", dx, wantDx, 0)
}

var testShapes = [][]int{{43, 1}, {130, 6}, {57, 32, 1}, {41, 16, 3}, {32, 64, 64, 2}, {5, 1, 27, 9, 50}}

func TestTrainingAgreesOnEveryPath(t *testing.T) {
	if !hasAVX2 {
		t.Skip("this processor or build has no AVX2 kernels")
	}
	defer func() { useAVX2, useAVX512 = hasAVX2, hasAVX512 }()
	var w Workspace // shared by all shapes
	train := func(avx2, avx512 bool, sizes []int) []float32 {
		const rows = 75
		useAVX2, useAVX512 = avx2, avx512
		rng := seeded(1)
		m := randomMLP(rng, sizes...)
		m.Params = guarded(t, m.Params)
		grad := guarded(t, make([]float32, len(m.Params)))
		adam := Adam{Rate: 0.01, Decay: 0.1}
		for range 3 {
			out := m.Forward(&w, normal(rng, rows*sizes[0]), rows)
			m.Backward(&w, out, grad)
			adam.Step(m.Params, grad)
		}
		return m.Params
	}
	for _, sizes := range testShapes {
		want := train(true, false, sizes)
		wantClose(t, "params on gonum", train(false, false, sizes), want, 1e-4)
		if hasAVX512 {
			wantClose(t, "params with AVX-512", train(true, true, sizes), want, 0)
		}
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		for _, sizes := range [][]int{{11, 1}, {9, 17, 3}, {5, 18, 7, 1}} {
			const rows, h = 7, 1.0 / 1024
			rng := seeded(2)
			m := randomMLP(rng, sizes...)
			x, dOut := normal(rng, rows*sizes[0]), normal(rng, rows*sizes[len(sizes)-1])
			var w Workspace
			got, want := make([]float32, len(m.Params)), make([]float32, len(m.Params))
			for i, p := range m.Params {
				m.Params[i] = p + h
				above := Dot(m.Forward(&w, x, rows), dOut)
				m.Params[i] = p - h
				want[i] = (above - Dot(m.Forward(&w, x, rows), dOut)) / (2 * h)
				m.Params[i] = p
			}
			m.Forward(&w, x, rows)
			m.Backward(&w, dOut, got)
			wantClose(t, "grad", got, want, 3e-3)
		}
	})
}

func TestOutputDoesNotDependOnTheBatch(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		const rows = 70
		for _, sizes := range testShapes {
			rng := seeded(3)
			m, in, out := randomMLP(rng, sizes...), sizes[0], sizes[len(sizes)-1]
			x := normal(rng, rows*in)
			var whole, part Workspace
			want := m.Forward(&whole, x, rows)
			for n := range rows {
				first := rng.IntN(rows - n + 1)
				for i, got := range m.Forward(&part, x[first*in:][:n*in], n) {
					if want := want[first*out+i]; math.Float32bits(got) != math.Float32bits(want) {
						t.Fatalf("sizes %v, %d rows from %d: got %v, want %v", sizes, n, first, got, want)
					}
				}
			}
		}
	})
}

func TestReLUDoesNotHideNaN(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		out := randomMLP(seeded(4), 1, 16, 1).Forward(new(Workspace), []float32{float32(math.NaN())}, 1)
		if !math.IsNaN(float64(out[0])) {
			t.Errorf("output = %v, want NaN", out[0])
		}
	})
}

func TestInitHasHeVariance(t *testing.T) {
	m := randomMLP(seeded(5), 50, 200, 50)
	m.Init(seeded(6), 0.1)
	for i, want := range []float32{2.0 / 50, 0.01 * 2 / 200} {
		weights, bias := m.Layer(i)
		ratio := Dot(weights, weights) / float32(len(weights)) / want
		wantClose(t, "variance ratio", []float32{ratio}, []float32{1}, 0.025)
		wantClose(t, "bias", bias, make([]float32, len(bias)), 0)
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	onEachPath(t, func(t *testing.T) {
		var w Workspace
		large, small := trainingStep(&w, 300, 130, 200, 64, 6), trainingStep(&w, 5, 43, 1)
		v := normal(seeded(7), 21)
		allocations := testing.AllocsPerRun(2, func() {
			small()
			large()
			Axpy(Dot(v, v), v, v)
			Standardise(v, v, v)
			Softmax(v, v)
		})
		if allocations != 0 {
			t.Errorf("%v allocations, want none", allocations)
		}
	})
}

// trainingStep returns one forward pass, backward pass and update.
func trainingStep(w *Workspace, rows int, sizes ...int) func() {
	rng := seeded(8)
	m := randomMLP(rng, sizes...)
	x, dOut := normal(rng, rows*sizes[0]), normal(rng, rows*sizes[len(sizes)-1])
	grad := make([]float32, len(m.Params))
	adam := Adam{Rate: 1e-7}
	return func() {
		clear(grad)
		m.Forward(w, x, rows)
		m.Backward(w, dOut, grad)
		adam.Step(m.Params, grad)
	}
}

func TestWrongLengthsPanic(t *testing.T) {
	m, two, three := New(2, 3), make([]float32, 2), make([]float32, 3)
	after := func(other *MLP) *Workspace {
		w := new(Workspace)
		other.Forward(w, make([]float32, other.Sizes[0]), 1)
		return w
	}
	for name, misuse := range map[string]func(){
		"empty layer":  func() { New(2, 0, 1) },
		"x":            func() { m.Forward(new(Workspace), three, 2) },
		"no Forward":   func() { m.Backward(new(Workspace), nil, m.Params) },
		"another MLP":  func() { m.Backward(after(New(1, 3)), three, m.Params) },
		"dOut":         func() { m.Backward(after(m), two, m.Params) },
		"grad":         func() { m.Backward(after(m), three, m.Params[:8]) },
		"Dot":          func() { Dot(two, three) },
		"Axpy":         func() { Axpy(1, three, two) },
		"Softmax":      func() { Softmax(three, two) },
		"partial row":  func() { Standardise(three, two, two) },
		"Adam grad":    func() { new(Adam).Step(three, two) },
		"Adam resized": func() { var a Adam; a.Step(two, two); a.Step(three, three) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if _, explained := recover().(string); !explained {
					t.Error("no panic with a message")
				}
			}()
			misuse()
		})
	}
}
