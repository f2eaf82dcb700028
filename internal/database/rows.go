package database

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

func eachRow(s *sql.Stmt, args []any, each func(*sql.Rows) error) error {
	rows, err := s.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// all runs a query, and scans each row into the places that columns gives.
func all[T any](r *Reader, columns func(*T) []any, query string, args ...any) (found []T, err error) {
	s, prepared := r.statements.Load(query)
	if !prepared {
		if s, err = r.pool.Prepare(query); err != nil {
			return nil, fmt.Errorf("reading the database: %w", err)
		}
		r.statements.Store(query, s)
	}
	err = eachRow(s.(*sql.Stmt), args, func(rows *sql.Rows) error {
		found = append(found, *new(T))
		return rows.Scan(columns(&found[len(found)-1])...)
	})
	if err != nil {
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	return found, nil
}

// first is all for one row, and returns nil if there is none.
func first[T any](r *Reader, columns func(*T) []any, query string, args ...any) (*T, error) {
	found, err := all(r, columns, query, args...)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

func itself[T any](value *T) []any { return []any{value} }

// asJSON stores the value that it points to as JSON text, and reads NULL as no change.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	b, err := json.Marshal(j.value)
	return string(b), err
}

func (j asJSON) Scan(column any) error {
	if column == nil {
		return nil
	}
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.value)
}

// asText stores a time in RFC 3339, with its offset.
type asText struct{ time *time.Time }

func (t asText) Value() (driver.Value, error) { return t.time.Format(time.RFC3339Nano), nil }

func (t asText) Scan(column any) error {
	text, _ := column.(string)
	return t.time.UnmarshalText([]byte(text))
}

// asOptionalText is asText, with NULL for the zero time.
type asOptionalText asText

func (t asOptionalText) Value() (driver.Value, error) {
	if t.time.IsZero() {
		return nil, nil //nolint:nilnil // NULL
	}
	return asText(t).Value()
}

func (t asOptionalText) Scan(column any) error {
	if column == nil {
		return nil
	}
	return asText(t).Scan(column)
}

// asMilliseconds stores a time as Unix milliseconds.
type asMilliseconds struct{ time *time.Time }

func (t asMilliseconds) Value() (driver.Value, error) { return t.time.UnixMilli(), nil }

func (t asMilliseconds) Scan(column any) error {
	milliseconds, _ := column.(int64)
	*t.time = time.UnixMilli(milliseconds).UTC()
	return nil
}

// PolicySetting holds the policy file last in use, unless that was the built-in one.
const PolicySetting = "policy"

// Setting returns a value stored for the whole database, or nil.
func (r *Reader) Setting(name string) ([]byte, error) {
	value, err := first(r, itself[[]byte], "SELECT value FROM settings WHERE name = ?", name)
	if value == nil {
		return nil, err
	}
	return *value, nil
}

// Set stores a setting, or removes it if value is nil.
func (db *DB) Set(name string, value []byte) error {
	if old, err := db.Setting(name); err == nil && bytes.Equal(old, value) {
		return nil // so that a server can start on a full disk
	}
	return db.writer.write(func(tx *transaction) { tx.set(name, value) })
}
