package database

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

func fileHas(path, text string) bool {
	log, _ := os.ReadFile(path + "-wal") // there may be none
	return bytes.Contains(must(os.ReadFile(path)), []byte(text)) || bytes.Contains(log, []byte(text))
}

func secretOf(scope int) string { return fmt.Sprintf("secret<%d>", scope) }

func say(db *DB, scope, text string) error {
	return db.Commit(&Change{Scope: Scope{Name: scope, Bookmark: []byte("{}")}, Messages: []Message{{Event: 1, ID: "1", Text: text}}})
}

// churn has the scopes' rows grow and shrink, so that SQLite moves them between pages.
func churn(db *DB, scopes int) {
	r := rand.New(rand.NewPCG(1, 0))
	must(0, db.writer.write(func(tx *transaction) {
		for range 20 * scopes {
			scope := r.IntN(scopes)
			tx.exec("INSERT INTO tools VALUES (?, ?, '', ?3, '') ON CONFLICT DO UPDATE SET description = ?3",
				fmt.Sprint(scope), r.IntN(4), strings.Repeat(secretOf(scope), 1+r.IntN(60)))
		}
	}))
}

func TestErasingLeavesNoCopyOfARowThatHasMoved(t *testing.T) {
	const scopes = 100
	path := filepath.Join(t.TempDir(), "m.db")
	db := open(t, path)
	churn(db, scopes)
	copyPath := filepath.Join(t.TempDir(), "copy.db")
	must(0, db.Close())
	db = open(t, path)
	defer db.Close()
	must(0, db.Backup(t.Context(), copyPath))
	restored := open(t, copyPath)
	defer restored.Close()
	churn(db, scopes)
	for path, db := range map[string]*DB{path: db, copyPath: restored} {
		for scope := range scopes / 2 {
			if must(0, db.EraseScope(fmt.Sprint(scope))); fileHas(path, secretOf(scope)) {
				t.Errorf("scope %d is still in %s", scope, filepath.Base(path))
			}
		}
		if state := *must(first(db.Reader, itself[string], "PRAGMA integrity_check")); state != "ok" || !fileHas(path, secretOf(scopes-1)) {
			t.Errorf("the file is %s, or has lost a scope", state)
		}
	}
}

func TestAnEraseSweepsOnlyThePagesThatHaveChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.db")
	db := open(t, path)
	must(0, errors.Join(say(db, "large", strings.Repeat("x", 4<<20)), say(db, "ana", secretOf(0)), db.Close()))
	db = open(t, path)
	if must(0, db.EraseScope("nobody")); db.writer.swept > 0 {
		t.Error("erasing nothing did some work")
	}
	if must(0, errors.Join(db.EraseScope("ana"), db.Close())); db.writer.swept > 20 || fileHas(path, secretOf(0)) {
		t.Errorf("%d pages of 1,000 were swept, or the text is left", db.writer.swept)
	}
}

func TestALongScopeIsErasedInStepsThatLeaveItSound(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.db")
	db := open(t, path)
	defer db.Close()
	for _, scope := range []string{"ana", "bo"} {
		c := Change{Scope: Scope{Name: scope, Bookmark: []byte("{}")}}
		for i := range 100 {
			c.Messages = append(c.Messages, Message{Event: i + 1, ID: fmt.Sprint(i), Text: "said by " + scope})
		}
		must(0, db.Commit(&c))
	}
	// The last step fails, as if the server had been killed before it.
	must(0, db.writer.write(func(tx *transaction) {
		tx.exec("UPDATE messages SET held = 1 WHERE event = 50")
		tx.exec("CREATE TEMP TRIGGER stop BEFORE DELETE ON scopes BEGIN SELECT raise(ABORT, 'stopped'); END")
	}))
	if err := db.EraseScope("ana"); err == nil || len(must(db.Transcript("ana", 0))) != 1 {
		t.Errorf("the erase gave %v, and should leave only the message that is held", err)
	}
	must(0, db.writer.write(func(tx *transaction) { tx.exec("DROP TRIGGER stop") }))
	if must(0, db.EraseScope("ana")); fileHas(path, "said by ana") || len(must(db.Transcript("bo", 0))) != 100 {
		t.Error("the text is left, or another scope has lost some")
	}
}

