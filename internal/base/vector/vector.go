// Package vector is the stored form of a text's vector: one byte that says how
// many bytes a number takes, 1 or 2, and then the numbers as little-endian
// integers. There is no scale to store, since every vector has length 1.
package vector

import (
	"encoding/binary"
	"math"
	"slices"
)

// The bytes that a number may take.
const (
	Coarse = 1
	Fine   = 2
)

// Round returns the stored form of v's direction, which must have one.
func Round(v []float32, width int) []byte {
	largest := 0.0
	for _, x := range v {
		largest = max(largest, math.Abs(float64(x)))
	}
	b := append(make([]byte, 0, 1+width*len(v)), byte(width))
	for _, x := range v {
		if share := float64(x) / largest; width == Coarse {
			b = append(b, byte(int8(math.Round(share*math.MaxInt8))))
		} else {
			b = binary.LittleEndian.AppendUint16(b, uint16(int16(math.Round(share*math.MaxInt16))))
		}
	}
	return b
}

// Pack returns the shortest stored form from which [Unpack] gives back v, bit for
// bit, where v came from Unpack, as every encoder's vectors do. For no vector it is nil.
func Pack(v []float32) []byte {
	if len(v) == 0 {
		return nil
	}
	if b := Round(v, Coarse); slices.Equal(Unpack(b), v) {
		return b
	}
	return Round(v, Fine)
}

// Unpack returns the vector of length 1 that b stores, or nil if it stores none.
func Unpack(b []byte) []float32 {
	if len(b) == 0 || b[0] != Coarse && b[0] != Fine {
		return nil
	}
	width, b := int(b[0]), b[1:]
	v := make([]float32, len(b)/width)
	var squares int64
	for i := range v {
		x := int64(int8(b[i]))
		if width == Fine {
			x = int64(int16(binary.LittleEndian.Uint16(b[2*i:])))
		}
		v[i], squares = float32(x), squares+x*x
	}
	if squares == 0 {
		return nil
	}
	scale := float32(1 / math.Sqrt(float64(squares)))
	for i := range v {
		v[i] *= scale
	}
	return v
}
