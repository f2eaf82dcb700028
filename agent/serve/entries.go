package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// An Entry is a text that the memory holds: a message, a part of one, or a writer's note.
type Entry struct {
	ID       string    `json:"id" jsonschema:"the id of the latest message that it comes from, which that message's other parts share"`
	Text     string    `json:"text"`
	Time     time.Time `json:"time"`
	Role     string    `json:"role"`
	Tokens   int       `json:"tokens"`
	Pinned   bool      `json:"pinned,omitempty"`
	Uses     int       `json:"uses,omitempty" jsonschema:"how often feedback has said that it was used"`
	Part     string    `json:"part,omitempty" jsonschema:"names this entry alone, in feedback and in pins"`
	Sources  Sources   `json:"sources" jsonschema:"the ids of the messages that it comes from, oldest first"`
	Always   bool      `json:"always,omitempty" jsonschema:"it is a standing fact, which every recall shows"`
	Metadata Metadata  `json:"metadata,omitzero" jsonschema:"that of its latest message or, under a filter, the latest that passed"`
	Expires  time.Time `json:"expires,omitzero"`
	Scope    string    `json:"scope,omitempty" jsonschema:"whose it is, in a recall over several scopes"`
	// Outdated is set where the policy has linked the entry to a newer one, which a recall then has too.
	Outdated float32 `json:"outdated,omitempty" jsonschema:"the probability that a newer entry has made it out of date"`
}

// Sources are the ids of messages, and a list in JSON. They are not a slice so that entries can be compared.
type Sources struct{ lines string } // no id holds a line break

func sourcesOf(ids []string) Sources { return Sources{strings.Join(ids, "\n")} }

// IDs returns the ids, oldest first.
func (s Sources) IDs() []string {
	if s.lines == "" {
		return []string{}
	}
	return strings.Split(s.lines, "\n")
}

func (s Sources) String() string { return fmt.Sprint(s.IDs()) }

// MarshalJSON implements json.Marshaler.
func (s Sources) MarshalJSON() ([]byte, error) { return json.Marshal(s.IDs()) }

// UnmarshalJSON implements json.Unmarshaler.
func (s *Sources) UnmarshalJSON(b []byte) error {
	var ids []string
	err := json.Unmarshal(b, &ids)
	*s = sourcesOf(ids)
	return err
}

// partName includes the message's id, so that it fits nothing in another scope or an erased one.
func partName(message string, entry uint64) string {
	return message + "~" + strconv.FormatUint(entry, 10)
}

// idOf returns the id of an entry's source, or "" if retention had pruned it.
func (s *scope) idOf(event int) string { return cmp.Or(s.ids[event], s.transcript.ids[event]) }

func (s *scope) idsOf(events []int) (ids []string) {
	for _, event := range events {
		if id := s.idOf(event); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *scope) entryOf(e *memory.Entry) Entry {
	id := s.idOf(e.Event())
	return Entry{id, e.Doc.Text, e.Time, roleOf(e), e.Size, e.Pinned, e.Usage.Uses, partName(id, e.ID), sourcesOf(s.idsOf(e.Sources)),
		s.always[e.ID], Metadata{s.labelsAt(e.Event()).Metadata}, s.expiryOf(e), "", e.Arrival.OutdatedBy[0].Chance}
}

// roleOf gives a writer's notes, which have no role, the usual one.
func roleOf(e *memory.Entry) string {
	switch e.Kind {
	case memory.Tool:
		return toolRole
	case memory.Experience:
		return lessonRole
	}
	return cmp.Or(e.Role, "user")
}

func (s *scope) entries() []Entry {
	entries := []Entry{}
	for _, e := range s.agent.Store().Entries() {
		entries = append(entries, s.entryOf(e))
	}
	return entries
}

// Entries lists what a scope holds, in order of arrival.
func (m *Memory) Entries(ctx context.Context, name string) ([]Entry, error) {
	return readScope(ctx, m, name, func(s *scope) ([]Entry, error) { return s.entries(), nil })
}

// holders returns the entries that come from an event.
func (s *scope) holders(event int) (entries []*memory.Entry) {
	for _, e := range s.agent.Store().Entries() {
		if slices.Contains(e.Sources, event) {
			entries = append(entries, e)
		}
	}
	return entries
}

// find returns the message with an id or, failing that, the entry that has it as its part.
func (s *scope) find(id string) (*database.Message, *memory.Entry, error) {
	if line, err := s.db.Message(s.Name, id); line != nil || err != nil {
		return line, nil, err
	}
	number, _ := strconv.ParseUint(id[strings.LastIndexByte(id, '~')+1:], 10, 64) // no entry has the ID 0
	if e := s.agent.Store().Get(number); e != nil && partName(s.idOf(e.Event()), e.ID) == id {
		return nil, e, nil
	}
	return nil, nil, notFound(id)
}

func notFound(id string) error {
	return refuse(ErrNotFound, "this scope has no entry or message %.40q; list its entries, or search its transcript", id)
}

func notHeld(id string) error {
	return refuse(ErrNotFound, "no entry holds %q, which was skipped, replaced, forgotten or erased; restore it, or observe it again under a new id", id)
}

// Pin keeps the policy from changing or forgetting entries, or lets it again. The id is
// a message's, for all its parts, or one entry's Part. Several parts are returned
// joined, as one Entry. A pinned entry still counts against the budget. Unpinning a
// standing fact makes it an ordinary one.
func (m *Memory) Pin(ctx context.Context, name, id string, pinned bool) (Entry, error) {
	return withScope(ctx, m, name, func(s *scope) (Entry, error) {
		entries, err := s.pinnable(id)
		if err != nil {
			return Entry{}, err
		}
		for i, e := range entries {
			id := e.ID
			if err := s.controls.Pin(id, pinned); err != nil {
				return Entry{}, err
			}
			entries[i] = s.agent.Store().Get(id)
		}
		return s.joined(entries), s.save(&database.Change{})
	})
}

func (s *scope) pinnable(id string) ([]*memory.Entry, error) {
	line, part, err := s.find(id)
	if err != nil {
		return nil, err
	}
	entries := []*memory.Entry{part}
	if line != nil {
		if entries = s.holders(line.Event); entries == nil {
			return nil, notHeld(id)
		}
	}
	entries = slices.DeleteFunc(entries, func(e *memory.Entry) bool { return e.Form == memory.Written && s.policy.hasWriter() })
	if len(entries) == 0 {
		return nil, refuse(ErrConflict, "only the writer's own text holds %q, and the writer keeps revising that; use a policy without one to pin it", id)
	}
	return entries, nil
}

func (s *scope) joined(entries []*memory.Entry) Entry {
	whole := s.entryOf(entries[0])
	if len(entries) == 1 {
		return whole
	}
	var texts []string
	var sources []int
	whole.Part, whole.Tokens = "", 0
	for _, e := range entries {
		texts, sources = append(texts, e.Doc.Text), append(sources, e.Sources...)
		whole.Tokens, whole.Uses = whole.Tokens+e.Size, max(whole.Uses, e.Usage.Uses)
	}
	slices.Sort(sources)
	whole.Text, whole.Sources = text.Join(texts), sourcesOf(s.idsOf(slices.Compact(sources)))
	return whole
}
