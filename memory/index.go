package memory

import (
	"math/bits"

	"github.com/mempolicy/mempolicy/internal/base/table"
	"github.com/mempolicy/mempolicy/internal/text"
)

// An index maps terms to the slots that hold them. Adding or removing a text
// costs a constant for each of its terms, however long their lists are.
type index struct {
	lists  table.Table[[]posting]
	places [][]place // by slot: where its postings are

	spareLists  pool[posting]
	sparePlaces pool[place]
}

type posting struct {
	slot  int32
	place int32 // in places[slot]
	count float32
}

type place struct {
	term uint32
	at   int32 // in the term's list
}

func (x *index) add(slot int32, terms []text.Term) {
	for int(slot) >= len(x.places) {
		x.places = append(x.places, nil)
	}
	places := x.sparePlaces.take(len(terms))
	for i, t := range terms {
		list := x.lists.At(t.ID)
		if old := *list; len(old) == cap(old) {
			*list = append(x.spareLists.take(len(old)+1), old...)
			x.spareLists.give(old)
		}
		places = append(places, place{t.ID, int32(len(*list))})
		*list = append(*list, posting{slot, int32(i), float32(t.Count)})
	}
	x.places[slot] = places
}

func (x *index) addCues(slot int32, cues *Cues) {
	var room [len(cues)]text.Term
	terms := room[:0]
	for _, id := range cues {
		if id != 0 {
			terms = append(terms, text.Term{ID: id, Count: 1})
		}
	}
	x.add(slot, terms)
}

func (x *index) remove(slot int32) {
	for _, p := range x.places[slot] {
		list := x.lists.At(p.term)
		last := len(*list) - 1
		if last == 0 {
			x.spareLists.give(*list)
			x.lists.Delete(p.term)
			continue
		}
		moved := (*list)[last]
		(*list)[p.at] = moved
		x.places[moved.slot][moved.place].at = p.at
		*list = (*list)[:last]
	}
	x.sparePlaces.give(x.places[slot])
	x.places[slot] = nil
}

func (x *index) reset() {
	for _, list := range x.lists.All() {
		x.spareLists.give(list)
	}
	x.lists.Clear()
	for _, places := range x.places {
		x.sparePlaces.give(places)
	}
	clear(x.places)
}

// A pool keeps spare slices by capacity, each a power of two.
type pool[T any] [32][][]T

func (p *pool[T]) take(capacity int) []T {
	class := bits.Len(uint(max(capacity, 2) - 1))
	if n := len(p[class]); n > 0 {
		s := p[class][n-1]
		p[class] = p[class][:n-1]
		return s
	}
	return make([]T, 0, 1<<class)
}

func (p *pool[T]) give(s []T) {
	if cap(s) > 0 {
		class := bits.Len(uint(cap(s) - 1))
		p[class] = append(p[class], s[:0])
	}
}
