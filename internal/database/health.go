package database

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

// The errors that pass once the disk, or another program, allows.
var (
	ErrDisk    = errors.New("the disk is full, read-only or failing, or access is denied")
	ErrLingers = errors.New("the text is out of use, but may still be in the file's bytes")
)

func hasCode(err error, codes ...int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, failure.Code()&0xff)
}

// blameDisk wraps ErrDisk around an error that says nothing of the file's content.
func blameDisk(err error) error {
	if !errors.Is(err, ErrDisk) && hasCode(err, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM) {
		return fmt.Errorf("%w (%w); make room, or let this user write to the file and its folder", ErrDisk, err)
	}
	return err
}

// Check returns an error if the file cannot be read, if its folder has no room, or if the disk has refused a write and still does.
func (db *DB) Check() error {
	if _, err := db.Size(); err != nil {
		return err
	}
	if !db.writer.refused.Load() {
		return checkRoom(filepath.Dir(db.writer.logPath))
	}
	// A small write can fit where the refused one began.
	err := db.writer.write(func(tx *transaction) {
		tx.exec("REPLACE INTO settings VALUES ('probe', zeroblob(1 << 20))")
		tx.set("probe", nil)
	})
	db.writer.refused.Store(err != nil)
	return err
}

// checkRoom finds a full disk before a request does, and holds up no write.
func checkRoom(folder string) error {
	probe, err := os.CreateTemp(folder, atomicfile.Pattern)
	if err == nil {
		_, err = probe.Write(make([]byte, 16<<10))
		err = cmp.Or(err, probe.Close(), os.Remove(probe.Name()))
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok { // without the path, since the check needs no token
		return fmt.Errorf("%w (%w)", ErrDisk, failure.Err)
	}
	return err
}
