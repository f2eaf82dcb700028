package nn

import "unsafe"

// widestPanel is a multiple of every kernel's width.
const widestPanel = 32

func wholePanels(n int) int { return (n + widestPanel - 1) / widestPanel * widestPanel }

// A Linear is a large layer that is applied and never trained. Its weights are
// laid out in the order that its kernel reads them: in panels of as many outputs
// as the kernel is wide. The zero value is ready to be set.
//
// Each output is its bias and then one chain of multiply-adds in the order of the inputs,
// or an exact sum of integers, so its bits do not depend on the rows that are computed with it.
type Linear struct {
	kernel
	inputs   int
	in, out  int       // in is inputs, or their width once packed
	weights  []float32 // by panel, then input, then output
	bias     []float32
	rounding *roundedKernel // set if the weights are packed
}

func (l *Linear) resize(in, out int) {
	l.kernel, l.rounding, l.inputs, l.in, l.out = linearKernel, nil, in, in, out
	padded := (out + l.width - 1) / l.width * l.width // nothing uses the outputs past out, so their weights may be any
	l.weights, l.bias = aligned(l.weights, in*padded), aligned(l.bias, padded)
	clear(l.bias)
}

// Set makes l compute xWᵀ + bias, where W has a row for each output. The bias may be nil.
func (l *Linear) Set(w *Matrix, bias []float32) {
	l.resize(w.Cols, w.Rows)
	copy(l.bias, bias)
	width := l.width
	for j, last := 0, w.Rows-1; j <= last; j += 4 { // attention does this for each head of each text
		a, b, c, d := w.Row(j), w.Row(min(j+1, last)), w.Row(min(j+2, last)), w.Row(min(j+3, last))
		columns := l.weights[j/width*width*l.in+j%width:]
		for i := range a {
			to := (*[4]float32)(columns[i*width:])
			to[0], to[1], to[2], to[3] = a[i], b[i], c[i], d[i]
		}
	}
}

// SetByInput makes l compute xW, where W has a row for each input.
func (l *Linear) SetByInput(w *Matrix) {
	l.resize(w.Rows, w.Cols)
	for i := range w.Rows {
		for j, row := 0, w.Row(i); j < len(row); j += l.width {
			copy(l.weights[j*l.in+i*l.width:][:l.width], row[j:])
		}
	}
}

// Gather moves the weights of layers, which are given in the order of their use, into one block
// of huge pages. A short text waits mostly for the weights, and small pages add a fifth to that wait.
func Gather(layers ...*Linear) {
	const hugePage = 2 << 20 / 4
	size := 0
	for _, l := range layers {
		size += len(l.weights)
	}
	block := make([]float32, size+hugePage)
	block = block[-uintptr(unsafe.Pointer(&block[0]))/4%hugePage:]
	askForHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&block[0])), 4*size))
	for _, l := range layers {
		n := copy(block, l.weights)
		l.weights, block = block[:n:n], block[n:]
	}
}

// A tile is the work of one call of a kernel: c = bias + ab, for a few rows and
// one panel. Strides are in floats.
type tile struct {
	a, b, c, bias    []float32
	rows, k          int
	aStride, cStride int
	// While it works, a kernel fetches a share of the next panel from memory:
	// from this many bytes past b, and twice aheadStep further for each input.
	ahead, aheadStep int
}

// A kernel computes tiles of up to height rows.
type kernel struct {
	name          string
	height, width int
	run           func(*tile)
	rounded       *roundedKernel // of the same shape, or nil
}

var portable = kernel{"portable", 1, 8, tilePortable, nil}

// linearKernel is what a layer gets when it is set. It is a variable so that tests can run each of linearKernels.
var linearKernel = linearKernels()[0]

// Apply sets y to the layer's output for each row of x.
func (l *Linear) Apply(x, y *Matrix) {
	if x.Cols != l.inputs {
		panic("nn: x is not as wide as the layer's input")
	}
	if l.rounding != nil {
		packed := packedInputs.Get().(*Matrix)
		defer packedInputs.Put(packed)
		l.rounding.pack(x, packed)
		x = packed
	}
	y.Resize(x.Rows, l.out)
	// A band of x stays in the second cache while all the panels pass by.
	const bandBytes = 400 << 10
	bands := min(x.Rows, 1+4*x.Rows*l.in/bandBytes)
	t := &tile{k: l.in, aStride: x.stride, cStride: y.stride}
	for band := range bands {
		l.applyToRows(t, x, y, band*x.Rows/bands, (band+1)*x.Rows/bands)
	}
}

func (l *Linear) applyToRows(t *tile, x, y *Matrix, from, to int) {
	tiles := (to - from + l.height - 1) / l.height
	short, taller := (to-from)/tiles, (to-from)%tiles // tiles of even height are the fastest
	t.aheadStep = (4*l.width/2 + tiles - 1) / tiles
	for j := 0; j < l.out; j += l.width {
		t.b, t.bias, t.ahead = l.weights[j*l.in:], l.bias[j:], 4*l.width*l.in
		for i, row := 0, from; i < tiles; i++ {
			t.a, t.c, t.rows = x.data[row*x.stride:], y.data[row*y.stride+j:], short
			if i < taller {
				t.rows++
			}
			l.run(t)
			row, t.ahead = row+t.rows, t.ahead+2*t.aheadStep*l.in
		}
	}
}

func tilePortable(t *tile) {
	c0, c1, c2, c3, c4, c5, c6, c7 := t.bias[0], t.bias[1], t.bias[2], t.bias[3], t.bias[4], t.bias[5], t.bias[6], t.bias[7]
	weights := t.b
	for i, a := range t.a[:t.k] {
		b := (*[8]float32)(weights[i*8:])
		c0, c1, c2, c3 = c0+a*b[0], c1+a*b[1], c2+a*b[2], c3+a*b[3]
		c4, c5, c6, c7 = c4+a*b[4], c5+a*b[5], c6+a*b[6], c7+a*b[7]
	}
	*(*[8]float32)(t.c) = [8]float32{c0, c1, c2, c3, c4, c5, c6, c7}
}
