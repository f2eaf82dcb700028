package database

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// With upgradeVariable set, the test binary opens that file, and says when it has.
const upgradeVariable = "MEMPOLICY_TEST_UPGRADE"

func TestMain(m *testing.M) {
	if path := os.Getenv(upgradeVariable); path != "" {
		must(Open(path))
		fmt.Println("open")
		time.Sleep(time.Minute)
		return
	}
	m.Run()
}

const copies = 2000

// largeFormat1 returns the released database with its one scope copied many times.
func largeFormat1(t *testing.T) []byte {
	path := filepath.Join(t.TempDir(), "m.db")
	must(0, os.WriteFile(path, must(os.ReadFile("../../cmd/mempolicy/testdata/format-1/memory.db")), 0o600))
	pool := must(connect(path, 1, ""))
	must(pool.Exec(fmt.Sprintf(`CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < %d) SELECT i FROM n;
		INSERT INTO scopes SELECT i, bookmark, events, session, last_time, recalls, pinned FROM scopes, n;
		INSERT INTO messages SELECT i, event, id, role, time, session, arrived_at, held, erased, decisions, draft, text FROM messages, n;
		INSERT INTO entries SELECT i, event, entry FROM entries, n;`, copies)))
	must(0, pool.Close())
	return must(os.ReadFile(path))
}

// upgradeAndKill starts a process that opens a file, and kills it once the write-ahead
// log has a size or the file is open. It returns the log's size.
func upgradeAndKill(t *testing.T, path string, logSize int64) (reached int64) {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()))
	cmd.Env = append(os.Environ(), upgradeVariable+"="+path)
	stdout, opened := must(cmd.StdoutPipe()), make(chan struct{})
	must(0, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	go func() {
		bufio.NewScanner(stdout).Scan()
		close(opened)
	}()
	for open := false; !open && reached < logSize; {
		select {
		case <-opened:
			open = true
		case <-time.After(50 * time.Microsecond):
		}
		if info, err := os.Stat(path + "-wal"); err == nil {
			reached = info.Size()
		}
	}
	return reached
}

func TestKillsDuringAnUpgradeLoseNothing(t *testing.T) {
	kills := 4
	if os.Getenv("MEMPOLICY_SLOW") != "" {
		kills = 100
	}
	old, whole, left := largeFormat1(t), int64(math.MaxInt64), map[int]int{}
	for kill := range kills + 1 {
		path := filepath.Join(t.TempDir(), "m.db")
		must(0, os.WriteFile(path, old, 0o600))
		// The first is left to finish, and the other kills are spread over what it wrote.
		if kill == 0 {
			whole = upgradeAndKill(t, path, whole)
		} else {
			upgradeAndKill(t, path, 1+whole*int64(kill-1)/int64(kills))
		}
		reader := must(Read(path))
		left[must(readFormat(reader.pool))]++
		if recalls := must(reader.Recalls("ana")); len(recalls) != 1 || recalls[0].Shown[0].Entry != 1 {
			t.Errorf("after kill %d, a reader finds the log %+v", kill, recalls)
		}
		reader.Close()

		db := open(t, path)
		summary := must(first(db.Reader, itself[string], `SELECT format('%d entries, %d held, %s', (SELECT count(*) FROM entries WHERE entry ->> 'text' != ''),
			(SELECT sum(held) FROM messages), (SELECT * FROM pragma_quick_check))`))
		state := must(db.Load(fmt.Sprint(copies)))
		if want := fmt.Sprintf("%d entries, %[1]d held, ok", 2*copies+2); *summary != want || state.Entries[0].Doc.Text != "I live in Lisbon." || !state.Entries[1].Pinned {
			t.Errorf("after kill %d there are %s, want %s; a scope has %+v", kill, *summary, want, state.Entries)
		}
		db.Close()
	}
	if t.Logf("the files by the format that a kill left them in: %v", left); left[Format] == 0 {
		t.Error("no file was upgraded")
	}
}
