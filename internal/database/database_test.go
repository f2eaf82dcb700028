package database

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func open(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestOneWriterAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new folder", "m.db")
	db := open(t, path)
	if _, err := Open(path); !errors.Is(err, ErrInUse) {
		t.Errorf("a second writer got %v", err)
	}
	db.Close()
	open(t, path).Close()
}

func TestOtherFilesAreRefusedUnchanged(t *testing.T) {
	for want, script := range map[string]string{
		"another program's": "CREATE TABLE t (x)",
		"upgrade":           "PRAGMA application_id = 0x6d656d70; PRAGMA user_version = 3; CREATE TABLE t (x)",
		"cannot be read":    "",
	} {
		path := filepath.Join(t.TempDir(), "m.db")
		pool, err := connect(path, 1, "")
		if script == "" {
			err = errors.Join(err, os.WriteFile(path, []byte(strings.Repeat("notes\n", 200)), 0o600))
		} else if err == nil {
			_, err = pool.Exec(script)
		}
		if err = errors.Join(err, pool.Close()); err != nil {
			t.Fatal(err)
		}
		before, _ := os.ReadFile(path)
		_, err = Open(path)
		after, _ := os.ReadFile(path)
		if err == nil || !strings.Contains(err.Error(), want) || string(before) != string(after) {
			t.Errorf("got %v, want %q and no change to the file", err, want)
		}
	}
}

func TestAFailedJobSparesTheRestOfItsCommit(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "m.db"))
	defer db.Close()
	var jobs sync.WaitGroup
	for _, name := range strings.Split("abcdefghijklmnop", "") {
		jobs.Go(func() {
			c := &Change{Scope: Scope{Name: name, Bookmark: []byte("{}")}, Messages: []Message{{Event: 1, ID: "1"}}}
			if name == "h" {
				c.Messages = append(c.Messages, c.Messages[0])
			}
			if err := db.Commit(c); (err != nil) != (name == "h") {
				t.Errorf("scope %s: %v", name, err)
			}
		})
	}
	jobs.Wait()
	if names, err := db.Scopes(); strings.Join(names, "") != "abcdefgijklmnop" {
		t.Errorf("the scopes are %q, %v", names, err)
	}
}