func TestAReaderDelaysAnEraseButNotAStart(t *testing.T) {
	defer func(usual time.Duration) { erasePatience = usual }(erasePatience)
	erasePatience = 0
	path := filepath.Join(t.TempDir(), "m.db")
	db := open(t, path)
	must(0, say(db, "ana", secretOf(0)))
	reader := must(Read(path))
	defer reader.Close()
	reading := must(reader.pool.Begin())
	must(0, reading.QueryRow("SELECT count(*) FROM messages").Scan(new(int)))
	for range 2 { // the second time, the scope is already gone
		if err := db.EraseScope("ana"); !errors.Is(err, ErrLingers) {
			t.Errorf("the erase gave %v", err)
		}
	}
	must(0, db.Close())
	db = open(t, path)
	defer db.Close()
	must(0, errors.Join(say(db, "bo", "Hello."), reading.Rollback()))
	erasePatience = time.Minute
	if must(0, db.EraseScope("ana")); fileHas(path, secretOf(0)) {
		t.Error("the text is still there")
	}
}

func TestCheckFailsWhileTheDiskIsFull(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "m.db"))
	defer db.Close()
	limit := func(pages int) {
		must(0, db.writer.write(func(tx *transaction) { tx.err = tx.pragma(fmt.Sprint("max_page_count = ", pages)) }))
	}
	limit(50)
	if err := say(db, "ana", strings.Repeat("x", 1<<19)); !errors.Is(err, ErrDisk) {
		t.Errorf("the write gave %v", err)
	}
	if must(0, say(db, "ana", "This still fits.")); !errors.Is(db.Check(), ErrDisk) {
		t.Error("a full disk passes the check")
	}
	limit(5000)
	must(0, db.Check())
}

func TestCheckFailsBeforeAnyWriteIsRefused(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "disk")
	db := open(t, filepath.Join(folder, "m.db"))
	defer db.Close()
	must(0, db.Check())
	if left := must(filepath.Glob(filepath.Join(folder, atomicfile.Pattern))); left != nil {
		t.Errorf("the check left %q", left)
	}
	if os.Rename(folder, folder+" gone") != nil {
		t.Skip("a folder in use cannot be moved here")
	}
	if err := db.Check(); !errors.Is(err, ErrDisk) || strings.Contains(err.Error(), folder) {
		t.Errorf("with no folder to write in, the check gave %v", err)
	}
}

func TestEraseAndCloseReturnWhenTheLogCannotBeRead(t *testing.T) {
	defer func(usual time.Duration) { erasePatience = usual }(erasePatience)
	erasePatience = 0
	folder := filepath.Join(t.TempDir(), "disk")
	db := open(t, filepath.Join(folder, "m.db"))
	defer db.Close()
	must(0, say(db, "ana", "Hello."))
	if os.Rename(folder, folder+" gone") != nil {
		t.Skip("a folder in use cannot be moved here")
	}
	if err := db.EraseScope("ana"); !errors.Is(err, ErrLingers) {
		t.Errorf("the erase gave %v", err)
	}
}

func TestAFileThatCannotBeWrittenIsReadAndNotCalledDamaged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.db")
	db := open(t, path)
	must(0, errors.Join(say(db, "ana", "Hello."), db.Close()))
	// Permissions do not stop root, but SQLite follows no link.
	if os.Symlink("nowhere", path+"-wal") != nil {
		t.Skip("links cannot be made here")
	}
	if _, err := Open(path); !errors.Is(err, ErrDisk) || strings.Contains(err.Error(), "backup") {
		t.Errorf("opening gave %v", err)
	}
	reader := must(Read(path))
	defer reader.Close()
	if lines := must(reader.Transcript("ana", 0)); len(lines) != 1 {
		t.Errorf("a reader finds %+v", lines)
	}
}

func TestCommitsReachPastTheDrivesCache(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "m.db"))
	defer db.Close()
	var on bool
	if must(0, db.writer.write(func(tx *transaction) { tx.scan("PRAGMA fullfsync", &on) })); !on {
		t.Error("fullfsync is off")
	}
}
