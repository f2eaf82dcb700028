package nn

import (
	"math"
	"unsafe"

	"gonum.org/v1/gonum/blas/blas32"
)

// lanes is how many floats fill a vector.
const lanes = 8

// Prefetch hints that s is about to be read, on amd64. The processor follows a long run by itself, so only the start is asked for.
func Prefetch[T any](s []T) {
	prefetch(unsafe.Pointer(unsafe.SliceData(s)), min(uintptr(len(s))*unsafe.Sizeof(s[0]), 1024))
}

// Dot returns Σ a[i]·b[i].
func Dot(a, b []float32) float32 {
	checkLength("b", b, len(a))
	if useAVX2 {
		var sum [1]float32
		dotRowsAVX2(a, b, sum[:], 0)
		return sum[0]
	}
	return blas32.Implementation().Sdot(len(a), a, 1, b, 1)
}

// Axpy adds alpha·x to y.
func Axpy(alpha float32, x, y []float32) {
	checkLength("y", y, len(x))
	switch {
	case alpha == 0: // as in BLAS, even where x is not finite
	case useAVX2:
		axpyAVX2(alpha, x, y)
	default:
		blas32.Implementation().Saxpy(len(x), alpha, x, 1, y, 1)
	}
}

// Standardise sets each row of x to (row − mean)·scale.
func Standardise(x, mean, scale []float32) {
	checkLength("scale", scale, len(mean))
	for ; len(x) > 0; x = x[len(mean):] {
		if len(mean) == 0 || len(x) < len(mean) {
			panic("nn: x is not a whole number of rows")
		}
		if useAVX2 && len(mean) >= lanes {
			standardiseAVX2(x, mean, scale)
			continue
		}
		for i, m := range mean {
			x[i] = (x[i] - m) * scale[i]
		}
	}
}

// Clamp sets each row of out, which may be x itself, to that of x brought within least and most.
func Clamp(x, out, least, most []float32) {
	checkLength("out", out, len(x))
	checkLength("most", most, len(least))
	if len(least) == 0 || len(x)%len(least) != 0 {
		panic("nn: x is not a whole number of rows")
	}
	if useAVX2 && len(least) >= lanes {
		clampAVX2(x, out, least, most)
		return
	}
	for ; len(x) > 0; x, out = x[len(least):], out[len(least):] {
		for i := range least {
			out[i] = min(max(x[i], least[i]), most[i])
		}
	}
}

// Tally takes a row into the range, the sum and the sum of squares of each column.
func Tally(row, least, most []float32, sum, squares []float64) {
	checkLength("least", least, len(row))
	checkLength("most", most, len(row))
	sum, squares = sum[:len(row)], squares[:len(row)]
	done := 0
	if useAVX2 && len(row) >= 4 {
		done = len(row) &^ 3
		tallyAVX2(row[:done], least, most, sum, squares)
	}
	for i := done; i < len(row); i++ {
		x := row[i]
		least[i], most[i] = min(least[i], x), max(most[i], x)
		sum[i] += float64(x)
		squares[i] += float64(x) * float64(x)
	}
}

// expCutoff keeps probabilities well clear of the denormals, which are slow.
const expCutoff = -64

// Softmax sets out, which may be logits itself, to exp(logits)/Σ exp(logits).
// A logit that is −Inf, or more than 64 below the largest, gets exactly zero;
// so if all are −Inf, all get zero.
func Softmax(logits, out []float32) {
	checkLength("out", out, len(logits))
	if useAVX2 {
		softmaxAVX2(logits, out, expCutoff)
		return
	}
	largest := float32(-math.MaxFloat32)
	for _, v := range logits {
		largest = max(largest, v)
	}
	var sum float32
	for i, v := range logits {
		out[i] = 0
		if v -= largest; !(v < expCutoff) { // lets NaN through
			out[i] = float32(math.Exp(float64(v)))
		}
		sum += out[i]
	}
	// The sum is at least exp(0), unless every term is zero.
	blas32.Implementation().Sscal(len(out), 1/max(sum, 1), out, 1)
}
