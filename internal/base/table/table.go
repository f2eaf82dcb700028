// Package table is a hash table for keys that are already hashes. Unlike a Go
// map it never allocates when keys come and go at a steady size.
package table

import "iter"

// A Table maps non-zero keys to values. The zero value is empty.
type Table[V any] struct {
	cells []cell[V]
	size  int
}

type cell[V any] struct {
	key   uint32
	value V
}

// Len returns the number of keys.
func (t *Table[V]) Len() int { return t.size }

// find returns the cell that holds key, or the empty one where it belongs.
func (t *Table[V]) find(key uint32) uint32 {
	mask := uint32(len(t.cells) - 1)
	i := key & mask
	for t.cells[i].key != key && t.cells[i].key != 0 {
		i = (i + 1) & mask
	}
	return i
}

// Get returns the value of key, or the zero value.
func (t *Table[V]) Get(key uint32) (value V) {
	if t.size == 0 {
		return value
	}
	return t.cells[t.find(key)].value
}

// At returns the place of key's value, adding the key if it is new. The
// pointer is valid until a key is added or deleted.
func (t *Table[V]) At(key uint32) *V {
	if 4*t.size >= len(t.cells) { // in a fuller table, probes take a number of steps that the processor cannot predict
		t.grow()
	}
	c := &t.cells[t.find(key)]
	if c.key == 0 {
		c.key = key
		t.size++
	}
	return &c.value
}

func (t *Table[V]) grow() {
	old := t.cells
	t.cells = make([]cell[V], max(16, 2*len(old)))
	for _, c := range old {
		if c.key != 0 {
			t.cells[t.find(c.key)] = c
		}
	}
}

// Delete removes a key that is present, shifting later cells back so that no
// tombstone is left.
func (t *Table[V]) Delete(key uint32) {
	mask := uint32(len(t.cells) - 1)
	hole := t.find(key)
	for i := (hole + 1) & mask; t.cells[i].key != 0; i = (i + 1) & mask {
		if home := t.cells[i].key & mask; (i-home)&mask >= (i-hole)&mask {
			t.cells[hole] = t.cells[i]
			hole = i
		}
	}
	t.cells[hole] = cell[V]{}
	t.size--
}

// Clear removes every key and keeps the room.
func (t *Table[V]) Clear() {
	clear(t.cells)
	t.size = 0
}

// All yields every key and value, in an order that depends on history.
func (t *Table[V]) All() iter.Seq2[uint32, V] {
	return func(yield func(uint32, V) bool) {
		for _, c := range t.cells {
			if c.key != 0 && !yield(c.key, c.value) {
				return
			}
		}
	}
}
