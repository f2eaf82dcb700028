//go:build !purego

package nn

import (
	"math"

	"golang.org/x/sys/cpu"
)

// useAVX2 is a variable so that tests can run both paths.
var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// laneMasks[8-n:] selects the first n lanes of a vector.
var laneMasks = [16]int32{-1, -1, -1, -1, -1, -1, -1, -1}

var (
	zeros   [32]float32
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
}

func (d dense) forwardAVX2(x, weights, bias, y []float32, relu bool) {
	if d.out == 1 && !relu {
		dotRowsAVX2(x, weights, y, bias[0])
		return
	}
	p := product{m: d.rows, n: d.out, k: d.in, a: x, aRow: d.in, aStep: 1, b: weights, c: y, start: bias}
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
	sixes := p.m / 6
	if left := p.m % 6; sixes > 0 && (left == 2 || left == 3) {
		sixes-- // two tiles of four beat single rows
	}
	fours := (p.m - 6*sixes) / 4
	covered := 6*sixes + 4*fours
	p.band(0, 6, sixes)
	p.band(6*sixes, 4, fours)
	p.band(covered, 1, p.m-covered)
}

// A strip is a column of tiles, as the kernels take it. Strides are in floats.
type strip struct {
	a, b, c, start           *float32
	mask                     *int32
	tiles, n, k              int
	aRow, aStep, startStride int
	floor                    float32
}

// band computes tiles·height rows from the given one, a strip at a time.
func (p *product) band(row, height, tiles int) {
	if tiles == 0 {
		return
	}
	s := strip{
		a: &p.a[row*p.aRow], start: &zeros[0], tiles: tiles, n: p.n, k: p.k,
		aRow: p.aRow, aStep: p.aStep, startStride: p.startRow, floor: p.floor,
	}
	for column := 0; column < p.n; {
		s.b, s.c = &p.b[column], &p.c[row*p.n+column]
		if p.start != nil {
			s.start = &p.start[row*p.startRow+column]
		}
		column += s.run(height, p.n-column)
	}
}

// run computes as many of the columns as one kernel can, and says how many.
func (s *strip) run(height, columns int) int {
	if height == 1 && columns >= 32 {
		tiles1x32(s)
		return 32
	}
	if columns >= 16 {
		switch height {
		case 6:
			tiles6x16(s)
		case 4:
			tiles4x16(s)
		default:
			tiles1x16(s)
		}
		return 16
	}
	columns = min(columns, 8)
	s.mask = &laneMasks[8-columns]
	switch height {
	case 6:
		tiles6x8(s)
	case 4:
		tiles4x8(s)
	default:
		tiles1x8(s)
	}
	return columns
}

//go:noescape
func tiles6x16(s *strip)

//go:noescape
func tiles4x16(s *strip)

//go:noescape
func tiles1x16(s *strip)

//go:noescape
func tiles1x32(s *strip)

//go:noescape
func tiles6x8(s *strip)

//go:noescape
func tiles4x8(s *strip)

//go:noescape
func tiles1x8(s *strip)

// dotRowsAVX2 sets each out[r] to bias plus row r of x times weights.
//
//go:noescape
func dotRowsAVX2(x, weights, out []float32, bias float32)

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
