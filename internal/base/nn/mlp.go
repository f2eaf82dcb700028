// Package nn is a small float32 multilayer perceptron with its optimiser, and
// the layers that run a trained transformer.
//
// It runs on AVX2+FMA kernels where the processor has them, and on gonum
// elsewhere or under the build tag purego. The two round differently: results
// repeat exactly on one kind of processor and agree closely between kinds.
// Products use AVX-512 where they can, and a [Linear] also has a kernel for NEON.
// Slices of the wrong length are the caller's bug, and panic.
package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// An MLP is a stack of dense layers with ReLU between them.
type MLP struct {
	Sizes  []int     // inputs, hidden layers if any, outputs
	Params []float32 // each layer's weights, then its bias
}

// New returns an MLP with the given sizes and all parameters zero.
func New(sizes ...int) *MLP {
	if len(sizes) < 2 || slices.Min(sizes) < 1 {
		panic(fmt.Sprintf("nn: sizes are %v; give at least two, all positive", sizes))
	}
	m := &MLP{Sizes: slices.Clone(sizes)}
	m.Params = make([]float32, m.offset(m.layers()))
	return m
}

// Layer returns views into Params. Weights are row-major, [inputs][outputs].
func (m *MLP) Layer(i int) (weights, bias []float32) {
	return m.split(m.Params, i)
}

// Init draws weights from N(0, 2/inputs), multiplies those of the last layer
// by outputScale, and clears the biases.
func (m *MLP) Init(rng *rand.Rand, outputScale float32) {
	for i := range m.layers() {
		deviation := math.Sqrt(2 / float64(m.Sizes[i]))
		if i == m.layers()-1 {
			deviation *= float64(outputScale)
		}
		weights, bias := m.Layer(i)
		for j := range weights {
			weights[j] = float32(deviation * rng.NormFloat64())
		}
		clear(bias)
	}
}

// A Workspace holds the intermediate values of one goroutine's passes through
// any MLPs. The zero value is ready, and stops allocating once it has grown.
type Workspace struct {
	rows       int
	values     [][]float32  // the input of each layer, then the output
	storage    []float32    // backs values[1:]
	deltas     [2][]float32 // dLoss/dValues of two adjacent layers
	transposed []float32
}

// Forward returns the outputs for the row-major inputs x, valid until the next
// Forward on w. A row's output is bit-identical in every batch. Forward only
// reads m, so calls with separate workspaces may run concurrently.
func (m *MLP) Forward(w *Workspace, x []float32, rows int) []float32 {
	checkLength("x", x, rows*m.Sizes[0])
	units := 0
	for _, size := range m.Sizes[1:] {
		units += size
	}
	free := resize(&w.storage, rows*units)
	w.rows, w.values = rows, append(w.values[:0], x)
	params := m.Params
	for i := range m.layers() {
		d := m.dense(i, rows)
		weights, bias, y := params[:d.in*d.out], params[d.in*d.out:][:d.out], free[:rows*d.out:rows*d.out]
		d.forward(x, weights, bias, y, i < m.layers()-1)
		w.values = append(w.values, y)
		x, free, params = y, free[len(y):], params[len(weights)+len(bias):]
	}
	return x
}

// Backward adds dLoss/dParams to grad, given dOut = dLoss/dOutputs of the last
// Forward on w. Neither Params nor that call's x may have changed since.
func (m *MLP) Backward(w *Workspace, dOut, grad []float32) {
	if len(w.values) != len(m.Sizes) {
		panic("nn: Backward needs a Forward of the same MLP on this workspace")
	}
	for i, size := range m.Sizes {
		checkLength("a layer of the last Forward", w.values[i], w.rows*size)
	}
	checkLength("dOut", dOut, w.rows*m.Sizes[m.layers()])
	checkLength("grad", grad, len(m.Params))
	dy := dOut
	for i := m.layers() - 1; i >= 0; i-- {
		d, x := m.dense(i, w.rows), w.values[i]
		dWeights, dBias := m.split(grad, i)
		d.addGradient(x, dy, dWeights, dBias)
		if i > 0 {
			weights, _ := m.Layer(i)
			transposed := resize(&w.transposed, len(weights))
			d.transpose(weights, transposed)
			dx := resize(&w.deltas[i%2], len(x))
			d.propagate(x, transposed, dy, dx)
			dy = dx
		}
	}
}

func (m *MLP) layers() int { return len(m.Sizes) - 1 }

func (m *MLP) dense(i, rows int) dense {
	return dense{rows: rows, in: m.Sizes[i], out: m.Sizes[i+1]}
}

// offset counts the parameters before a layer.
func (m *MLP) offset(layer int) int {
	n := 0
	for i := range layer {
		n += (m.Sizes[i] + 1) * m.Sizes[i+1]
	}
	return n
}

// split finds layer i in a slice laid out like Params.
func (m *MLP) split(params []float32, i int) (weights, bias []float32) {
	start := m.offset(i)
	middle := start + m.Sizes[i]*m.Sizes[i+1]
	end := middle + m.Sizes[i+1]
	return params[start:middle:middle], params[middle:end:end]
}

// resize gives *s length n and arbitrary contents.
func resize(s *[]float32, n int) []float32 {
	*s = slices.Grow((*s)[:0], n)[:n]
	return *s
}

// checkLength guards the kernels, which check no bounds themselves.
func checkLength(name string, s []float32, want int) {
	if len(s) != want {
		panic(fmt.Sprintf("nn: %s has %d values, want %d", name, len(s), want))
	}
}
