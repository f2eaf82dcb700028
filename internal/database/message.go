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
	Labels
}

// Labels are what a caller has attached to a message.
type Labels struct {
	Metadata string // a JSON object, unless empty
	Expires  time.Time
}

// A Decision is a choice that changed, or could have changed, the entries.
type Decision struct {
	Action      policy.Action `json:"action"`
	Entry       uint64        `json:"entry,omitempty"`  // the ID of the entry acted on
	Target      int           `json:"target,omitempty"` // and its event
	Probability float64       `json:"probability"`
}

const (
	format1Columns = "event, id, role, text, time, session, arrived_at, erased, decisions, draft"
	messageColumns = format1Columns + ", metadata, expires"
)

func (m *Message) columns() []any {
	return []any{&m.Event, &m.ID, &m.Role, &m.Text, asText{&m.Time}, &m.Session, asMilliseconds{&m.Arrived},
		&m.Erased, asJSON{&m.Decisions}, asJSON{&m.Draft}, &m.Metadata, asOptionalText{&m.Expires}}
}

func (r *Reader) messagesWhere(condition string) string {
	if r.format == 1 {
		return "SELECT " + format1Columns + ", '', NULL FROM messages WHERE scope = ? AND " + condition
	}
	return "SELECT " + messageColumns + " FROM messages WHERE scope = ? AND " + condition
}

// Transcript returns a scope's messages after an event, in order of arrival.
func (r *Reader) Transcript(scope string, after int) ([]Message, error) {
	return all(r, (*Message).columns, r.messagesWhere("event > ? AND role != ? ORDER BY event"), scope, after, TaskRole)
}

// Latest returns a scope's last n messages that are not erased, in order of arrival.
func (r *Reader) Latest(scope string, n int) ([]Message, error) {
	found, err := all(r, (*Message).columns, r.messagesWhere("NOT erased AND role != ? ORDER BY event DESC LIMIT ?"), scope, TaskRole, n)
	slices.Reverse(found)
	return found, err
}

// Heard is Transcript for the messages that a writer has heard, less the erased ones.
func (r *Reader) Heard(scope string, after int) ([]Message, error) {
	return all(r, (*Message).columns, r.messagesWhere("event > ? AND for_writer AND NOT erased ORDER BY event"), scope, after)
}

// MessageAt returns the message of an event, or nil.
func (r *Reader) MessageAt(scope string, event int) (*Message, error) {
	return first(r, (*Message).columns, r.messagesWhere("event = ?"), scope, event)
}

// Message returns the message with an id, or nil.
func (r *Reader) Message(scope, id string) (*Message, error) {
	return first(r, (*Message).columns, r.messagesWhere("id = ?"), scope, id)
}

// Repeats returns the messages that have a text, but for space around it.
func (r *Reader) Repeats(scope, text string) ([]Message, error) {
	text = strings.TrimSpace(text)
	found, err := all(r, (*Message).columns, r.messagesWhere("NOT erased AND instr(text, ?) ORDER BY event"), scope, text)
	return slices.DeleteFunc(found, func(m Message) bool { return strings.TrimSpace(m.Text) != text }), err
}
