package database

import (
	"database/sql"
	_ "embed"
	"errors"
	"fmt"

	sqlite3 "modernc.org/sqlite/lib"
)

// Format is the version of the files that this package writes.
const Format = 2

const applicationID = 0x6d656d70 // "memp"

var (
	//go:embed schema.sql
	schema string
	//go:embed entries.sql
	entriesSchema string
	//go:embed tasks.sql
	tasksSchema string
)

// upgrades has, for each older format, the script that leads to Format. An empty file has format 0.
//
// In format 1 an entry was a whole message: it had the message's event as its ID,
// and no text of its own. The transcript and the log need no rewriting, and a Reader
// reads those of either format.
var upgrades = [Format]string{
	0: schema + entriesSchema + tasksSchema,
	1: `DROP TRIGGER hold; DROP TRIGGER let_go; ALTER TABLE entries RENAME TO old_entries;
		ALTER TABLE messages ADD COLUMN for_writer INTEGER NOT NULL DEFAULT 0;
		ALTER TABLE messages ADD COLUMN metadata TEXT NOT NULL DEFAULT ''; ALTER TABLE messages ADD COLUMN expires TEXT;
		UPDATE messages SET held = 0 WHERE held;` + entriesSchema + `
		INSERT INTO entries SELECT scope, event, entry -> 'sources', json_set(entry, '$.text', text), 0
			FROM old_entries CROSS JOIN messages USING (scope, event);
		DROP TABLE old_entries;` + tasksSchema,
}

func readFormat(pool *sql.DB) (format int, err error) {
	var id, tables int
	err = pool.QueryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &format, &tables)
	switch {
	case err != nil && !hasCode(err, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
		return 0, blameDisk(err)
	case err != nil:
		return 0, fmt.Errorf("it cannot be read as a mempolicy database (%w); choose another file, or restore a backup", err)
	case id == 0 && tables == 0:
		return 0, nil
	case id != applicationID || format < 1:
		return 0, errors.New("it is another program's database; choose another file")
	case format > Format:
		return 0, fmt.Errorf("it has format %d, and this program reads up to %d; upgrade mempolicy", format, Format)
	}
	return format, nil
}

// prepare brings a file to Format in one transaction, so that a kill leaves it in one format or the other.
func prepare(pool *sql.DB) error {
	format, err := readFormat(pool)
	if err != nil {
		return err
	}
	// On macOS, only fullfsync reaches past the drive's own cache.
	_, err = pool.Exec(`PRAGMA journal_mode = wal; PRAGMA synchronous = full; PRAGMA fullfsync = on; PRAGMA secure_delete = on;
		PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 4096; PRAGMA journal_size_limit = 33554432;`)
	if err != nil || format == Format {
		return err
	}
	_, err = pool.Exec(fmt.Sprintf("BEGIN IMMEDIATE; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT;", upgrades[format], applicationID, Format))
	if err != nil && format > 0 {
		return fmt.Errorf("it could not be upgraded from format %d, and is unchanged: %w", format, err)
	}
	return err
}
