package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

// A writer commits all the jobs that are waiting in one transaction, so that
// they share one flush to the disk.
type writer struct {
	pool  *sql.DB
	tx    transaction
	jobs  chan *job
	done  chan struct{}
	hasty bool // commits are not being flushed

	logPath      string
	nextLogCheck time.Time
	refused      atomic.Bool // by the disk, since the last check
	sweeper
}

type job struct {
	run      func(*transaction)
	erases   bool
	hasty    bool // need not be flushed
	err      error
	done     chan struct{}
	deadline time.Time // for an erasure's sweep
}

// A transaction runs statements until one fails.
type transaction struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	err        error
}

const mostJobsPerCommit = 256

func startWriter(pool *sql.DB, path string) (*writer, error) {
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	w := &writer{pool: pool, logPath: path + "-wal", jobs: make(chan *job, mostJobsPerCommit), done: make(chan struct{})}
	w.tx = transaction{conn: conn, statements: map[string]*sql.Stmt{}}
	w.tx.exec("DELETE FROM settings WHERE 0") // SQLite opens a read-only file without a word
	if err := w.resumeSweeping(); err != nil {
		return nil, errors.Join(err, w.tx.close())
	}
	go w.work()
	return w, nil
}

// write returns once run's changes are on the disk. It may call run twice.
func (w *writer) write(run func(*transaction)) error { return w.submit(&job{run: run}) }

// note is write without the flush: the changes outlive the process at once, and
// a power cut after the next write.
func (w *writer) note(run func(*transaction)) error { return w.submit(&job{run: run, hasty: true}) }

// erase is write, and also waits until what run deleted is gone from the file's bytes.
func (w *writer) erase(run func(*transaction)) error {
	return w.submit(&job{run: run, erases: true})
}

func (w *writer) submit(j *job) error {
	j.done = make(chan struct{})
	w.jobs <- j
	<-j.done
	return j.err
}

func (w *writer) work() {
	defer close(w.done)
	for {
		var due <-chan time.Time
		if w.isDue() && w.copying == nil {
			due = time.After(time.Until(w.retryAt))
		}
		select {
		case <-due:
			w.tidy(pagesPerSweep)
		case <-w.copying:
			w.copying = nil
		case first, open := <-w.jobs:
			if !open {
				w.finishSweeping()
				return
			}
			before := len(w.queue)
			w.runBatch(first)
			w.tidy(max(pagesPerSweep, len(w.queue)-before)) // so that it keeps up
			w.boundLog()
		}
	}
}

func (w *writer) runBatch(first *job) {
	batch := []*job{first}
	for len(w.jobs) > 0 && len(batch) < mostJobsPerCommit {
		batch = append(batch, <-w.jobs)
	}
	if w.commit(w.enqueue, batch...) != nil { // find the job at fault, and spare the others
		for _, j := range batch {
			j.err = w.commit(w.enqueue, j)
		}
	}
	for _, j := range batch {
		if j.erases && j.err == nil {
			w.await(j)
		} else {
			close(j.done)
		}
	}
}

// boundLog empties a write-ahead log that overlapping readers have kept SQLite
// from reusing. Waiting for them holds up writes, so it tries only now and then.
func (w *writer) boundLog() {
	const mostBytes = 64 << 20
	if w.copying != nil || time.Now().Before(w.nextLogCheck) {
		return
	}
	w.nextLogCheck = time.Now().Add(time.Second)
	if info, err := os.Stat(w.logPath); err == nil && info.Size() > mostBytes {
		if w.emptyLog(time.Second) != nil {
			w.nextLogCheck = time.Now().Add(time.Minute)
		}
	}
}

// commit runs jobs in one transaction, and tells changed of each page that it has written.
func (w *writer) commit(changed func(page uint32), batch ...*job) error {
	tx := &w.tx
	if hasty := !slices.ContainsFunc(batch, func(j *job) bool { return !j.hasty }); hasty != w.hasty {
		mode := map[bool]string{true: "normal", false: "full"}[hasty]
		if err := tx.pragma("synchronous = " + mode); err != nil {
			return err
		}
		w.hasty = hasty
	}
	tx.exec("BEGIN IMMEDIATE")
	if w.marked {
		tx.set(sweptSetting, nil)
	}
	for _, j := range batch {
		j.run(tx)
	}
	tx.exec("COMMIT")
	err := blameDisk(tx.takeError())
	if err != nil {
		if errors.Is(err, ErrDisk) {
			w.refused.Store(true)
		}
		tx.exec("ROLLBACK")
		_ = tx.takeError() // some failures have rolled back already
		return fmt.Errorf("writing to the database: %w", err)
	}
	w.marked = false
	w.readLog(changed)
	return nil
}

func (w *writer) close() error {
	close(w.jobs)
	<-w.done
	return errors.Join(w.tx.close(), w.pool.Close())
}

func (tx *transaction) close() error {
	for _, s := range tx.statements {
		s.Close()
	}
	return tx.conn.Close()
}

// pragma is for those that act as they are prepared, whose statements cannot be kept.
func (tx *transaction) pragma(setting string) error {
	_, err := tx.conn.ExecContext(context.Background(), "PRAGMA "+setting)
	return err
}

// scan reads a query's one row.
func (tx *transaction) scan(query string, columns ...any) {
	tx.query(query, nil, func(rows *sql.Rows) error { return rows.Scan(columns...) })
}

func (tx *transaction) takeError() (err error) {
	err, tx.err = tx.err, nil
	return err
}

// statement returns nil once the transaction has failed.
func (tx *transaction) statement(query string) *sql.Stmt {
	if tx.err != nil {
		return nil
	}
	s := tx.statements[query]
	if s == nil {
		if s, tx.err = tx.conn.PrepareContext(context.Background(), query); tx.err != nil {
			return nil
		}
		tx.statements[query] = s
	}
	return s
}

func (tx *transaction) exec(query string, args ...any) {
	if s := tx.statement(query); s != nil {
		_, tx.err = s.Exec(args...)
	}
}

func (tx *transaction) query(query string, args []any, each func(*sql.Rows) error) {
	if s := tx.statement(query); s != nil {
		tx.err = eachRow(s, args, each)
	}
}

func (tx *transaction) set(name string, value []byte) {
	if value == nil {
		tx.exec("DELETE FROM settings WHERE name = ?", name)
	} else {
		tx.exec("REPLACE INTO settings VALUES (?, ?)", name, value)
	}
}
