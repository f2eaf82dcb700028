package agent

import (
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// cut appends the parts of a message to parts[:0]. A passage whose words are nearly
// all held may be recalled text, and is cut finely to find out.
func (a *Agent) cut(parts []text.Part, m *memory.Entry) []text.Part {
	if text.GrainOf(m.Role) == text.Clauses {
		return append(parts[:0], text.Parts(m.Doc, text.Clauses)...)
	}
	parts = parts[:0]
	for _, passage := range text.Parts(m.Doc, text.Passages) {
		if passage.Doc.Marks[text.Sentences] < 2 && !strings.Contains(passage.Doc.Text, ";") || !a.core.Store.Knows(passage.Doc) {
			parts = append(parts, passage)
			continue
		}
		for _, p := range text.Parts(m.Doc, text.Clauses) {
			if passage.Start <= p.Start && p.Start < passage.End {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// isPasted reports whether a part of the latest message may be someone else's words, in which "I" is not the user.
func (a *Agent) isPasted(draft *memory.Entry) bool {
	n := len(draft.Extracts)
	return a.core.Settings.Parts && a.writing.writer == nil && n > 0 && draft.Extracts[n-1].End > a.arrival.ownEnd
}

// own gives a part its own vector, where the settings ask for that.
func (a *Agent) own(role string, message, part *memory.Doc) *memory.Doc {
	if a.core.Settings.ComparesMeaning() {
		return text.Own(role, message, part)
	}
	return part
}

// draftParts returns a draft for each part of a message that has not been counted yet.
func (a *Agent) draftParts(m *memory.Entry) []memory.Entry {
	c, in, h := &a.core, &a.arrival, &a.history
	in.cut = slices.DeleteFunc(a.cut(in.cut, m), a.wasRecalled)
	in.parts = slices.Grow(in.parts[:0], len(in.cut))[:len(in.cut)]
	place := memory.Place{Parts: len(in.cut), Message: core.DescribeTurn(m.Doc, m.Arrival.Rarity), TimeWords: int(m.Doc.Marks[text.TimeWord])}
	for i, p := range in.cut {
		doc, question := a.own(m.Role, m.Doc, p.Doc), []text.Part(nil)
		if len(in.cut) == 1 && h.answeredBy(m) {
			if question = text.Question(h.Previous, doc); question != nil {
				doc = text.Answered(question, doc)
			}
		}
		e := c.Start(&in.parts[i], memory.Fact, doc)
		if question != nil {
			e.Sources = slices.Insert(e.Sources, 0, c.Clock-1)
			e.Extracts = append(e.Extracts, memory.Extract{Event: c.Clock - 1, Start: question[0].Start, End: question[len(question)-1].End, Question: true})
		}
		e.Extracts = append(e.Extracts, memory.Extract{Event: c.Clock, Start: p.Start, End: p.End})
		e.Form, e.Role, e.Time = memory.Part, m.Role, m.Time
		h.relate(&c.State, e, &a.reader)
		place.Index, place.Continues = i, i > 0 && !text.EndsSentence(in.cut[i-1].Doc.Text)
		e.Arrival.Place = place
		place.AfterQuestion = place.AfterQuestion || doc.Marks[text.Questions] > 0
	}
	return in.parts
}

// wasRecalled reports whether a part is laid out as a recalled context is, is dated no later
// than the earlier messages, and says nothing unheard. Its entry may have been replaced
// since, and must not come back.
func (a *Agent) wasRecalled(p text.Part) bool {
	if p.Dated == nil || !a.arrival.before.IsZero() && p.Date.After(a.arrival.before) {
		return false
	}
	return !slices.ContainsFunc(p.Dated.Terms, func(t text.Term) bool { return a.core.Counts.Seen(t.ID) == 0 })
}

// offerNextPart asks about the next part that is more than an echo. Room is made
// once, after the last.
func (a *Agent) offerNextPart() {
	c, in := &a.core, &a.arrival
	for c.Pending == nil && len(in.waiting) > 0 {
		c.Draft.CopyFrom(&in.waiting[0])
		in.waiting = in.waiting[1:]
		if twin, echo := a.findRepeats(a.compare(&c.Draft)); !echo {
			a.offerDraft(twin)
		}
	}
	if c.Pending == nil {
		c.OfferEviction()
	}
}

// findRepeats sets the draft beside its nearest entries. One that says just the same is
// its twin, and lends it its text. One that says less may be merged into it later. An
// echo is what anyone but the user says that is held already.
func (a *Agent) findRepeats(twin *memory.Entry) (_ *memory.Entry, echo bool) {
	draft := &a.core.Draft
	if twin == nil && !text.IsUser(draft.Role) && a.listsHeldText(draft.Doc) {
		return nil, true
	}
	for i := 0; i < min(len(a.hits), a.core.Settings.Nearest) && twin == nil; i++ {
		e := a.hits[i].Entry
		held := a.hits[i].Coverage > 0.999 && text.Contains(e.Doc, draft.Doc)
		switch {
		case e.Role == draft.Role && held && text.Contains(draft.Doc, e.Doc):
			twin, a.hits = e, slices.Delete(a.hits, i, i+1)
			draft.Doc, draft.Size = e.Doc, e.Size
		case held && !text.IsUser(draft.Role):
			return nil, true
		case e.Role == draft.Role && !e.NewerThan(draft) && text.Repeats(draft.Doc, e.Doc):
			e.RepeatedBy = draft.ID
		}
	}
	if twin != nil && twin.Arrival.OutdatedBy[0].ID != 0 && a.isPasted(draft) { // quoting it does not make it true again
		return nil, true
	}
	if twin != nil && twin.Form == memory.Terse {
		draft.Form = memory.Terse
	}
	return twin, false
}

// listsHeldText reports whether a text is several lines, each of them held already or a heading.
func (a *Agent) listsHeldText(doc *memory.Doc) bool {
	store := &a.core.Store
	if !strings.Contains(doc.Text, "\n") || !store.Knows(doc) {
		return false
	}
	for _, item := range text.Lines(doc) {
		holds := func(h memory.Hit) bool { return text.Contains(h.Entry.Doc, item) }
		if len(item.Content()) > 0 && !strings.HasSuffix(item.Text, ":") && !slices.ContainsFunc(store.Search(memory.Query{Doc: item, Limit: 8}, nil), holds) {
			return false
		}
	}
	return true
}
