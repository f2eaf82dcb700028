package nn

import "unsafe"

// A Matrix is rows of numbers, or a view of some. The zero value is empty.
type Matrix struct {
	Rows, Cols int
	stride     int
	data       []float32
}

// line is how many floats fill a line of the processor's cache.
const line = 16

// Resize gives m a shape and arbitrary content, in the room that it has if that is enough.
func (m *Matrix) Resize(rows, cols int) {
	// Kernels write whole panels. The extra line keeps rows out of each other's sets of the cache.
	m.Rows, m.Cols, m.stride = rows, cols, wholePanels(cols)+line
	m.data = aligned(m.data, rows*m.stride)
}

// Row returns row i, which shares m's memory.
func (m *Matrix) Row(i int) []float32 { return m.data[i*m.stride:][:m.Cols] }

// Block returns a view of some rows and columns. It must not be resized.
func (m *Matrix) Block(row, rows, col, cols int) *Matrix {
	if row+rows > m.Rows || col+cols > m.Cols {
		panic("nn: the block lies outside its matrix")
	}
	return &Matrix{rows, cols, m.stride, m.data[row*m.stride+col:]}
}

// aligned returns n floats that start a line, reusing s if it has room.
func aligned(s []float32, n int) []float32 {
	if n > cap(s) {
		s = make([]float32, n+line)
		s = s[-uintptr(unsafe.Pointer(&s[0]))/4%line:]
	}
	return s[:n]
}
