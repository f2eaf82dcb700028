package serve

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// An Update changes a message's entries, or one of them. What is nil stays as it is.
type Update struct {
	// Text corrects them: one entry takes their place. The transcript keeps what was said.
	Text *string
	// Always pins them and has every recall show them, or undoes both.
	Always *bool
	// Metadata and Expires replace the message's, and so need its id. The zero time means never.
	Metadata *Metadata
	Expires  *time.Time
}

// Update changes what a scope has under an id, which is a message's or one entry's Part.
func (m *Memory) Update(ctx context.Context, name, id string, u Update) (Record, error) {
	if u == (Update{}) {
		return Record{}, refuse(ErrInvalid, "there is nothing to change; give text, always, metadata or expires")
	}
	return m.edit(ctx, name, id, func(s *scope, t subject, change *database.Change) error {
		if u.Metadata != nil || u.Expires != nil {
			if err := m.relabel(t, u); err != nil {
				return err
			}
			s.note(t.line)
			change.Labelled = t.line
		}
		if u.Text == nil && u.Always == nil {
			return nil
		}
		old, err := s.changeable(t, id)
		if err != nil {
			return err
		}
		if u.Text == nil {
			return s.setAlways(old, *u.Always)
		}
		text, err := m.cleanText("text", *u.Text)
		if err != nil {
			return err
		}
		return s.correct(ctx, t, old, text, u.Always)
	})
}

// edit saves what do changes of a subject, all or none, and describes the subject afterwards.
func (m *Memory) edit(ctx context.Context, name, id string, do func(*scope, subject, *database.Change) error) (Record, error) {
	defer m.metrics.time("edit")()
	return withScope(ctx, m, name, func(s *scope) (Record, error) {
		t, err := s.findSubject(id)
		if err != nil {
			return Record{}, err
		} else if t.line.Erased {
			return Record{}, refuse(ErrNotFound, "message %q was erased", t.line.ID)
		} else if t.line.Role == database.TaskRole {
			return Record{}, refuse(ErrConflict, "%q is a task, whose tools and lessons cannot be edited; pin or erase them", t.line.ID)
		}
		var change database.Change
		if err := do(s, t, &change); err != nil {
			s.spoilt = true
			return Record{}, err
		}
		if err := s.save(&change); err != nil {
			return Record{}, err
		}
		r, err := s.recordOf(t)
		r.Removed = removalsOf(change.Departures)
		return r, err
	})
}

func (m *Memory) relabel(t subject, u Update) (err error) {
	if t.part != 0 {
		return refuse(ErrInvalid, "metadata and expiry belong to a whole message; give its id, %q", t.line.ID)
	}
	if u.Metadata != nil {
		t.line.Metadata = m.cleanMetadata(*u.Metadata).object
	}
	if u.Expires != nil {
		t.line.Expires, err = cleanTime("expires", *u.Expires)
	}
	return err
}

// changeable returns t's entries, or says why a caller cannot change them.
func (s *scope) changeable(t subject, id string) ([]*memory.Entry, error) {
	entries := s.entriesOf(t)
	if len(entries) == 0 {
		return nil, notHeld(id)
	} else if t.line.Role == database.TaskRole {
		return nil, refuse(ErrInvalid, "%q is a task, whose lessons and tools can only be pinned or erased", t.line.ID)
	}
	return entries, s.checkNotWriters(entries)
}

func (s *scope) checkNotWriters(entries []*memory.Entry) error {
	if s.policy.hasWriter() && slices.ContainsFunc(entries, func(e *memory.Entry) bool { return e.Form == memory.Written }) {
		return refuse(ErrConflict, "the writer's own text holds this, and the writer keeps revising that; observe a message that puts it right")
	}
	return nil
}

func (s *scope) setAlways(entries []*memory.Entry, always bool) error {
	for _, id := range idsOfEntries(entries) {
		if always == s.always[id] {
			continue
		}
		if err := s.controls.Pin(id, always); err != nil {
			return err
		}
		if s.edited[id] = true; always {
			s.always[id] = true
		}
	}
	return nil
}

func idsOfEntries(entries []*memory.Entry) (ids []uint64) {
	for _, e := range entries {
		ids = append(ids, e.ID)
	}
	return ids
}

