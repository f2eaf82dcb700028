package agent

import (
	"encoding/json"
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// Erase removes a text that arrived at the given events: the entries that hold any of
// it, pinned or not, its words among its neighbours' cues and in the counts, and the
// previous turn if that was it. The transcript, and what a writer has heard, are the
// caller's to erase.
func (a *Agent) Erase(doc *memory.Doc, events []int) error { return a.eraseOnly(doc, events, nil) }

// eraseOnly is Erase that loses nothing that other messages said. An entry that also
// stands for another message is made again from that one's text, which message returns,
// or nil if it is gone. An eviction may then be pending.
func (a *Agent) eraseOnly(doc *memory.Doc, events []int, message func(event int) *memory.Doc) error {
	c := &a.core
	if c.Pending != nil {
		return ErrPending
	}
	erased := func(event int) bool { return slices.Contains(events, event) }
	for _, e := range slices.Clone(c.Store.Entries()) {
		if e.Doc.Hash == doc.Hash && e.Form == memory.Whole || slices.ContainsFunc(e.Sources, erased) || mayDeriveFrom(e, doc) {
			c.Commit(a.remake(e, erased, message), Removal{Entry: e, Cause: Erased})
			continue
		}
		if erased(e.Event() - 1) {
			c.Store.SetCues(e, memory.Cues{}, e.After)
		}
		if erased(e.Event() + 1) {
			c.Store.SetCues(e, e.Before, memory.Cues{})
		}
	}
	if h := &a.history; h.Previous != nil && h.Previous.Hash == doc.Hash {
		h.Previous, h.Cues = nil, memory.Cues{}
	}
	c.ClearContext()
	c.OfferEviction()
	return uncount(&a.core.Counts, doc, len(events))
}

// mayDeriveFrom reports whether a writer's text, with more sources than it can name, has any of doc's words.
func mayDeriveFrom(e *memory.Entry, doc *memory.Doc) bool {
	return e.Form == memory.Written && len(e.Sources) == core.MostSources &&
		slices.ContainsFunc(doc.Content(), func(t text.Term) bool { return e.Doc.Has(t.ID) })
}

// remake returns e as the latest of its other messages said it, or nil if there is none.
func (a *Agent) remake(e *memory.Entry, erased func(int) bool, message func(int) *memory.Doc) *memory.Entry {
	next := a.core.Revise(e)
	next.Extracts = slices.DeleteFunc(next.Extracts, func(x memory.Extract) bool { return x.Question || erased(x.Event) })
	if message == nil || len(next.Extracts) == 0 {
		return nil
	}
	latest := slices.MaxFunc(next.Extracts, func(x, y memory.Extract) int { return x.Event - y.Event })
	said := message(latest.Event)
	if said == nil || latest.End > len(said.Text) {
		return nil
	}
	next.Doc = memory.Analyse(said.Text[latest.Start:latest.End]).WithVector(said.Vector)
	for _, p := range text.Parts(said, text.Clauses) {
		if p.Start == latest.Start && p.End == latest.End {
			next.Doc = a.own(e.Role, said, p.Doc) // which names its speaker
		}
	}
	next.Sources = slices.DeleteFunc(next.Sources, func(event int) bool {
		return !slices.ContainsFunc(next.Extracts, func(x memory.Extract) bool { return x.Event == event })
	})
	next.Form, next.Size, next.Pinned = memory.Part, next.Doc.Tokens, e.Pinned && next.Doc.Tokens <= e.Size
	next.Before, next.After, next.Within = memory.Cues{}, memory.Cues{}, memory.Cues{}
	policy.Describe(next)
	return next
}

// uncount takes back the times that doc was counted. Counts only grow, so it
// edits their stored form.
func uncount(counts *memory.Counts, doc *memory.Doc, times int) error {
	var stored struct {
		Texts int
		Stems map[uint32]int
	}
	b, err := json.Marshal(counts)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(b, &stored); err != nil {
		return err
	}
	stored.Texts = max(0, stored.Texts-times)
	for _, t := range doc.Terms {
		if stored.Stems[t.ID] -= times; stored.Stems[t.ID] <= 0 {
			delete(stored.Stems, t.ID)
		}
	}
	if b, err = json.Marshal(stored); err != nil {
		return err
	}
	return json.Unmarshal(b, counts)
}
