package nn

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// dense is the shape of one layer over a batch: x is rows×in, the weights W
// are in×out and y is rows×out, all row-major.
type dense struct {
	rows, in, out int
	// tread, if set, says that W and the bias below it are a staircase: each tread of columns is a vector shorter than the next.
	tread int
}

// forward sets y = xW + bias, raising negative values to zero if relu is set.
func (d dense) forward(x, weights, bias, y []float32, relu bool) {
	if useAVX2 {
		d.forwardAVX2(x, weights, bias, y, relu)
		return
	}
	for r := range d.rows {
		copy(y[r*d.out:], bias)
	}
	if d.out == 1 {
		addDots(x, weights, y)
	} else {
		addProduct(blas.NoTrans, d.rows, d.out, d.in, x, weights, y)
	}
	if relu {
		for i, v := range y {
			y[i] = max(v, 0)
		}
	}
}

// addGradient adds xᵀdy to dWeights and the column sums of dy to dBias.
func (d dense) addGradient(x, dy, dWeights, dBias []float32) {
	if useAVX2 {
		d.addGradientAVX2(x, dy, dWeights, dBias)
		return
	}
	if d.out == 1 { // the same bytes as dyᵀx, whose rows are long
		addProduct(blas.NoTrans, 1, d.in, d.rows, dy, x, dWeights)
	} else {
		addProduct(blas.Trans, d.in, d.out, d.rows, x, dy, dWeights)
	}
	for r := range d.rows {
		Axpy(1, dy[r*d.out:][:d.out], dBias)
	}
}

// propagate sets dx = dyWᵀ where the ReLU output x is positive, else zero.
func (d dense) propagate(x, transposed, dy, dx []float32) {
	if useAVX2 {
		d.propagateAVX2(x, transposed, dy, dx)
		return
	}
	clear(dx)
	addProduct(blas.NoTrans, d.rows, d.in, d.out, dy, transposed, dx)
	for i, v := range x {
		if v <= 0 {
			dx[i] = 0
		}
	}
}

// transpose takes four rows at a time, since scattered writes are slow.
func (d dense) transpose(weights, transposed []float32) {
	i := 0
	for ; i+4 <= d.in; i += 4 {
		rows := weights[i*d.out:]
		a, b, c, e := rows[:d.out], rows[d.out:][:d.out], rows[2*d.out:][:d.out], rows[3*d.out:][:d.out]
		for j := range a {
			into := (*[4]float32)(transposed[j*d.in+i:])
			into[0], into[1], into[2], into[3] = a[j], b[j], c[j], e[j]
		}
	}
	for ; i < d.in; i++ {
		for j, v := range weights[i*d.out:][:d.out] {
			transposed[j*d.in+i] = v
		}
	}
}

// addDots adds row r of x times weights to each y[r]. gonum's matrix product
// makes a call per element here, and its dot product rounds by alignment.
func addDots(x, weights, y []float32) {
	for r, sum := range y {
		for i, v := range x[r*len(weights):][:len(weights)] {
			sum += v * weights[i]
		}
		y[r] = sum
	}
}

// addProduct adds ab to the m×n matrix c, where b is k×n and a is m×k, stored
// transposed if so marked.
func addProduct(transposeA blas.Transpose, m, n, k int, a, b, c []float32) {
	if k == 0 {
		return
	}
	strideA, nextRowA := k, k
	if transposeA == blas.Trans {
		strideA, nextRowA = m, 1
	}
	// On larger results gonum starts goroutines and allocates.
	const blockRows, blockColumns = 64, 192
	for i := 0; i < m; i += blockRows {
		for j := 0; j < n; j += blockColumns {
			blas32.Implementation().Sgemm(transposeA, blas.NoTrans,
				min(blockRows, m-i), min(blockColumns, n-j), k,
				1, a[i*nextRowA:], strideA, b[j:], n, 1, c[i*n+j:], n)
		}
	}
}

// AddGram adds Σ x xᵀ over the rows of x to gram, and Σ x to sums, whose length is a row's.
func AddGram(x, gram, sums []float32) {
	n := len(sums)
	checkLength("gram", gram, n*n)
	dense{rows: len(x) / n, in: n, out: n}.addGradient(x, x, gram, sums)
}
