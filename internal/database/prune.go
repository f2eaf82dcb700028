package database

import (
	"database/sql"
	"time"
)

// Size returns the bytes of the file that are in use. The rest is used again
// before the file grows.
func (r *Reader) Size() (int64, error) {
	size, err := first(r, itself[int64],
		"SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
	if err != nil {
		return 0, err
	}
	return *size, nil
}

// Prune deletes the oldest recalls, history, and messages that no entry holds, until none
// is from before a time and at most mostBytes are in use, or none is left. It
// returns the scopes whose transcripts it has shortened.
func (db *DB) Prune(before time.Time, mostBytes int64) (shortened map[string]bool, err error) {
	shortened = map[string]bool{}
	for {
		// Small steps let requests in between.
		oldest, err := all(db.Reader, itself[int64], `SELECT arrived_at FROM messages WHERE NOT held
			UNION ALL SELECT asked_at FROM recalls UNION ALL SELECT left_at FROM history ORDER BY 1 LIMIT 256`)
		if len(oldest) == 0 {
			return shortened, err
		}
		size, err := db.Size()
		if err != nil {
			return shortened, err
		}
		until := oldest[len(oldest)-1]
		if size <= mostBytes {
			until = min(until, before.UnixMilli()-1)
		}
		if until < oldest[0] {
			return shortened, nil
		}
		if err := db.writer.write(func(tx *transaction) { tx.prune(until, shortened) }); err != nil {
			return shortened, err
		}
	}
}

func (tx *transaction) prune(until int64, shortened map[string]bool) {
	tx.exec("DELETE FROM recalls WHERE asked_at <= ?", until)
	tx.exec("DELETE FROM history WHERE left_at <= ?", until)
	tx.query("DELETE FROM messages WHERE NOT held AND arrived_at <= ? RETURNING scope", []any{until}, func(rows *sql.Rows) error {
		var scope string
		err := rows.Scan(&scope)
		shortened[scope] = true
		return err
	})
}
