package agent

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// A reader sets the latest message beside the earlier ones.
type reader struct{ core.Reading }

// open starts on a message, from another agent's reading of it if there is one.
func (r *reader) open(c *core.Core, message *memory.Doc) {
	if known := c.Readings.Of(c.Clock); known != nil {
		r.Cues, r.Texts = known.Cues, append(r.Texts[:0], known.Texts...)
	} else {
		r.Cues, r.Texts = rarestWords(message, &c.Counts), r.Texts[:0]
	}
}

// novelty compares the message, or a part of it, with the earlier ones. previous may be nil.
func (r *reader) novelty(d, previous *memory.Doc, counts *memory.Counts) core.Novelty {
	if i := slices.IndexFunc(r.Texts, func(n core.Novelty) bool { return n.Hash == d.Hash }); i >= 0 {
		return r.Texts[i]
	}
	n := measureNovelty(d, counts)
	if previous != nil {
		n.SharedWithPrevious = sharedRarity(d, previous, counts)
	}
	for i, id := range r.Cues {
		if d.Has(id) {
			n.Cues |= 1 << i
		}
	}
	r.Texts = append(r.Texts, n)
	return n
}

func measureNovelty(d *memory.Doc, counts *memory.Counts) core.Novelty {
	n := core.Novelty{Hash: d.Hash}
	for _, t := range d.FunctionWords() {
		if counts.Seen(t.ID) == 0 {
			n.NewStems++
		}
	}
	var times [4]int32 // how many content words were seen never, once, twice and more often
	for _, t := range d.Content() {
		seen := counts.Seen(t.ID)
		if times[min(seen, 3)]++; t.Class&text.Name != 0 && seen == 0 {
			n.NewNames++
		}
		n.Rarity += counts.RarityAt(seen)
	}
	n.NewStems, n.RareStems = n.NewStems+times[0], times[1]+times[2]
	return n
}

func sharedRarity(a, b *memory.Doc, counts *memory.Counts) (shared float32) {
	for t := range text.Shared(a.Content(), b.Content()) {
		shared += counts.Rarity(t.ID)
	}
	return shared
}

func rarestWords(d *memory.Doc, counts *memory.Counts) (rarest memory.Cues) {
	var weights [len(rarest)]float32
	weakest := 0
	for _, t := range d.Content() {
		if weight := counts.Rarity(t.ID) * float32(min(t.Count, 3)); weight > weights[weakest] {
			rarest[weakest], weights[weakest] = t.ID, weight
			for i, w := range weights {
				if w < weights[weakest] {
					weakest = i
				}
			}
		}
	}
	return rarest
}
