package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
)

// A Removal is an entry that has left the memory.
type Removal struct {
	ID       string    `json:"id" jsonschema:"the id of the latest message that it came from"`
	Part     string    `json:"part" jsonschema:"names it alone, to restore it"`
	Text     string    `json:"text"`
	Cause    string    `json:"cause" jsonschema:"replaced or dropped by the policy; corrected, undone or called stale by a caller; expired; or rewritten by a writer"`
	By       string    `json:"by,omitempty" jsonschema:"the id of the message whose arrival removed it"`
	Left     time.Time `json:"left" jsonschema:"when, by the server's clock"`
	Restored bool      `json:"restored,omitempty" jsonschema:"it has been put back since"`
}

// Removals is a list in JSON. It is not a slice so that observations can be compared.
type Removals struct{ list *[]Removal }

// All returns the removals, oldest first.
func (r Removals) All() []Removal {
	if r.list == nil {
		return []Removal{}
	}
	return *r.list
}

// MarshalJSON implements json.Marshaler.
func (r Removals) MarshalJSON() ([]byte, error) { return json.Marshal(r.All()) }

// UnmarshalJSON implements json.Unmarshaler.
func (r *Removals) UnmarshalJSON(b []byte) error { return json.Unmarshal(b, &r.list) }

func removalsOf(departures []database.Departure) Removals {
	if len(departures) == 0 {
		return Removals{}
	}
	list := make([]Removal, len(departures))
	for i, d := range departures {
		list[i] = Removal{d.ID, partName(d.ID, d.Entry.ID), d.Entry.Doc.Text, d.Cause, d.By, d.Left, d.Restored}
	}
	return Removals{&list}
}

// The causes of the edits that put makes.
const (
	corrected = "corrected"
	undone    = "undone"
	expired   = "expired"
)

// losses are the agent's causes that take a fact out of the memory.
var losses = map[agent.Cause]string{agent.Replaced: "replaced", agent.Forgotten: "dropped", agent.Withdrawn: "stale", agent.Rewritten: "rewritten"}

// record adds what an edit loses to the history, and has a standing fact's successor stand too.
func (s *scope) record(c agent.Change) {
	for _, r := range c.Removed {
		cause, always := losses[r.Cause], s.always[r.Entry.ID]
		if delete(s.always, r.Entry.ID); cause == "" && always && c.Added != nil && c.Added.Pinned {
			s.always[c.Added.ID] = true
		}
		if cause == "" || r.Entry.Kind != memory.Fact {
			continue
		}
		// Its vector and its neighbours' words are left out, so that erasing need not look for them here.
		past := database.WithoutText(r.Entry)
		doc := *r.Entry.Doc
		doc.Vector = nil
		past.Doc, past.Before, past.After = &doc, memory.Cues{}, memory.Cues{}
		d := database.Departure{Left: s.now, Cause: cmp.Or(s.cause, cause), ID: s.idOf(past.Event()), By: s.arriving, Always: always, Entry: past}
		if c.Added != nil {
			d.Heir = c.Added.ID
		}
		s.departures = append(s.departures, d)
	}
}

// A Record is what a scope has under an id.
type Record struct {
	Message Message   `json:"message" jsonschema:"as it arrived; its text is empty if it was erased"`
	Entries []Entry   `json:"entries" jsonschema:"what the memory now holds of it"`
	History []Removal `json:"history" jsonschema:"its entries that have left the memory, and those that it replaced, oldest first"`
	Removed Removals  `json:"removed,omitzero" jsonschema:"what this call took out of the memory"`
}

// A subject is a message, or one part of it.
type subject struct {
	line *database.Message
	part uint64 // or 0
}

// findSubject is find that also knows a part that has left the memory.
func (s *scope) findSubject(id string) (subject, error) {
	line, err := s.message(id)
	if line != nil || err != nil {
		return subject{line: line}, err
	}
	if at := strings.LastIndexByte(id, '~'); at > 0 {
		part, _ := strconv.ParseUint(id[at+1:], 10, 64) // no entry has the ID 0
		if line, err = s.message(id[:at]); err != nil || line != nil && part > 0 {
			return subject{line, part}, err
		}
	}
	return subject{}, notFound(id)
}

func (t subject) covers(e *memory.Entry) bool {
	return (t.part == 0 || e.ID == t.part) && slices.Contains(saidAt(e), t.line.Event)
}

