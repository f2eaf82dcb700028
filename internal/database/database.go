// Package database is the SQLite file of a served memory: each scope's
// transcript, entries and log. It stores what was decided, so that opening a
// file never decides anything again. One process may write, and any may read.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	sqlite3 "modernc.org/sqlite/lib"
)

// ErrInUse is returned for a file that another process has open for writing.
var ErrInUse = errors.New("another mempolicy has this database open; stop it, use its HTTP address, or choose another file")

// A Reader reads a database, even while it is served. It is safe for concurrent use.
type Reader struct {
	pool       *sql.DB
	statements sync.Map
	format     int
}

// A DB is a database open for writing. It is safe for concurrent use.
type DB struct {
	*Reader
	lock   *sql.DB
	writer *writer
}

func connect(path string, connections int, parameters string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: parameters}
	pool, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool, nil
}

// Read opens an existing database for reading, and leaves it in its format.
func Read(path string) (*Reader, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w; name a database that mempolicy serve has written", err)
	}
	r, err := read(path, "mode=ro&_pragma=busy_timeout(5000)")
	// On a read-only disk, SQLite cannot make the files that it shares with a writer. With no log, there is no writer.
	if errors.Is(err, ErrDisk) && !hasLog(path) {
		return read(path, "mode=ro&immutable=1")
	}
	return r, err
}

func hasLog(path string) bool {
	path, _ = filepath.EvalSymlinks(path) // it has just been found
	info, err := os.Stat(path + "-wal")
	return err == nil && info.Size() > 0
}

func read(path, parameters string) (*Reader, error) {
	pool, err := connect(path, 4, parameters)
	if err != nil {
		return nil, err
	}
	format, err := readFormat(pool)
	if format == 0 && err == nil {
		err = errors.New("it is empty; give a database that mempolicy serve has written, and copy a live one with mempolicy backup")
	}
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Reader{pool: pool, format: format}, nil
}

// Close releases the file.
func (r *Reader) Close() error { return r.pool.Close() }

// Open opens a database for writing. It creates one if there is none, and upgrades one of an older format.
func Open(path string) (*DB, error) {
	db := new(DB)
	if err := db.open(path); err != nil {
		db.Close()
		return nil, fmt.Errorf("%s: %w", path, blameDisk(err))
	}
	return db, nil
}

func (db *DB) open(path string) (err error) {
	if path, err = create(path); err != nil {
		return err
	}
	if db.lock, err = lock(path + "-lock"); err != nil {
		return err
	}
	pool, err := connect(path, 2, "_pragma=busy_timeout(5000)") // the second is opened only for copyLog
	if err != nil {
		return err
	}
	if err = prepare(pool); err == nil {
		db.writer, err = startWriter(pool, path)
	}
	if err != nil {
		pool.Close()
		return err
	}
	db.Reader, err = Read(path)
	return err
}

// create makes a file that only its owner can read, and returns its real path.
func create(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return "", errors.New("it is a folder; name a file, such as memory.db")
	}
	return filepath.EvalSymlinks(path)
}

// lock holds an empty database of its own, since SQLite's locks are portable
// and die with their process, and a lock on the real one would keep readers out.
func lock(path string) (*sql.DB, error) {
	pool, err := connect(path, 1, "_pragma=busy_timeout(250)&_pragma=journal_mode(off)")
	if err != nil {
		return nil, err
	}
	_, err = pool.ExecContext(context.Background(), "PRAGMA locking_mode = exclusive; BEGIN EXCLUSIVE; COMMIT")
	if hasCode(err, sqlite3.SQLITE_BUSY) {
		err = ErrInUse
	}
	return pool, err
}

// Close releases the file. No other call may be under way, or follow.
func (db *DB) Close() error {
	var errs []error
	if db.Reader != nil {
		errs = append(errs, db.Reader.Close())
	}
	if db.writer != nil {
		errs = append(errs, db.writer.close())
	}
	if db.lock != nil {
		errs = append(errs, db.lock.Close())
	}
	return errors.Join(errs...)
}
