package nn

import "math"

// Triangles holds upper triangular matrices R of one size, to measure |Rᵀ(x, 1)| under each.
// They are one layer, in which they take turns at a vector of columns. So the
// early outputs need only the early inputs, and half of the product is skipped.
type Triangles struct {
	size, count int
	params      []float32
}

// NewTriangles returns count matrices of zeros, with size rows each.
func NewTriangles(size, count int) *Triangles {
	t := &Triangles{size: size, count: count}
	t.params = aligned(nil, size*t.layer(0).out)
	return t
}

// Count returns the number of matrices.
func (t *Triangles) Count() int { return t.count }

func (t *Triangles) layer(rows int) dense {
	return dense{rows: rows, in: t.size - 1, out: (t.size + padding(t.size)) * t.count, tread: lanes * t.count}
}

// padding is how many columns of zeros go before a triangle's to make whole vectors.
func padding(size int) int { return -size & (lanes - 1) }

// Set makes matrix n the upper triangle of the row-major r, times scale.
func (t *Triangles) Set(n int, r []float64, scale float64) {
	d, first := t.layer(0), padding(t.size)
	for i := range t.size {
		into := t.params[i*d.out+n*lanes:]
		for j, value := range r[i*t.size:][i:t.size] {
			column := uint(first + i + j)
			into[column/lanes*uint(d.tread)+column%lanes] = float32(scale * value)
		}
	}
}

// Norms returns a length for each row of x and each matrix, valid until w is next used.
func (t *Triangles) Norms(w *Workspace, x []float32, rows int) []float32 {
	d := t.layer(rows)
	checkLength("x", x, rows*d.in)
	room := resize(&w.storage, rows*(d.out+t.count))
	y, norms := room[:rows*d.out], room[rows*d.out:]
	d.forward(x, t.params[:d.in*d.out], t.params[d.in*d.out:], y, false)
	for r := range rows {
		y, norms := y[r*d.out:][:d.out], norms[r*t.count:][:t.count]
		if useAVX2 {
			normsAVX2(y, norms)
			continue
		}
		for n := range norms {
			var sum float32
			for at := n * lanes; at < len(y); at += d.tread {
				for _, v := range y[at:][:lanes] {
					sum += v * v
				}
			}
			norms[n] = float32(math.Sqrt(float64(sum)))
		}
	}
	return norms
}
