package database

import (
	"time"

	"github.com/mempolicy/mempolicy/memory"
)

// A Departure is an entry that has left a scope's memory.
type Departure struct {
	Number int64 // in the file, higher for each later one
	Left   time.Time
	Cause  string
	ID     string // of the entry's latest message
	By     string // the id of the message whose arrival removed it, if one did
	Heir   uint64 // the ID of the entry that took its place, or 0
	Always bool
	// Restored says that it has been put back since.
	Restored bool
	Entry    *memory.Entry
}

const departureColumns = "left_at, cause, id, by_id, heir, always, restored, entry"

func (d *Departure) columns() []any {
	return []any{asMilliseconds{&d.Left}, &d.Cause, &d.ID, &d.By, &d.Heir, &d.Always, &d.Restored, asJSON{&d.Entry}}
}

func (r *Reader) departuresWhere(condition string, args ...any) ([]Departure, error) {
	return all(r, func(d *Departure) []any { return append(d.columns(), &d.Number) },
		"SELECT "+departureColumns+", number FROM history WHERE scope = ?1 AND ("+condition+") ORDER BY +number", args...)
}

// History returns all that has left a scope's memory, oldest first.
func (r *Reader) History(scope string) ([]Departure, error) { return r.departuresWhere("TRUE", scope) }

// HistoryOf is History for the entries that came from a message, or that it replaced.
func (r *Reader) HistoryOf(scope string, m *Message) ([]Departure, error) {
	return r.departuresWhere("by_id = ?2 AND heir OR EXISTS (SELECT 1 FROM json_each(sources) WHERE value = ?3)", scope, m.ID, m.Event)
}

// RemovedBy is History for the entries that the arrival of a message removed.
func (r *Reader) RemovedBy(scope, id string) ([]Departure, error) {
	return r.departuresWhere("by_id = ?2", scope, id)
}
