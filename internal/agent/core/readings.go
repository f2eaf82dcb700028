package core

import (
	"slices"
	"sync/atomic"

	"github.com/mempolicy/mempolicy/memory"
)

// Readings hold, by event number, what agents that hear one conversation from its
// start all find, whatever they keep. The first to reach a message fills its place.
type Readings []atomic.Pointer[Reading]

// Of returns the reading of a message, or nil.
func (all Readings) Of(event int) *Reading {
	if all == nil {
		return nil
	}
	return all[event].Load()
}

// Offer keeps a copy of r, unless the message has a reading.
func (all Readings) Offer(event int, r *Reading) {
	if all != nil && all[event].Load() == nil {
		all[event].Store(&Reading{r.Cues, slices.Clone(r.Texts)})
	}
}

// A Reading sets a message beside those before it.
type Reading struct {
	Cues  memory.Cues // its rarest words
	Texts []Novelty   // of the whole, and of each part that the first agent cut
}

// A Novelty compares a text with the earlier messages, as the fields of memory.Arrival do.
type Novelty struct {
	Hash                          uint64
	SharedWithPrevious, Rarity    float32
	NewStems, NewNames, RareStems int32
	Cues                          uint16 // a bit for each of the message's cues that the text has
}

// Describe puts the counts of new and rare words in a.
func (n Novelty) Describe(a *memory.Arrival) {
	a.NewStems, a.NewNames, a.RareStems, a.Rarity = int(n.NewStems), int(n.NewNames), int(n.RareStems), n.Rarity
}