// correct keeps the first entry's ID, and so its place and its name.
func (s *scope) correct(ctx context.Context, t subject, old []*memory.Entry, text string, always *bool) error {
	if strings.TrimSpace(text) == "" {
		return refuse(ErrInvalid, "text is blank; give the corrected text, or erase the message")
	}
	if len(old) == 1 && old[0].Doc.Text == text { // a retry
		if always == nil {
			return nil
		}
		return s.setAlways(old, *always)
	}
	e := new(memory.Entry)
	e.CopyFrom(old[0])
	e.Doc, e.Sources, e.Extracts, e.RepeatedBy, e.Within = memory.Analyse(text), []int{t.line.Event}, nil, 0, memory.Cues{}
	e.Arrival.OutdatedBy = [2]memory.Link{} // they were judged on the old text
	if e.Size = e.Doc.Tokens; t.part == 0 {
		e.Form = memory.Whole
	} else if e.Form == memory.Terse {
		e.Form = memory.Part
	}
	f := s.heirOf(e, old)
	if always != nil && *always != f.always {
		f.always, e.Pinned = *always, *always
	}
	if err := s.embedEntry(ctx, e); err != nil {
		return err
	}
	spared, err := s.spare(old, t.line.Event)
	if err == nil {
		_, err = s.keep(ctx, append([]fact{f}, spared...), idsOfEntries(old), corrected)
	}
	return err
}

// spare returns what must stay of the entries that a caller replaces through one message: those that
// another message said too, with metadata that sets it apart. Two projects can have the same deadline.
func (s *scope) spare(old []*memory.Entry, event int) (facts []fact, err error) {
	for _, o := range old {
		others := slices.DeleteFunc(slices.Clone(saidAt(o)), func(other int) bool { return !s.conflict(other, event) })
		if len(others) == 0 {
			continue
		}
		e := new(memory.Entry)
		e.CopyFrom(o)
		e.ID, e.Sources = 0, others
		e.Extracts = slices.DeleteFunc(e.Extracts, func(x memory.Extract) bool { return !slices.Contains(others, x.Event) })
		if line, err := s.db.MessageAt(s.Name, e.Event()); err != nil {
			return nil, err
		} else if line != nil {
			e.Time = line.Time
		}
		facts = append(facts, fact{e, s.always[o.ID]})
	}
	return facts, nil
}

// A fact is an entry that a caller wants kept.
type fact struct {
	*memory.Entry
	always bool
}

// heirOf has e stand or be pinned if any of old does or is.
func (s *scope) heirOf(e *memory.Entry, old []*memory.Entry) fact {
	f := fact{Entry: e}
	for _, o := range old {
		f.Pinned, f.always = f.Pinned || o.Pinned, f.always || s.always[o.ID]
	}
	return f
}

// keep puts facts in the place of other entries, and has the policy make room from among the rest.
func (s *scope) keep(ctx context.Context, facts []fact, replaced []uint64, cause string) ([]database.Decision, error) {
	var entries []*memory.Entry
	var loose []*memory.Entry // pinned only until there is room
	for _, f := range facts {
		twin := s.agent.Store().Twin(f.Entry)
		if !f.Pinned && !f.always && (twin == nil || !twin.Pinned) {
			loose = append(loose, f.Entry)
		}
		f.Pinned, entries = true, append(entries, f.Entry)
	}
	if err := s.put(entries, replaced, cause); err != nil {
		return nil, err
	}
	if pinned := s.pinnedTokens(); pinned > s.policy.Memory {
		return nil, refuse(ErrConflict, "with what is pinned, this takes %d tokens, and the memory's budget is %d; shorten it, or unpin something",
			pinned, s.policy.Memory)
	}
	for _, f := range facts {
		if f.always {
			s.always[s.agent.Store().Twin(f.Entry).ID] = true // itself, or a later one with its text
		}
	}
	made, err := s.decide(ctx)
	for i := 0; i < len(loose) && err == nil; i++ {
		err = s.controls.Pin(loose[i].ID, false)
	}
	return made, err
}

// put is the agent's put, with the cause that the history gives.
func (s *scope) put(entries []*memory.Entry, replaced []uint64, cause string) error {
	defer func() { s.cause = "" }()
	s.cause = cause
	return s.controls.Put(entries, replaced)
}

func (s *scope) embedEntry(ctx context.Context, e *memory.Entry) error {
	docs, err := s.policy.embed(ctx, text.WholeVector, e.Doc)
	if err == nil {
		e.Doc = docs[0]
	}
	return err
}
