package memory

import (
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/text"
)

// A Store holds entries and their search index. It reuses the room of removed
// entries, so an *Entry is valid only until the Add that follows its removal.
// The zero value is empty. A Store is for one goroutine at a time.
type Store struct {
	entries []*Entry // by ID
	slots   []*Entry
	// These repeat what searches read of many entries, which lie far apart in memory.
	ids     []uint64  // as in entries
	tags    []tag     // by slot
	lengths []float32 // by slot, in terms

	spare  []int32
	used   int
	length int

	words, facets index
	texts         index // by textTerm
	cues          cueIndex
	// unindexed is the latest entry, until a search needs it. Many are evicted
	// at once, and then cost the index nothing.
	unindexed *Entry
	matches   []match // by slot; all zero between searches
	touched   []int32
	probes    []probe
	ranks     []rank
	pruner    pruner

	similarities []float32 // of each entry to the latest query
}

type tag struct {
	id   uint64
	kind Kind
}

// Entries returns the entries in order of ID. The slice is the store's own.
func (s *Store) Entries() []*Entry { return s.entries }

// Used returns the tokens held.
func (s *Store) Used() int { return s.used }

// Get returns the entry with an ID, or nil.
func (s *Store) Get(id uint64) *Entry {
	if i, found := slices.BinarySearch(s.ids, id); found {
		return s.entries[i]
	}
	return nil
}

// Add stores a copy of draft, whose ID must not be in use, and returns the copy.
func (s *Store) Add(draft *Entry) *Entry {
	s.catchUp()
	if len(s.spare) == 0 {
		slot := int32(len(s.slots))
		s.spare = append(s.spare, slot)
		s.slots = append(s.slots, &Entry{slot: slot})
		s.tags, s.lengths = append(s.tags, tag{}), append(s.lengths, 0)
		s.matches = append(s.matches, match{})
	}
	e := s.slots[s.spare[len(s.spare)-1]]
	s.spare = s.spare[:len(s.spare)-1]
	e.CopyFrom(draft)
	at, _ := slices.BinarySearch(s.ids, e.ID)
	s.entries, s.ids = slices.Insert(s.entries, at, e), slices.Insert(s.ids, at, e.ID)
	s.used += e.Size
	s.length += e.Doc.Length
	s.tags[e.slot], s.lengths[e.slot] = tag{e.ID, e.Kind}, float32(e.Doc.Length)
	s.unindexed = e
	s.cues.add(e)
	return e
}

func (s *Store) catchUp() {
	if e := s.unindexed; e != nil {
		s.words.add(e.slot, e.Doc.Terms)
		s.facets.add(e.slot, e.Doc.Facets)
		s.texts.add(e.slot, []text.Term{{ID: textTerm(e.Doc)}})
		s.unindexed = nil
	}
}

func textTerm(d *Doc) uint32 { return max(1, uint32(d.Hash)) }

// SetCues changes the words of neighbouring turns under which e is found.
func (s *Store) SetCues(e *Entry, before, after Cues) {
	s.cues.remove(e)
	e.Before, e.After = before, after
	s.cues.add(e)
}

// Remove drops the entry with an ID, and reports whether there was one.
func (s *Store) Remove(id uint64) bool {
	at, found := slices.BinarySearch(s.ids, id)
	if !found {
		return false
	}
	e := s.entries[at]
	s.entries, s.ids = slices.Delete(s.entries, at, at+1), slices.Delete(s.ids, at, at+1)
	s.used -= e.Size
	s.length -= e.Doc.Length
	s.spare = append(s.spare, e.slot)
	s.cues.remove(e)
	if e == s.unindexed {
		s.unindexed = nil
		return true
	}
	s.words.remove(e.slot)
	s.facets.remove(e.slot)
	s.texts.remove(e.slot)
	return true
}

// Reset empties the store and keeps its room, unless so little was used that the rest only slowed it down.
func (s *Store) Reset() {
	if len(s.slots) > 1024+4*len(s.entries) {
		*s = Store{}
	}
	for _, e := range slices.Backward(s.entries) {
		s.spare = append(s.spare, e.slot)
	}
	s.entries, s.ids, s.used, s.length, s.unindexed = s.entries[:0], s.ids[:0], 0, 0, nil
	s.words.reset()
	s.facets.reset()
	s.texts.reset()
	s.cues.reset()
}

// Twin returns the oldest entry of the same kind, role and text as draft, or nil.
func (s *Store) Twin(draft *Entry) (twin *Entry) {
	s.catchUp()
	for _, p := range s.texts.lists.Get(textTerm(draft.Doc)) {
		if e := s.slots[p.slot]; e.Doc.Hash == draft.Doc.Hash && e.Role == draft.Role && e.Kind == draft.Kind && (twin == nil || e.ID < twin.ID) {
			twin = e
		}
	}
	return twin
}

// Knows reports whether nine in ten of d's content words are in some entry.
func (s *Store) Knows(d *Doc) bool {
	s.catchUp()
	allowed := len(d.Content()) / 10
	for _, t := range d.Content() {
		if len(s.words.lists.Get(t.ID)) == 0 {
			if allowed--; allowed < 0 {
				return false
			}
		}
	}
	return true
}

// Audit checks that the store is within a budget and agrees with its index.
func (s *Store) Audit(budget int) error {
	s.catchUp()
	used, terms, postings := 0, 0, 0
	for _, e := range s.entries {
		used += e.Size
		terms += len(e.Doc.Terms)
		for _, p := range s.words.places[e.slot] {
			if list := s.words.lists.Get(p.term); int(p.at) >= len(list) || list[p.at].slot != e.slot {
				return fmt.Errorf("entry %d is missing from the index", e.ID)
			}
		}
	}
	for _, list := range s.words.lists.All() {
		postings += len(list)
	}
	switch {
	case used != s.used:
		return fmt.Errorf("the entries hold %d tokens, but %d are accounted for", used, s.used)
	case used > budget:
		return fmt.Errorf("the entries hold %d tokens, over the budget of %d", used, budget)
	case postings != terms:
		return fmt.Errorf("the index has %d postings for %d terms", postings, terms)
	}
	return nil
}
