package memory

// A cueIndex finds entries by the words around them, and by the pieces of their
// identifiers. Only questions use it, so an entry is indexed when the next one
// comes, and the many that are evicted before then cost nothing.
type cueIndex struct {
	before, after, within, pieces index

	states  []cueState // by slot
	waiting []*Entry
}

type cueState struct{ wanted, listed, indexed bool }

func (x *cueIndex) add(e *Entry) {
	if int(e.slot) == len(x.states) {
		x.states = append(x.states, cueState{})
	}
	state := &x.states[e.slot]
	if !state.listed {
		x.waiting = append(x.waiting, e)
	}
	state.wanted, state.listed = true, true
}

func (x *cueIndex) remove(e *Entry) {
	state := &x.states[e.slot]
	if state.indexed {
		for _, each := range [...]*index{&x.before, &x.after, &x.within, &x.pieces} {
			each.remove(e.slot)
		}
	}
	state.wanted, state.indexed = false, false
}

func (x *cueIndex) catchUp() {
	for _, e := range x.waiting {
		state := &x.states[e.slot]
		if state.listed, state.indexed = false, state.wanted; state.wanted {
			x.before.addCues(e.slot, &e.Before)
			x.after.addCues(e.slot, &e.After)
			x.within.addCues(e.slot, &e.Within)
			x.pieces.add(e.slot, e.Doc.Pieces)
		}
	}
	x.waiting = x.waiting[:0]
}
