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

// receive relates a new turn to the conversation so far, and the previous turn's entries to it.
func (h *history) receive(s *policy.State, turn *memory.Entry, session int, r *reader) {
	if session != h.Session {
		h.Session, h.Position, h.Previous = session, 0, nil
	}
	h.relate(s, turn, r)
	for i := 0; h.Previous != nil && i <= h.PreviousParts; i++ {
		if e := s.Store.Get(h.PreviousID + uint64(i)); e != nil {
			e.Arrival.Next = core.DescribeTurn(turn.Doc, sharedRarity(turn.Doc, e.Doc, &s.Counts))
			s.Store.SetCues(e, e.Before, r.Cues)
			policy.Describe(e)
		}
	}
}

// relate places a turn, or a part of one, after the previous turn.
func (h *history) relate(s *policy.State, draft *memory.Entry, r *reader) {
	a, n := &draft.Arrival, r.novelty(draft.Doc, h.Previous, &s.Counts)
	a.Session, a.Position = h.Session, h.Position
	n.Describe(a)
	if h.Previous != nil {
		a.Previous, draft.Before = core.DescribeTurn(h.Previous, n.SharedWithPrevious), h.Cues
	}
	for i, id := range r.Cues {
		if draft.Form == memory.Part && n.Cues&(1<<i) == 0 {
			draft.Within[i] = id
		}
	}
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
