package database

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// A Scope is the small part of a scope's state, which every change rewrites.
type Scope struct {
	Name     string
	Bookmark []byte // the agent's; nil for a scope that was never stored
	Events   int
	Session  int       // of the latest message
	LastTime time.Time // likewise
	Recalls  int
	Pinned   int // tokens
}

const scopeColumns = "scope, bookmark, events, session, last_time, recalls, pinned"

func (s *Scope) columns() []any {
	return []any{&s.Name, &s.Bookmark, &s.Events, &s.Session, asText{&s.LastTime}, &s.Recalls, &s.Pinned}
}

// Scopes lists the names of the scopes in order.
func (r *Reader) Scopes() ([]string, error) {
	return all(r, itself[string], "SELECT scope FROM scopes ORDER BY scope")
}

// ScopesFrom returns up to n scopes in order, without their bookmarks, from the first whose
// name is not before from. It includes those that have only tools.
func (r *Reader) ScopesFrom(from string, n int) ([]Scope, error) {
	return all(r, (*Scope).columns, `SELECT scope, NULL, events, session, last_time, recalls, pinned FROM scopes WHERE scope >= ?1
		UNION SELECT scope, NULL, 0, 0, ?3, 0, 0 FROM tools WHERE scope >= ?1 AND scope NOT IN (SELECT scope FROM scopes)
		ORDER BY 1 LIMIT ?2`, from, n, asText{new(time.Time)})
}

// MostPinned returns the scope with the most pinned tokens, or nil.
func (r *Reader) MostPinned() (*Scope, error) {
	return first(r, (*Scope).columns, "SELECT "+scopeColumns+" FROM scopes ORDER BY pinned DESC LIMIT 1")
}

// A State is all that is needed to resume a scope.
type State struct {
	Scope
	Entries []*memory.Entry // in order of ID
	IDs     map[int]string  // of the entries' messages, by event
	Labels  map[int]Labels  // likewise, of those that have any
	Always  map[uint64]bool // the IDs of the entries that every recall shows
	Counts  memory.Counts
}

// Load reads a scope's state, which must not change meanwhile.
func (r *Reader) Load(name string) (*State, error) {
	state := &State{Scope: Scope{Name: name}, IDs: map[int]string{}, Labels: map[int]Labels{}, Always: map[uint64]bool{}}
	scope, err := first(r, (*Scope).columns, "SELECT "+scopeColumns+" FROM scopes WHERE scope = ?", name)
	if scope == nil {
		return state, err
	}
	state.Scope = *scope
	if err := r.loadEntries(state); err != nil {
		return nil, err
	}
	return state, r.loadCounts(state)
}

func (r *Reader) loadEntries(state *State) error {
	type row struct {
		entry  []byte
		always bool
	}
	rows, err := all(r, func(r *row) []any { return []any{&r.entry, &r.always} }, "SELECT entry, always FROM entries WHERE scope = ? ORDER BY id", state.Name)
	if err != nil {
		return err
	}
	var events []int
	for i, row := range rows {
		e := new(memory.Entry)
		// With encoding/json, this line is half the work of loading a scope.
		if err := fastjson.Unmarshal(row.entry, e); err != nil {
			return fmt.Errorf("entry %d is damaged: %w", i, err)
		}
		if state.Entries, events = append(state.Entries, e), append(events, e.Sources...); row.always {
			state.Always[e.ID] = true
		}
	}
	slices.Sort(events)
	type source struct {
		event int
		id    string
		Labels
	}
	sources, err := all(r, func(s *source) []any { return []any{&s.event, &s.id, &s.Metadata, asOptionalText{&s.Expires}} },
		"SELECT event, messages.id, metadata, expires FROM json_each(?) CROSS JOIN messages ON scope = ? AND event = value",
		asJSON{slices.Compact(events)}, state.Name)
	for _, s := range sources {
		if state.IDs[s.event] = s.id; s.Labels != (Labels{}) {
			state.Labels[s.event] = s.Labels
		}
	}
	return err
}

func (r *Reader) loadCounts(state *State) error {
	checkpoint, err := first(r, itself[[]byte], "SELECT counts FROM counts WHERE scope = ?", state.Name)
	if err != nil {
		return err
	}
	if checkpoint != nil {
		if err := json.Unmarshal(*checkpoint, &state.Counts); err != nil {
			return fmt.Errorf("the word counts are damaged: %w", err)
		}
	}
	since, err := all(r, itself[[]byte], "SELECT terms FROM words WHERE scope = ? ORDER BY event", state.Name)
	var doc memory.Doc
	for _, terms := range since {
		for doc.Terms = doc.Terms[:0]; len(terms) >= 4; terms = terms[4:] {
			doc.Terms = append(doc.Terms, text.Term{ID: binary.LittleEndian.Uint32(terms)})
		}
		state.Counts.Add(&doc)
	}
	return err
}

func packTerms(doc *memory.Doc) []byte {
	packed := make([]byte, 0, 4*len(doc.Terms))
	for _, t := range doc.Terms {
		packed = binary.LittleEndian.AppendUint32(packed, t.ID)
	}
	return packed
}

// EraseScope removes everything of a scope from the file.
func (db *DB) EraseScope(name string) error {
	found, err := first(db.Reader, itself[int], "SELECT 1 FROM scopes WHERE scope = ?1 UNION ALL SELECT 1 FROM tools WHERE scope = ?1", name)
	if err != nil || found == nil && !db.writer.erasing.Load() { // a retry waits for the first to finish
		return err
	}
	// The bulk goes first, as retention would take it, so that a kill leaves a sound scope.
	err = cmp.Or(db.thin(name, "recalls", "1"), db.thin(name, "history", "1"), db.thin(name, "messages", "NOT held AND NOT erased"))
	if err != nil {
		return err
	}
	return db.writer.erase(func(tx *transaction) {
		for _, table := range []string{"scopes", "messages", "entries", "history", "counts", "words", "recalls", "tools"} {
			tx.exec("DELETE FROM "+table+" WHERE scope = ?", name)
		}
	})
}

// thin deletes the rows of a scope that meet a condition, in steps that let other scopes' requests in between.
func (db *DB) thin(scope, table, condition string) error {
	const rowsPerStep = 32
	rows, err := all(db.Reader, itself[int64], "SELECT rowid FROM "+table+" WHERE scope = ? AND "+condition+" ORDER BY 1", scope)
	if err != nil {
		return err
	}
	for step := range slices.Chunk(rows, rowsPerStep) {
		err := db.writer.note(func(tx *transaction) {
			for _, row := range step { // retention may have freed one for another scope
				tx.exec("DELETE FROM "+table+" WHERE rowid = ? AND scope = ?", row, scope)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
