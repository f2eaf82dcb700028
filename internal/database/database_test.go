package database

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/memory"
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

// One JSON library writes entries, and another reads them.
func TestAnEntryIsLoadedAsItWasStored(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "m.db"))
	defer db.Close()
	when := time.Date(2024, 3, 15, 9, 30, 0, 123456789, time.FixedZone("", 19800))
	e := &memory.Entry{
		ID: 1<<62 + 1, Kind: memory.Tool, Form: memory.Terse, Role: "a\u2028<\"😀\">", Sources: []int{1, 3}, Time: when, Pinned: true,
		Doc: memory.Analyse("I moved\nto Köln.").WithVector([]float32{0.6, -0.8}), Links: []uint64{math.MaxUint64}, Payload: []byte{0, 255},
		Extracts: []memory.Extract{{Event: 1, Question: true}}, After: memory.Cues{11: math.MaxUint32},
		Usage:   memory.Usage{LastTime: when.UTC(), Value: 1e-9},
		Arrival: memory.Arrival{Session: -1, Rarity: 1.0 / 3, OutdatedBy: [2]memory.Link{1: {Chance: 0.1}}},
	}
	messages := []Message{{Event: 1, ID: "a"}, {Event: 2, ID: "b"}, {Event: 3, ID: "c"}}
	must(0, db.Commit(&Change{Scope: Scope{Name: "ana", Bookmark: []byte("{}")}, Messages: messages, Entries: []*memory.Entry{e}}))
	state := must(db.Load("ana"))
	if got, want := must(json.Marshal(state.Entries[0])), must(json.Marshal(e)); string(got) != string(want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if !maps.Equal(state.IDs, map[int]string{1: "a", 3: "c"}) {
		t.Errorf("its messages are %v", state.IDs)
	}
}
