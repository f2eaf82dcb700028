package memory

// A cueIndex finds entries by the words around them, and by the pieces of their
// identifiers. Only questions use it, so an entry is indexed when the next one
// comes, and the many that are evicted before then cost nothing.
type cueIndex struct {
	before, after, within, pieces index

	around  bool       // some search has asked for the words around entries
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
		if x.pieces.remove(e.slot); x.around {
			x.before.remove(e.slot)
			x.after.remove(e.slot)
			x.within.remove(e.slot)
		}
	}
	state.wanted, state.indexed = false, false
}

func (x *cueIndex) catchUp(entries []*Entry, around bool) {
	if around && !x.around {
		for _, e := range entries {
			x.remove(e)
			x.add(e)
		}
		x.around = true
	}
	for _, e := range x.waiting {
		state := &x.states[e.slot]
		if state.listed, state.indexed = false, state.wanted; state.wanted {
			if x.pieces.add(e.slot, e.Doc.Pieces); x.around {
				x.before.addCues(e.slot, &e.Before)
				x.after.addCues(e.slot, &e.After)
				x.within.addCues(e.slot, &e.Within)
			}
		}
	}
	x.waiting = x.waiting[:0]
}

func (x *cueIndex) reset() {
	for _, each := range [...]*index{&x.before, &x.after, &x.within, &x.pieces} {
		each.reset()
	}
	clear(x.states)
	x.around, x.waiting = false, x.waiting[:0]
}
