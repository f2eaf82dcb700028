package nn

import (
	"math"
	"runtime"
)

// Arithmetic names the way that this program rounds on this processor. Two with
// the same name compute the same bits.
func Arithmetic() string {
	if linearKernel.name == portable.name {
		return runtime.GOARCH + "-portable"
	}
	if linearKernel.rounded != nil {
		return runtime.GOARCH + "-rounded"
	}
	return runtime.GOARCH
}

// geluConstants give the normal distribution's tail, 1 − Φ(z) ≈ 1 / 2p(z)¹⁶, by
// formula 7.1.28 of Abramowitz and Stegun.
type geluConstants struct {
	p [7]float32 // from the highest power down
	// limit bounds z. The tail is negligible there, and further out would be denormal, which is slow.
	limit, half float32
}

var gelu = geluConstants{[7]float32{
	0.0000430638 / 8, 0.0002765672 / (4 * math.Sqrt2), 0.0001520143 / 4,
	0.0092705272 / (2 * math.Sqrt2), 0.0422820123 / 2, 0.0705230784 / math.Sqrt2, 1,
}, 6, 0.5}

// GELU sets each x of m, which is no view, to x·Φ(x) = max(x, 0) − |x|·(1 − Φ(|x|)).
func (m *Matrix) GELU() {
	for i := range m.Rows {
		row := m.Row(i)
		if useAVX2 {
			geluAVX2(row[:wholePanels(m.Cols)], &gelu)
			continue
		}
		c := &gelu.p
		for j, x := range row {
			z := min(max(x, -x), gelu.limit)
			p := (((((c[0]*z+c[1])*z+c[2])*z+c[3])*z+c[4])*z+c[5])*z + c[6]
			p *= p
			p *= p
			p *= p
			row[j] = max(x, 0) - gelu.half*z/(p*p)
		}
	}
}

// A LayerNorm gives each row a mean of 0 and a variance of 1, then a gain and a bias.
type LayerNorm struct {
	gain, bias, ones, zeros []float32
	epsilon                 float32
}

// NewLayerNorm returns a norm that adds epsilon to each variance.
func NewLayerNorm(gain, bias []float32, epsilon float32) *LayerNorm {
	checkLength("bias", bias, len(gain))
	n := &LayerNorm{gain, bias, aligned(nil, len(gain)), make([]float32, len(gain)), epsilon}
	for i := range n.ones {
		n.ones[i] = 1
	}
	return n
}

// Add sets x to the norm of x + y, and spoils y.
func (n *LayerNorm) Add(x, y *Matrix) {
	size := float32(x.Cols)
	for i := range x.Rows {
		out, sum := x.Row(i), y.Row(i)
		Axpy(1, out, sum)
		Axpy(-Dot(sum, n.ones)/size, n.ones, sum)
		scale := 1 / math.Sqrt(float64(Dot(sum, sum)/size+n.epsilon))
		Standardise(sum, n.zeros, n.gain)
		copy(out, n.bias)
		Axpy(float32(scale), sum, out)
	}
}
