package database

import (
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Message is a line of a scope's transcript.
type Message struct {
	Event     int // from 1, with gaps where retention has pruned
	ID        string
	Role      string
	Text      string // empty if Erased
	Time      time.Time
	Session   int
	Arrived   time.Time
	Erased    bool
	Decisions []Decision
	// Draft is the message as the agent's transcript received it, without its
	// text. It is nil unless the policy could search the transcript.
	Draft *memory.Entry
}

// A Decision is a choice that changed, or could have changed, the entries.
type Decision struct {
	Action      policy.Action `json:"action"`
	Entry       uint64        `json:"entry,omitempty"`  // the ID of the entry acted on
	Target      int           `json:"target,omitempty"` // and its event
	Probability float64       `json:"probability"`
}

const messageColumns = "event, id, role, text, time, session, arrived_at, erased, decisions, draft"

func (m *Message) columns() []any {
	return []any{&m.Event, &m.ID, &m.Role, &m.Text, asText{&m.Time}, &m.Session, asMilliseconds{&m.Arrived},
		&m.Erased, asJSON{&m.Decisions}, asJSON{&m.Draft}}
}

// Transcript returns a scope's messages after an event, in order of arrival.
func (r *Reader) Transcript(scope string, after int) ([]Message, error) {
	return all(r, (*Message).columns, "SELECT "+messageColumns+" FROM messages WHERE scope = ? AND event > ? ORDER BY event", scope, after)
}

// Heard is Transcript for the messages that a writer has heard, less the erased ones.
func (r *Reader) Heard(scope string, after int) ([]Message, error) {
	return all(r, (*Message).columns, "SELECT "+messageColumns+
		" FROM messages WHERE scope = ? AND event > ? AND for_writer AND NOT erased ORDER BY event", scope, after)
}

// MessageAt returns the message of an event, or nil.
func (r *Reader) MessageAt(scope string, event int) (*Message, error) {
	return first(r, (*Message).columns, "SELECT "+messageColumns+" FROM messages WHERE scope = ? AND event = ?", scope, event)
}

// Message returns the message with an id, or nil.
func (r *Reader) Message(scope, id string) (*Message, error) {
	return first(r, (*Message).columns, "SELECT "+messageColumns+" FROM messages WHERE scope = ? AND id = ?", scope, id)
}

// Repeats returns the messages that have a text, but for space around it.
func (r *Reader) Repeats(scope, text string) ([]Message, error) {
	text = strings.TrimSpace(text)
	found, err := all(r, (*Message).columns, "SELECT "+messageColumns+
		" FROM messages WHERE scope = ? AND NOT erased AND instr(text, ?) ORDER BY event", scope, text)
	return slices.DeleteFunc(found, func(m Message) bool { return strings.TrimSpace(m.Text) != text }), err
}
