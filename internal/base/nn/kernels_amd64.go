//go:build !purego

package nn

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// These are variables so that tests can run every path. AVX-512 only widens the tiles of a product, so it changes no bits.
var (
	useAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	useAVX512 = cpu.X86.HasAVX512F
)

// laneMasks[8-n:] selects the first n lanes of a vector.
var laneMasks = [16]int32{-1, -1, -1, -1, -1, -1, -1, -1}

var (
	zeros   [64]float32
	one     = []float32{1}
	noFloor = float32(math.Inf(-1))
)

// A product is c = max(start + ab, floor), where a is m×k, b is k×n and c is
// m×n. Each element is one chain of fused multiply-adds in order of k, so its
// bits do not depend on the tile that it falls in.
type product struct {
	m, n, k     int
	a, b, c     []float32 // b and c are row-major
	aRow, aStep int       // a[i][j] is a[i*aRow+j*aStep]
	start       []float32 // nil for zero
	startRow    int       // 0 repeats one row
	floor       float32
	tread       int // as in dense
}

func (d dense) forwardAVX2(x, weights, bias, y []float32, relu bool) {
	if d.out == 1 && !relu {
		dotRowsAVX2(x, weights, y, bias[0])
		return
	}
	var p product // a literal would be copied, which takes as long as a small product
	p.m, p.n, p.k, p.aRow, p.aStep, p.tread = d.rows, d.out, d.in, d.in, 1, d.tread
	p.a, p.b, p.c, p.start = x, weights, y, bias
	if !relu {
		p.floor = noFloor
	}
	p.run()
}

func (d dense) addGradientAVX2(x, dy, dWeights, dBias []float32) {
	const block = 64 // rows at a time, so that x and dy stay in the first cache
	for r := 0; r < d.rows; r += block {
		x, dy, k := x[r*d.in:], dy[r*d.out:], min(block, d.rows-r)
		p := product{m: d.in, n: d.out, k: k, a: x, aRow: 1, aStep: d.in, b: dy}
		if d.out == 1 { // the same bytes as dyᵀx, which fills the vectors
			p = product{m: 1, n: d.in, k: k, a: dy, aStep: 1, b: x}
		}
		p.addTo(dWeights)
		p = product{m: 1, n: d.out, k: k, a: one, b: dy}
		p.addTo(dBias)
	}
}

func (d dense) propagateAVX2(x, transposed, dy, dx []float32) {
	const block = 48 // whole tiles, gated while still in the first cache
	for r := 0; r < d.rows; r += block {
		m := min(block, d.rows-r)
		p := product{
			m: m, n: d.in, k: d.out, a: dy[r*d.out:], aRow: d.out, aStep: 1,
			b: transposed, c: dx[r*d.in:][:m*d.in], floor: noFloor,
		}
		p.run()
		gateAVX2(x[r*d.in:], p.c)
	}
}

func (p *product) addTo(c []float32) {
	p.c, p.start, p.startRow, p.floor = c, c, p.n, noFloor
	p.run()
}

// run covers the rows with the tallest tiles that fit, which are the fastest.
func (p *product) run() {
	sixes, left := p.m/6, p.m%6
	if sixes > 0 && 0 < left && left < 4 { // a tile of under four rows takes as long as one of four
		sixes, left = sixes-1, left+2
		p.band(6*sixes, 4, 1)
	}
	p.band(0, 6, sixes)
	p.band(p.m-left, left, min(left, 1))
}

// A strip is a column of tiles, as the kernel takes it. Strides are in floats.
type strip struct {
	a, b, c, start           *float32
	mask                     *int32
	shape                    int // 256·height + width of a tile
	tiles, n, k              int
	aRow, aStep, startStride int
	floor                    float32
}

// band computes tiles·height rows from the given one, in the widest strips that fit.
func (p *product) band(row, height, tiles int) {
	if tiles == 0 {
		return
	}
	var s strip
	s.a, s.start, s.tiles, s.n, s.k = &p.a[row*p.aRow], &zeros[0], tiles, p.n, p.k
	s.aRow, s.aStep, s.startStride, s.floor = p.aRow, p.aStep, p.startRow, p.floor
	width := 16
	if height == 1 {
		width = 64
	} else if useAVX512 {
		width = 32
	}
	for column := 0; column < p.n; column += width {
		for width > max(p.n-column, lanes) {
			width /= 2
		}
		s.b, s.c = &p.b[column], &p.c[row*p.n+column]
		s.shape, s.mask = 256*height+width, &laneMasks[max(0, lanes-(p.n-column))]
		if p.start != nil {
			s.start = &p.start[row*p.startRow+column]
		}
		if p.tread > 0 {
			s.k = min(p.k, p.k+1-(p.n-column-width)/p.tread*lanes)
		}
		stripAVX2(&s)
	}
}

//go:noescape
func stripAVX2(s *strip)

//go:noescape
func prefetch(from unsafe.Pointer, bytes uintptr)

// dotRowsAVX2 sets each out[r] to bias plus row r of x times weights.
//
//go:noescape
func dotRowsAVX2(x, weights, out []float32, bias float32)

// normsAVX2 deals the vectors of y to the norms in turn, and sets each to the length of its share.
//
//go:noescape
func normsAVX2(y, norms []float32)

// gateAVX2 clears each dx[i] whose x[i] is not positive.
//
//go:noescape
func gateAVX2(x, dx []float32)

//go:noescape
func axpyAVX2(alpha float32, x, y []float32)

// standardiseAVX2 does the first row of x.
//
//go:noescape
func standardiseAVX2(x, mean, scale []float32)

//go:noescape
func clampAVX2(x, out, least, most []float32)

//go:noescape
func tallyAVX2(x, least, most []float32, sum, squares []float64)

//go:noescape
func softmaxAVX2(logits, out []float32, cutoff float32)

//go:noescape
func adamAVX2(s *adamStep, params, grad, mean, square []float32)
