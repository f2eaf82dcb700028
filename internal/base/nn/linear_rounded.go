package nn

import (
	"math"
	"sync"
)

// roundedStep is how many numbers a kernel rounds at a time.
const roundedStep = 16

// SetRounded is Set, but lets l round its weights and inputs to 16-bit integers where the processor
// multiplies those faster. An output x·w is then off by about 1e-5·|x|·|w|.
func (l *Linear) SetRounded(w *Matrix, bias []float32) {
	k := linearKernel.rounded
	if k == nil || w.Cols%roundedStep != 0 {
		l.Set(w, bias)
		return
	}
	var packed Matrix
	k.pack(w, &packed)
	l.Set(&packed, bias)
	l.run, l.rounding, l.inputs = k.run, k, w.Cols
}

// A roundedKernel computes tiles from rows that it has packed.
type roundedKernel struct {
	run func(*tile)
	// round puts factor·x into to as integers, two in the place of a float, in an order of its own.
	round func(x, to []float32, factor float32)
}

var packedInputs = sync.Pool{New: func() any { return new(Matrix) }}

// pack gives each row of x as integers, and then a float: what 1 among them is worth. Every row is scaled to one
// length, so that no number overflows 16 bits, no product of two rows overflows 32, and no row affects another.
func (k *roundedKernel) pack(x, packed *Matrix) {
	packed.Resize(x.Rows, x.Cols/2+1)
	for i := range x.Rows {
		row, to := x.Row(i), packed.Row(i)
		unit := float32(math.Sqrt(float64(Dot(row, row)))) / math.MaxInt16
		k.round(row, to, 1/unit) // where the unit is 0, any integers will do
		to[x.Cols/2] = unit
	}
}