func (s *scope) entriesOf(t subject) []*memory.Entry {
	return slices.DeleteFunc(s.holders(t.line.Event), func(e *memory.Entry) bool { return !t.covers(e) })
}

func (s *scope) historyOf(t subject) ([]database.Departure, error) {
	history, err := s.db.HistoryOf(s.Name, t.line)
	return slices.DeleteFunc(history, func(d database.Departure) bool {
		return !t.covers(d.Entry) && (d.By != t.line.ID || d.Heir == 0 || t.part != 0 && d.Heir != t.part)
	}), err
}

func (s *scope) recordOf(t subject) (Record, error) {
	history, err := s.historyOf(t)
	r := Record{Message: publicMessage(t.line), Entries: []Entry{}, History: removalsOf(history).All()}
	for _, e := range s.entriesOf(t) {
		r.Entries = append(r.Entries, s.entryOf(e))
	}
	return r, err
}

// Get returns a message with its entries and their history. The id is the message's, or one entry's Part.
func (m *Memory) Get(ctx context.Context, name, id string) (Record, error) {
	return readScope(ctx, m, name, func(s *scope) (Record, error) {
		t, err := s.findSubject(id)
		if err != nil {
			return Record{}, err
		}
		r, err := s.recordOf(t)
		if err == nil && t.part != 0 && len(r.Entries)+len(r.History) == 0 {
			err = notFound(id)
		}
		return r, err
	})
}

// Restore puts back the entries of a message that have left the memory, or the one with this
// Part. What a caller put in their place leaves, and what the policy put there stays.
// Each call goes back by one correction.
func (m *Memory) Restore(ctx context.Context, name, id string) (Record, error) {
	return m.edit(ctx, name, id, func(s *scope, t subject, change *database.Change) error {
		departures, err := s.restorable(t)
		if err != nil {
			return err
		} else if len(departures) == 0 {
			return refuse(ErrConflict, "nothing of %q is left to restore: it is still held, was never kept, or has been erased or pruned", id)
		}
		var facts []fact
		var replaced []uint64
		for _, d := range departures {
			if err := s.revive(ctx, d.Entry); err != nil {
				return err
			}
			if replaced = append(replaced, d.Entry.ID); d.Cause == corrected {
				replaced = append(replaced, d.Heir)
			}
			facts, change.Restored = append(facts, fact{d.Entry, d.Always}), append(change.Restored, d.Number)
		}
		slices.Sort(replaced)
		_, err = s.keep(ctx, facts, slices.Compact(replaced), undone)
		return err
	})
}

// restorable returns the latest departure of each of t's entries, in order of ID.
func (s *scope) restorable(t subject) (latest []database.Departure, err error) {
	history, err := s.historyOf(t)
	for _, d := range slices.Backward(history) {
		isKnown := func(other database.Departure) bool { return other.Entry.ID == d.Entry.ID }
		isRedo := d.Cause == undone && s.agent.Store().Get(d.Entry.ID) != nil
		if t.covers(d.Entry) && !d.Restored && !isRedo && !slices.ContainsFunc(latest, isKnown) {
			latest = append(latest, d)
		}
	}
	// A correction of several parts has the ID of the first, and it is undone before they are.
	heirs := map[uint64]int64{}
	for _, d := range latest {
		heirs[d.Entry.ID] = d.Number
	}
	latest = slices.DeleteFunc(latest, func(d database.Departure) bool { return d.Cause == corrected && heirs[d.Heir] > d.Number })
	slices.SortFunc(latest, func(a, b database.Departure) int { return cmp.Compare(a.Entry.ID, b.Entry.ID) })
	return latest, err
}

// revive readies an entry from the history.
func (s *scope) revive(ctx context.Context, e *memory.Entry) error {
	if err := s.checkNotWriters([]*memory.Entry{e}); err != nil {
		return err
	}
	for _, event := range e.Sources {
		line, err := s.db.MessageAt(s.Name, event)
		if err != nil {
			return err
		} else if line != nil {
			s.note(line)
		}
	}
	if s.isPast(s.expiryOf(e)) {
		return refuse(ErrConflict, "message %q has expired; change its expiry first", s.idOf(e.Event()))
	}
	return s.embedEntry(ctx, e)
}
