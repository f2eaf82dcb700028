package database

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

// A sweeper takes deleted text out of the file's bytes, without rewriting the file.
//
// secure_delete zeroes a deleted row. But when SQLite moves rows between pages, it
// leaves copies in the unused middle of a page, which outlive the row. So the writer
// notes each page that it changes, and soon afterwards zeroes that page's middle. An
// erase then waits only for the few pages still queued, and for the log to be emptied.
type sweeper struct {
	queue  []uint32 // page numbers
	queued map[uint32]bool
	swept  int // pages so far
	// The write-ahead log has been read up to this frame. Its salt changes when it restarts.
	salt   [8]byte
	frames int64
	// lostTrack says that any page may have changed.
	lostTrack bool
	// marked says that the file has sweptSetting.
	marked bool

	// erasing holds until swept has reached target and the log has been emptied.
	erasing atomic.Bool
	target  int
	waiting []*job
	retryAt time.Time
	// copying is set while copyLog runs, and copied from then until the log is emptied.
	copying chan struct{}
	copied  bool
}

// sweptSetting is present only in a file that was closed with nothing left to sweep. It
// holds the schema's version, which changes if another program vacuums or copies the file.
const (
	sweptSetting  = "swept"
	schemaVersion = "(SELECT schema_version FROM pragma_schema_version)"
)

const (
	pagesPerSweep = 16  // a request may wait for this many
	mostUnswept   = 512 // letting pages wait spares the busy ones many sweeps
)

// erasePatience is how long an erase waits out a reader or a full disk. Tests shorten it.
var erasePatience = 5 * time.Second

// resumeSweeping has a file that was not closed properly swept whole, since an erase may have been under way.
func (w *writer) resumeSweeping() error {
	w.queued = map[uint32]bool{}
	w.tx.scan("SELECT count(*) FROM settings WHERE name = '"+sweptSetting+"' AND value = "+schemaVersion, &w.marked)
	w.lostTrack = !w.marked
	w.erasing.Store(!w.marked)
	return w.tx.takeError()
}

func (s *sweeper) enqueue(page uint32) {
	if !s.queued[page] {
		s.queue, s.queued[page] = append(s.queue, page), true
	}
}

// readLog passes on the pages that have been committed since it was last called.
func (w *writer) readLog(changed func(page uint32)) {
	var frames int64
	w.tx.scan("PRAGMA wal_checkpoint(noop)", new(int), &frames, new(int))
	if err := w.tx.takeError(); err != nil || frames < 0 || frames > 0 && w.readFrames(frames, changed) != nil {
		w.lostTrack = true
	}
}

