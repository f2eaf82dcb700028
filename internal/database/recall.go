package database

import (
	"cmp"
	"encoding/json"
	"time"
)

// A Recall is a line of the log: a query, what was shown for it, and how that went.
type Recall struct {
	Number int // in its scope, from 1
	ID     string
	After  int // the latest event when it was asked
	Asked  time.Time
	Policy string // the name and hash of the policy that answered
	Query  string // empty if Erased
	Spent  int    // tokens paid for searching the transcript
	// Erased marks a recall that held or offered a text since erased, or was asked in another scope. It has no query or trace.
	Erased   bool
	Shown    []Shown // in the order chosen
	Offered  []int   // the events that the hits came from, perhaps with AnyEarlier
	Feedback Feedback
	// Trace is nil unless exploration was on. Package trace reads it.
	Trace []byte
}

// AnyEarlier stands among events for a writer's text, which may draw on messages that it does not name.
const AnyEarlier = 0

// Shown is an entry that was in a context.
type Shown struct {
	Entry uint64 `json:"entry"`
	// Event and ID are those of its latest message, and Earlier has the ids of any others.
	Event   int      `json:"event"`
	ID      string   `json:"id"`
	Earlier []string `json:"earlier,omitempty"`
	Tokens  int      `json:"tokens"`
	Hash    uint64   `json:"hash,omitempty"` // of its text, unless the recall is erased
}

// UnmarshalJSON also reads a line from format 1, in which an entry's ID was its event.
func (s *Shown) UnmarshalJSON(b []byte) error {
	type plain Shown
	err := json.Unmarshal(b, (*plain)(s))
	s.Entry = cmp.Or(s.Entry, uint64(s.Event))
	return err
}

// Feedback is all that has been said of a recall. What is nil is unknown.
type Feedback struct {
	Success *float64 `json:"success,omitempty"`
	// Used and Stale are IDs of entries that were shown. An empty list says that none was.
	Used  []uint64 `json:"used,omitzero"`
	Stale []uint64 `json:"stale,omitzero"`
	// Outdated says that the context held something stale, whether or not Stale names it.
	Outdated  bool       `json:"outdated,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"` // that the feedback led to
}

const recallColumns = "number, id, after_event, asked_at, policy, query, spent, erased, shown, offered, feedback, trace"

func (r *Recall) columns() []any {
	return []any{&r.Number, &r.ID, &r.After, asMilliseconds{&r.Asked}, &r.Policy, &r.Query, &r.Spent, &r.Erased,
		asJSON{&r.Shown}, asJSON{&r.Offered}, asJSON{&r.Feedback}, &r.Trace}
}

// Recalls returns a scope's log in order.
func (r *Reader) Recalls(scope string) ([]Recall, error) {
	return all(r, (*Recall).columns, "SELECT "+recallColumns+" FROM recalls WHERE scope = ? ORDER BY number", scope)
}

// Recall returns one line of a scope's log, or nil.
func (r *Reader) Recall(scope string, number int) (*Recall, error) {
	return first(r, (*Recall).columns, "SELECT "+recallColumns+" FROM recalls WHERE scope = ? AND number = ?", scope, number)
}
