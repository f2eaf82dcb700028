package database

import (
	"database/sql/driver"
	"encoding/json"
	"strings"

	"github.com/mempolicy/mempolicy/memory"
)

// A Change is what one request did to one scope. It is stored whole or not at all.
type Change struct {
	Scope    Scope
	Messages []Message
	Docs     []*memory.Doc // of Messages
	// ForWriter says that a writer has heard Messages.
	ForWriter bool
	// Counts, if set, is a new checkpoint of the word counts, which includes Docs.
	Counts  *memory.Counts
	Entries []*memory.Entry // added or changed
	Removed []uint64        // the IDs of the entries that have gone
	Always  map[uint64]bool // the IDs of the entries that every recall shows
	// Departures are new lines of the history, and Restored the numbers of old ones that have been undone.
	Departures []Departure
	Restored   []int64
	Labelled   *Message // one whose Labels have changed
	Tools      []Tool   // new ones
	Tasks      []Task   // new or changed
	Recall     *Recall  // a new one
	Rated      *Recall  // one whose Feedback has changed
	Erasure    *Erasure
}

// An Erasure names a text to remove from the transcript, the history and the log.
type Erasure struct {
	Text   string
	Events []int
}

type statement struct {
	query string
	args  []any
}

// A script is statements whose arguments are already encoded, so that the one
// writer spends its time on SQLite alone.
type script struct {
	statements []statement
	err        error
}

func (s *script) add(query string, args ...any) {
	for i := 0; i < len(args) && s.err == nil; i++ {
		args[i], s.err = driver.DefaultParameterConverter.ConvertValue(args[i])
	}
	s.statements = append(s.statements, statement{query, args})
}

func (s *script) insert(into, columns string, args ...any) {
	s.add(into+" ("+columns+") VALUES (?"+strings.Repeat(", ?", len(args)-1)+")", args...)
}

func (s *script) run(tx *transaction) {
	for _, statement := range s.statements {
		tx.exec(statement.query, statement.args...)
	}
}

// Commit returns once c is on the disk or, for a new recall, with the operating system.
func (db *DB) Commit(c *Change) error {
	var s script
	name := c.Scope.Name
	s.insert("INSERT INTO scopes", scopeColumns, c.Scope.columns()...)
	s.statements[0].query += " ON CONFLICT DO UPDATE SET (bookmark, events, session, last_time, recalls, pinned) = (?2, ?3, ?4, ?5, ?6, ?7)"
	c.addMessages(&s)
	for i := range c.Tasks {
		c.Tasks[i].addTo(&s, name)
	}
	c.addCounts(&s)
	c.addEntries(&s)
	if m := c.Labelled; m != nil {
		s.add("UPDATE messages SET metadata = ?, expires = ? WHERE scope = ? AND event = ?", m.Metadata, asOptionalText{&m.Expires}, name, m.Event)
	}
	for _, t := range c.Tools {
		s.add(putTool, name, t.Name, t.Language, t.Description, t.Code)
	}
	commit := db.writer.write
	if r := c.Recall; r != nil {
		commit = db.writer.note
		s.insert("INSERT INTO recalls", recallColumns+", scope", append(r.columns(), name)...)
	}
	if r := c.Rated; r != nil {
		s.add("UPDATE recalls SET feedback = ? WHERE scope = ? AND number = ?", asJSON{r.Feedback}, name, r.Number)
	}
	if c.Erasure != nil {
		c.Erasure.addTo(&s, name)
		commit = db.writer.erase
	}
	if s.err != nil {
		return s.err
	}
	return commit(s.run)
}

// WithoutText returns a copy of e as it is stored.
func WithoutText(e *memory.Entry) *memory.Entry {
	stored := new(memory.Entry)
	stored.CopyFrom(e)
	stored.Doc = nil
	return stored
}

func (c *Change) addMessages(s *script) {
	for i := range c.Messages {
		s.insert("INSERT INTO messages", messageColumns+", scope, for_writer", append(c.Messages[i].columns(), c.Scope.Name, c.ForWriter)...)
	}
}

func (c *Change) addEntries(s *script) {
	name := c.Scope.Name
	for i := range c.Departures {
		d := &c.Departures[i]
		s.insert("INSERT INTO history", departureColumns+", scope, sources", append(d.columns(), name, asJSON{d.Entry.Sources})...)
	}
	for _, number := range c.Restored {
		s.add("UPDATE history SET restored = 1 WHERE scope = ? AND number = ?", name, number)
	}
	for _, id := range c.Removed {
		s.add("DELETE FROM entries WHERE scope = ? AND id = ?", name, id)
	}
	for _, e := range c.Entries {
		s.add("INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET sources = ?3, entry = ?4, always = ?5",
			name, e.ID, asJSON{e.Sources}, asJSON{e}, c.Always[e.ID])
	}
}

func (c *Change) addCounts(s *script) {
	if c.Counts == nil {
		for i, doc := range c.Docs {
			s.add("INSERT INTO words VALUES (?, ?, ?)", c.Scope.Name, c.Messages[i].Event, packTerms(doc))
		}
		return
	}
	counts, err := json.Marshal(c.Counts)
	if err != nil {
		s.err = err
	}
	s.add("REPLACE INTO counts VALUES (?, ?)", c.Scope.Name, counts)
	s.add("DELETE FROM words WHERE scope = ?", c.Scope.Name)
}

func (e *Erasure) addTo(s *script, scope string) {
	const erased = "(SELECT value FROM json_each(?2))"
	events := asJSON{e.Events}
	s.add("UPDATE messages SET text = '', draft = NULL, metadata = '', expires = NULL, erased = 1 WHERE scope = ?1 AND event IN "+erased, scope, events)
	// A writer's old notes may draw on messages that they do not name.
	s.add(`DELETE FROM history WHERE scope = ?1 AND EXISTS (SELECT 1 FROM json_each(sources) WHERE value IN `+erased+`
		OR value >= (SELECT min(value) FROM json_each(?2)) AND entry ->> 'form' = ?3)`, scope, events, memory.Written)
	// A draft holds hashes of the words of the turn before it.
	s.add("UPDATE messages SET draft = json_remove(draft, '$.before') WHERE scope = ?1 AND event - 1 IN "+erased, scope, events)
	s.add(`UPDATE recalls SET query = '', trace = NULL, erased = 1,
		shown = (SELECT json_group_array(json_remove(value, '$.hash')) FROM json_each(shown) WHERE type = 'object')
		WHERE scope = ?1 AND (?3 != '' AND instr(query, ?3) OR EXISTS (SELECT 1 FROM json_each(offered)
			WHERE value IN `+erased+" OR value = ?4 AND after_event >= (SELECT min(value) FROM json_each(?2))))",
		scope, events, strings.TrimSpace(e.Text), AnyEarlier)
}