// readFrames follows https://sqlite.org/fileformat.html#the_write_ahead_log.
func (w *writer) readFrames(frames int64, changed func(page uint32)) error {
	const logHeader, frameHeader = 32, 24
	log, err := os.Open(w.logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	var header [logHeader]byte
	if _, err := log.ReadAt(header[:], 0); err != nil {
		return err
	}
	if salt := [8]byte(header[16:]); salt != w.salt {
		w.salt, w.frames = salt, 0
	}
	frameSize := frameHeader + int64(binary.BigEndian.Uint32(header[8:]))
	for ; w.frames < frames; w.frames++ {
		if _, err := log.ReadAt(header[:4], logHeader+w.frames*frameSize); err != nil {
			return err
		}
		changed(binary.BigEndian.Uint32(header[:]))
	}
	return nil
}

func (s *sweeper) isDue() bool { return s.erasing.Load() || s.lostTrack || len(s.queue) > mostUnswept }

// await has j answered once all that has been committed so far is swept.
func (s *sweeper) await(j *job) {
	j.deadline = time.Now().Add(erasePatience)
	s.erasing.Store(true)
	s.target, s.waiting = s.swept+len(s.queue), append(s.waiting, j)
}

// tidy does one short step of the work that is due. After a failure, it waits a while.
func (w *writer) tidy(pages int) {
	if !w.isDue() || w.copying != nil || time.Now().Before(w.retryAt) {
		return
	}
	err := w.step(pages)
	if err != nil {
		pause := time.Second
		if len(w.waiting) > 0 {
			pause /= 10
		}
		w.retryAt = time.Now().Add(pause)
		err = fmt.Errorf("%w (%w); the server keeps trying, and erasing again says when it is gone", ErrLingers, err)
	}
	w.waiting = slices.DeleteFunc(w.waiting, func(j *job) bool {
		if w.erasing.Load() && (err == nil || time.Now().Before(j.deadline)) {
			return false
		}
		j.err = err
		close(j.done)
		return true
	})
}

func (w *writer) step(pages int) error {
	switch {
	case w.lostTrack:
		var count uint32
		w.tx.scan("SELECT page_count FROM pragma_page_count", &count)
		if err := w.tx.takeError(); err != nil {
			return err
		}
		for page := range count {
			w.enqueue(page + 1)
		}
		w.lostTrack, w.target = false, w.swept+len(w.queue)
		return nil
	case !w.erasing.Load() || w.swept < w.target:
		return w.sweep(pages)
	case !w.copied:
		w.copying, w.copied = make(chan struct{}), true
		go w.copyLog(w.copying)
		return nil
	}
	w.copied = false
	if !w.tx.canSweep() {
		w.tx.exec("VACUUM")
	}
	if err := w.tx.takeError(); err != nil {
		return err
	}
	err := w.emptyLog(20 * time.Millisecond) // enough for this process's own reads
	w.erasing.Store(err != nil)
	return err
}

func (w *writer) sweep(most int) error {
	pages := w.queue[:min(most, len(w.queue))]
	err := w.commit(func(uint32) {}, &job{hasty: true, run: func(tx *transaction) {
		if tx.canSweep() {
			for _, page := range pages {
				tx.sweepPage(page)
			}
		}
	}})
	if err != nil {
		return err
	}
	if w.lostTrack { // or each sweep would call for another, without end
		return errors.New("its write-ahead log cannot be read")
	}
	for _, page := range pages {
		delete(w.queued, page)
	}
	w.queue, w.swept = w.queue[len(pages):], w.swept+len(pages)
	return nil
}

// canSweep reports whether a page's first byte tells its kind. It does not from 128 GiB,
// where a link to another page can begin with the same byte, or if someone has turned on auto_vacuum.
func (tx *transaction) canSweep() (can bool) {
	tx.scan("SELECT page_count < 1 << 25 AND NOT auto_vacuum FROM pragma_page_count, pragma_auto_vacuum", &can)
	return can
}

func (tx *transaction) sweepPage(number uint32) {
	var page []byte
	tx.query("SELECT data FROM sqlite_dbpage WHERE pgno = ?", []any{number}, func(rows *sql.Rows) error { return rows.Scan(&page) })
	if unused := unusedMiddle(page); slices.ContainsFunc(unused, func(b byte) bool { return b != 0 }) {
		clear(unused)
		tx.exec("UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", page, number)
	}
}

// unusedMiddle returns what lies between a b-tree page's cell pointers and its cells, and nil for
// other pages. See https://sqlite.org/fileformat.html#b_tree_pages. The first page has only the schema.
func unusedMiddle(page []byte) []byte {
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	if len(page) == 0 {
		return nil
	}
	header := 8
	switch page[0] {
	case leafIndex, leafTable:
	case interiorIndex, interiorTable:
		header = 12
	default:
		return nil
	}
	start, end := header+2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}

// copyLog does most of emptyLog's work while writes go on. If it fails, emptyLog says why.
func (w *writer) copyLog(done chan<- struct{}) {
	defer close(done)
	_, _ = w.pool.Exec("PRAGMA fullfsync = on; PRAGMA wal_checkpoint(passive)")
}

// emptyLog waits a while for readers, and every write waits with it.
func (w *writer) emptyLog(wait time.Duration) error {
	if err := w.tx.pragma(fmt.Sprint("busy_timeout = ", wait.Milliseconds())); err != nil {
		return err
	}
	var blocked bool
	w.tx.scan("PRAGMA wal_checkpoint(truncate)", &blocked, new(int), new(int))
	if err := errors.Join(w.tx.takeError(), w.tx.pragma("busy_timeout = 5000")); err != nil || !blocked {
		return err
	}
	return errors.New("another program is reading it")
}

// finishSweeping spares the next start a sweep of the whole file. If it fails, that start does the work.
func (w *writer) finishSweeping() {
	for w.isDue() || len(w.queue) > 0 {
		if w.copying != nil {
			<-w.copying
		}
		if w.step(mostUnswept) != nil {
			return
		}
	}
	if !w.marked {
		_ = w.commit(func(uint32) {}, &job{run: func(tx *transaction) {
			tx.exec("REPLACE INTO settings VALUES (?, "+schemaVersion+")", sweptSetting)
		}})
	}
}
