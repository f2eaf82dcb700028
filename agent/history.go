package agent

import (
	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// history is what the agent keeps of the conversation beside its entries.
type history struct {
	Session  int `json:"session"`
	Position int `json:"position"`
	// The rest is of the previous turn. Its parts have the IDs that follow its own.
	Previous      *memory.Doc `json:"previous,omitempty"`
	PreviousID    uint64      `json:"previous_id,omitempty"`
	PreviousParts int         `json:"previous_parts,omitempty"`
	PreviousRole  string      `json:"previous_role,omitempty"`
	PreviousEvent int         `json:"previous_event,omitempty"`
	Cues          memory.Cues `json:"cues"`
}

// receive relates a new turn to the conversation so far, and the previous turn's
// entries to it. It returns the turn's rarest words.
func (h *history) receive(s *policy.State, turn *memory.Entry, session int) memory.Cues {
	if session != h.Session {
		h.Session, h.Position, h.Previous = session, 0, nil
	}
	h.relate(s, turn)
	cues := rarestWords(turn.Doc, &s.Counts)
	for i := 0; h.Previous != nil && i <= h.PreviousParts; i++ {
		if e := s.Store.Get(h.PreviousID + uint64(i)); e != nil {
			e.Arrival.Next = core.DescribeTurn(turn.Doc, sharedRarity(turn.Doc, e.Doc, &s.Counts))
			s.Store.SetCues(e, e.Before, cues)
			policy.Describe(e)
		}
	}
	return cues
}

// relate places a turn, or a part of one, after the previous turn.
func (h *history) relate(s *policy.State, draft *memory.Entry) {
	draft.Arrival.Session, draft.Arrival.Position = h.Session, h.Position
	if h.Previous != nil {
		draft.Arrival.Previous, draft.Before = core.DescribeTurn(h.Previous, sharedRarity(draft.Doc, h.Previous, &s.Counts)), h.Cues
	}
	measureNovelty(draft, &s.Counts)
}

// remember counts a turn's words, and makes it the previous one.
func (h *history) remember(s *policy.State, turn *memory.Entry, cues memory.Cues, parts int) {
	s.Counts.Add(turn.Doc)
	h.Position++
	h.Previous, h.PreviousID, h.PreviousParts, h.Cues = turn.Doc, turn.ID, parts, cues
	h.PreviousRole, h.PreviousEvent = turn.Role, turn.Event()
}

// answeredBy reports whether a turn is the user's, and comes right after someone else's.
func (h *history) answeredBy(turn *memory.Entry) bool {
	if h.Previous == nil || h.PreviousEvent != turn.Event()-1 || !text.IsUser(turn.Role) {
		return false
	}
	asker, _ := text.Spoken(h.Previous.Text)
	speaker, _ := text.Spoken(turn.Doc.Text)
	return !text.IsUser(h.PreviousRole) || asker != speaker
}

func sharedRarity(a, b *memory.Doc, counts *memory.Counts) (shared float32) {
	for t := range text.Shared(a.Content(), b.Content()) {
		shared += counts.Rarity(t.ID)
	}
	return shared
}

// measureNovelty compares draft with the earlier turns.
func measureNovelty(draft *memory.Entry, counts *memory.Counts) {
	a := &draft.Arrival
	for _, t := range draft.Doc.FunctionWords() {
		if counts.Seen(t.ID) == 0 {
			a.NewStems++
		}
	}
	var times [4]int // how many content words were seen never, once, twice and more often
	for _, t := range draft.Doc.Content() {
		seen := counts.Seen(t.ID)
		if times[min(seen, 3)]++; t.Class&text.Name != 0 && seen == 0 {
			a.NewNames++
		}
		a.Rarity += counts.RarityAt(seen)
	}
	a.NewStems, a.RareStems = a.NewStems+times[0], a.RareStems+times[1]+times[2]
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
