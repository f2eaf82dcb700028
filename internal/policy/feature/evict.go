package feature

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// A storedRow describes an entry of any kind, since all compete for one budget.
type storedRow struct {
	evictRow
	Asset AssetTraits
	// Room has the log of the tokens that the candidate frees, and whether it does so by a merge.
	Room struct{ Freed, Merges float32 }
}

// Freed names the feature that a scorer adds to rank evictions by worth for each token.
const Freed = "room.freed"

// Heir returns the later entry that e can be merged into, or nil.
func (s *State) Heir(e *memory.Entry) *memory.Entry {
	if e.RepeatedBy == 0 {
		return nil
	}
	if heir := s.Store.Get(e.RepeatedBy); heir != nil && text.Repeats(heir.Doc, e.Doc) {
		return heir
	}
	return nil
}

// Evict offers to forget one of entries, which are in order of ID. A part can be
// updated instead: merged into its heir if it has one, and otherwise shortened.
func (b *Builder) Evict(s *State, entries []*memory.Entry) *contract.Decision {
	d := b.begin(contract.Evict, s)
	for _, e := range entries {
		b.offerRoom(contract.Forget, e, e.Doc.Keys, e.Size)
	}
	if s.Settings.Parts && !s.Settings.Verbatim && s.Settings.Allows(contract.Update) {
		for _, e := range entries {
			b.offerUpdate(e)
		}
	}
	return d
}

// EvictAgain goes on with the rows of the latest eviction, after its target has gone
// or, if it is still held, been shortened.
func (b *Builder) EvictAgain(target *memory.Entry, held bool) *contract.Decision {
	d := &b.d
	d.Taken++
	d.Candidates = slices.DeleteFunc(d.Candidates, func(c contract.Candidate) bool {
		return c.Target == target || c.Action == contract.Update && c.Target.RepeatedBy == target.ID
	})
	if held {
		b.offerRoom(contract.Forget, target, target.Doc.Keys, target.Size)
	}
	return d
}

func (b *Builder) offerUpdate(e *memory.Entry) {
	if b.state.Heir(e) != nil {
		if b.offerRoom(contract.Update, e, nil, e.Size); !b.bare {
			As[storedRow](b.d.Row(len(b.d.Words) - 1)).Room.Merges = 1
		}
	} else if e.Form == memory.Part {
		if saved := e.Size - text.Terse(e.Doc).Tokens; saved > 0 {
			b.offerRoom(contract.Update, e, nil, saved)
		}
	}
}

func (b *Builder) offerRoom(a contract.Action, e *memory.Entry, words []uint16, freed int) {
	b.d.Candidates = append(b.d.Candidates, contract.Candidate{Action: a, Row: len(b.d.Words), Target: e})
	if b.bare {
		return
	}
	r := As[storedRow](b.addRow(e, words))
	b.fillEntry(&r.evictRow, e)
	if r.Room.Freed = LogOf(freed - 1); e.Kind != memory.Fact {
		r.Asset = *AssetTraitsOf(e)
	}
}
