package agent

import (
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/pair"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Message is one turn of a conversation.
type Message struct {
	Doc     *memory.Doc
	Role    string    // empty means "user"
	Time    time.Time // zero means the time of the latest event
	Session int       // changes where a new sitting starts
	// NoDraft keeps the turn out of the memory, for a writer to make what it will of it.
	NoDraft bool
}

// An arrival is a message whose drafts are being decided on.
type arrival struct {
	parts   []memory.Entry // room for its parts
	waiting []memory.Entry // the drafts not yet offered
	cut     []text.Part
	before  time.Time // the latest time of the events before it
	ownEnd  int       // where the user's own words may give way to pasted ones, in bytes
}

// Observe takes a message and returns its event number, counted from 1. A blank
// message leads to no decision, and nor does a draft larger than the whole memory.
func (a *Agent) Observe(m Message) (event int, err error) {
	c := &a.core
	if c.Pending != nil {
		return 0, ErrPending
	}
	c.Clock++
	a.arrival.before = c.Now
	if a.arrival.ownEnd = len(m.Doc.Text); a.core.Settings.LinkChanges && text.IsUser(m.Role) {
		a.arrival.ownEnd = text.StartOfPaste(m.Doc.Text)
	}
	heard := m
	if m.Time.IsZero() {
		m.Time = c.Now
	} else if m.Time.After(c.Now) {
		c.Now = m.Time
	}
	if w := a.writing.writer; w != nil {
		w.Hear(c.Clock, heard)
		m.NoDraft = m.NoDraft || !w.Verbatim()
	}
	whole := c.Start(&c.Draft, memory.Fact, m.Doc)
	whole.Role, whole.Time = m.Role, m.Time
	inParts := c.Settings.Parts && !m.NoDraft && a.writing.writer == nil
	a.reader.open(c, m.Doc)
	a.history.receive(&c.State, whole, m.Session, &a.reader)
	if inParts {
		a.arrival.waiting = a.draftParts(whole)
	}
	c.Readings.Offer(c.Clock, &a.reader.Reading)
	a.history.remember(&c.State, whole, a.reader.Cues, len(a.arrival.waiting))
	if strings.TrimSpace(m.Doc.Text) == "" {
		return c.Clock, nil
	}
	var twin *memory.Entry
	if !inParts {
		twin = a.compare(whole)
	}
	if c.Settings.Lookup {
		policy.Describe(whole)
		a.transcript.Add(whole)
	}
	if inParts {
		a.offerNextPart()
	} else if !m.NoDraft {
		a.offerDraft(twin)
	}
	return c.Clock, nil
}

// compare leaves in a.hits the entries most like draft, and links them to it. It
// returns the entry that has the same text, if there is one.
func (a *Agent) compare(draft *memory.Entry) (twin *memory.Entry) {
	store, most := &a.core.Store, a.core.Settings.Nearest
	twin, a.hits = store.Twin(draft), a.hits[:0]
	if a.core.Settings.LinkChanges && isJudged(draft) && !a.isPasted(draft) {
		a.findNearest(draft, twin, max(most, mostSearched))
		a.judge(draft, most)
	} else if most > 0 {
		a.findNearest(draft, twin, most)
	}
	for _, h := range a.hits[:min(most, len(a.hits))] {
		draft.Links = append(draft.Links, h.Entry.ID)
		draft.Arrival.Resemblance = max(draft.Arrival.Resemblance, h.Coverage)
		if e := h.Entry; e.Role == draft.Role && h.Coverage > e.Arrival.Rivalry {
			e.Arrival.Rivalry = h.Coverage
			policy.Describe(e)
		}
	}
	return twin
}

// findNearest leaves in a.hits the n entries most like draft, other than its twin.
func (a *Agent) findNearest(draft, twin *memory.Entry, n int) {
	// A part does not replace another of its own message.
	siblings := min(draft.Arrival.Place.Index, 2*n)
	query := memory.Query{Doc: draft.Doc, Limit: n + 1 + siblings, Topics: 1, Kinds: 1 << draft.Kind}
	if a.core.Settings.ComparesMeaning() {
		query.Meaning = meaningWeight
	}
	if a.core.Settings.LinkChanges {
		if query.Topics = 0; isJudged(draft) {
			query.Topics, query.Related = relatedWeight, new(pair.Related(draft.Doc))
		}
	}
	a.hits = slices.DeleteFunc(a.core.Store.Search(query, a.hits), func(h memory.Hit) bool {
		return h.Entry == twin || siblings > 0 && h.Entry.Event() == draft.Event()
	})
	a.hits = a.hits[:min(n, len(a.hits))]
}

// offerDraft asks what to do with the draft that has just been compared.
func (a *Agent) offerDraft(twin *memory.Entry) {
	c := &a.core
	// A longer spelling of a pinned text would inherit the pin, and might push the pins past the budget.
	if c.Draft.Size > c.Settings.Memory || twin != nil && twin.Pinned && c.Draft.Size > twin.Size {
		return
	}
	policy.Describe(&c.Draft)
	c.Await(c.Builder.Draft(&c.State, &c.Draft, twin, a.hits))
}

func (a *Agent) applyDraft(choice policy.Candidate) (effect Effect) {
	if choice.Action != policy.Skip {
		effect = a.write(choice.Target)
	}
	a.offerNextPart()
	return effect
}

// write adds the draft in place of old, which may be nil.
func (a *Agent) write(old *memory.Entry) Effect {
	c, draft := &a.core, &a.core.Draft
	effect, removed := Effect{Added: draft.ID}, make([]Removal, 0, 2)
	if old != nil {
		effect.Removed, removed = old.ID, append(removed, Removal{Entry: old, Cause: Replaced})
	}
	if twin := c.Store.Twin(draft); twin != nil && twin != old {
		effect.Merged, removed = twin.ID, append(removed, Removal{Entry: twin, Cause: Merged})
		absorb(draft, twin)
	}
	a.link(draft)
	c.Commit(draft, removed...)
	return effect
}

// absorb makes draft stand for an earlier entry with the same text too, so that
// a repeat takes no more room.
func absorb(draft, twin *memory.Entry) {
	core.Inherit(draft, twin)
	draft.Usage, draft.Pinned, draft.Arrival = twin.Usage, twin.Pinned, twin.Arrival
	draft.Arrival.OutdatedBy = [2]memory.Link{} // it has been said again
	if twin.Time.After(draft.Time) {
		draft.Time = twin.Time
	}
	policy.Describe(draft)
}
