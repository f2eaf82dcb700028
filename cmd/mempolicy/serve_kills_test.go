//go:build unix

package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/policy"
)

// A loadClient fills one scope, and remembers what was acknowledged.
type loadClient struct {
	scope          string
	observed       int
	recalls, rated []string
}

func (c *loadClient) message(n int) serve.Message {
	return serve.Message{ID: fmt.Sprint(n), Time: time.Unix(1_700_000_000+400*int64(n), 0),
		Text: fmt.Sprintf("I met Person%d at place%d, and gave them %d apples. It was a wet day.", n*n%17, n%11, n)}
}

// work goes on until the server dies. The message under way is then sent again.
func (c *loadClient) work(s *serverProcess, rounds chan<- struct{}) {
	route := "POST /v1/scopes/" + c.scope
	for {
		m := c.message(c.observed)
		if s.try(route+"/observe", requestBody{"id": m.ID, "text": m.Text, "time": m.Time}, nil) != nil {
			return
		}
		c.observed++
		var r serve.Recollection
		if s.try(route+"/recall", requestBody{"query": m.Text}, &r) != nil {
			return
		}
		c.recalls = append(c.recalls, r.ID)
		if s.try(route+"/feedback", requestBody{"recall_id": r.ID, "success": true, "used": []string{}}, nil) != nil {
			return
		}
		c.rated = append(c.rated, r.ID)
		rounds <- struct{}{}
	}
}

func (c *loadClient) check(t *testing.T, m *serve.Memory) {
	x := orPanic(m.Export(t.Context(), c.scope))
	if n := len(x.Transcript); n < c.observed || n > c.observed+1 {
		t.Fatalf("scope %s has %d messages, and %d were acknowledged", c.scope, n, c.observed)
	}
	var messages []serve.Message
	for n := range x.Transcript {
		messages = append(messages, c.message(n))
	}
	orPanic(m.ObserveAll(t.Context(), "unbroken "+c.scope, messages))
	if unbroken := orPanic(m.Entries(t.Context(), "unbroken "+c.scope)); !slices.Equal(x.Entries, unbroken) {
		t.Errorf("scope %s holds %v, but with no kill it would hold %v", c.scope, x.Entries, unbroken)
	}
	for _, id := range c.recalls {
		i := slices.IndexFunc(x.Recalls, func(r serve.LoggedRecall) bool { return r.ID == id })
		if i < 0 || slices.Contains(c.rated, id) && x.Recalls[i].Success == nil {
			t.Errorf("scope %s has lost recall %s or its feedback", c.scope, id)
		}
	}
}

// An eraser says something to keep and something secret, and then erases the secret or its whole scope.
type eraser struct {
	scope      string
	wholeScope bool
	erased     int  // rounds that were acknowledged
	erasing    bool // the server died with an erase under way
}

func (e *eraser) secret(round int) string { return fmt.Sprintf("hush%s%dx", e.scope, round) }

func (e *eraser) work(s *serverProcess, rounds chan<- struct{}) {
	for {
		kept, secret := "/v1/scopes/"+e.scope, "/v1/scopes/"+e.scope
		erase := fmt.Sprint(secret, "/entries/secret", e.erased)
		if e.wholeScope {
			secret += "-doomed"
			erase = secret
		}
		e.erasing = false
		if s.try("POST "+kept+"/observe", requestBody{"id": e.erased, "text": fmt.Sprint("I keep hive ", e.erased)}, nil) != nil ||
			s.try("POST "+secret+"/observe", requestBody{"id": fmt.Sprint("secret", e.erased), "text": "My code is " + e.secret(e.erased),
				"metadata": requestBody{"code": e.secret(e.erased)}}, nil) != nil {
			return
		}
		if e.erasing = true; s.try("DELETE "+erase, nil, nil) != nil {
			return
		}
		e.erased++
		rounds <- struct{}{}
	}
}

func bytesOfDatabase(path string) []byte {
	log, _ := os.ReadFile(path + "-wal") // there may be none
	return append(orPanic(os.ReadFile(path)), log...)
}

// checkBytes looks at the files as the kill has left them.
func (e *eraser) checkBytes(t *testing.T, path string) {
	all := bytesOfDatabase(path)
	for round := range e.erased {
		if bytes.Contains(all, []byte(e.secret(round))) {
			t.Errorf("%s was erased, and is in the file", e.secret(round))
		}
	}
}

func (e *eraser) check(t *testing.T, m *serve.Memory) {
	for round := range e.erased {
		if r, err := m.Get(t.Context(), e.scope, fmt.Sprint(round)); err != nil || r.Message.Text != fmt.Sprint("I keep hive ", round) {
			t.Errorf("scope %s has lost message %d: %v", e.scope, round, err)
		}
	}
}

func queryFile(path, query string) (result string) {
	pool := orPanic(sql.Open("sqlite", path))
	defer pool.Close()
	orPanic(0, pool.QueryRow(query).Scan(&result))
	return result
}

// paddedFormat1 returns the released database with enough copies of its scope for an upgrade to take a while.
func paddedFormat1(t *testing.T) []byte {
	path := filepath.Join(t.TempDir(), "m.db")
	writeText(t, path, string(orPanic(os.ReadFile("testdata/format-1/memory.db"))))
	queryFile(path, `CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 200) SELECT 'old' || i AS i FROM n;
		INSERT INTO scopes SELECT i, bookmark, events, session, last_time, recalls, pinned FROM scopes, n;
		INSERT INTO messages SELECT i, event, id, role, time, session, arrived_at, held, erased, decisions, draft, text FROM messages, n;
		INSERT INTO entries SELECT i, event, entry FROM entries, n; SELECT 0`)
	return orPanic(os.ReadFile(path))
}

// oldContent gives a file's soundness, and what paddedFormat1 added to it.
const oldContent = `SELECT format('%s, %d entries and %s', (SELECT * FROM pragma_integrity_check), (SELECT count(*) FROM entries WHERE scope LIKE 'old%'),
	(SELECT group_concat(scope || id || text ORDER BY scope, event) FROM messages WHERE scope LIKE 'old%'))`

// killOnFirstWrite starts a server on a file of format 1, and kills it as its upgrade reaches the log.
func killOnFirstWrite(t *testing.T, path string) {
	cmd := serveCommand(t, "--db", path)
	orPanic(0, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Microsecond) {
		if info, err := os.Stat(path + "-wal"); err == nil && info.Size() > 0 {
			return
		}
	}
	t.Error("the upgrade never began")
}

// A toll counts what the kills have met.
type toll struct{ kills, inUpgrades, inErases, acknowledged, erases atomic.Int64 }

// killRepeatedly takes one file from format 1 through some kills, and checks it.
func killRepeatedly(t *testing.T, old []byte, kills int, rng *rand.Rand, sum *toll) {
	path, file := filepath.Join(t.TempDir(), "m.db"), filepath.Join(t.TempDir(), "p.json")
	tight := ruleAsEvaluated(orPanic(policy.FindRule("mem0-style"))) // a rule that both replaces and evicts
	tight.Settings.Memory, tight.Settings.Context, tight.Settings.Parts = 120, 60, true
	writeText(t, file, string(orPanic(tight.Encode())))
	writeText(t, path, string(old))
	before := queryFile(path, oldContent)
	if killOnFirstWrite(t, path); queryFile("file:"+path+"?mode=ro", "PRAGMA user_version") == "1" {
		sum.inUpgrades.Add(1)
	}
	clients, erasers := make([]loadClient, 4), []*eraser{{scope: "one"}, {scope: "all", wholeScope: true}}
	for range kills - 1 {
		s := startServer(t, "--db", path, "--policy", file)
		var working sync.WaitGroup
		rounds := make(chan struct{})
		for i := range clients {
			clients[i].scope = fmt.Sprint(i)
			working.Go(func() { clients[i].work(s, rounds) })
		}
		for _, e := range erasers {
			working.Go(func() { e.work(s, rounds) })
		}
		go func() {
			working.Wait()
			close(rounds)
		}()
		// Counting rounds, and not time, gives a slow machine the same load.
		left := 1 + rng.IntN(24)
		for range rounds {
			if left--; left == 0 {
				s.kill()
			}
		}
		if erasers[0].erasing || erasers[1].erasing {
			sum.inErases.Add(1)
		}
		for _, e := range erasers {
			e.checkBytes(t, path)
		}
	}
	sum.kills.Add(int64(kills))
	m := orPanic(serve.Open(path, serve.Options{}))
	defer m.Close()
	for _, c := range clients {
		c.check(t, m)
		sum.acknowledged.Add(int64(c.observed + len(c.recalls) + len(c.rated)))
	}
	for _, e := range erasers {
		e.check(t, m)
		sum.erases.Add(int64(e.erased))
	}
	if after := queryFile("file:"+path+"?mode=ro", oldContent); after != before {
		t.Errorf("the file had %.200s, and now has %.200s", before, after)
	}
}

func TestKillsLoseNothingAcknowledged(t *testing.T) {
	files, kills := 1, 4
	if os.Getenv("MEMPOLICY_SLOW") != "" {
		files, kills = 50, 20
	}
	old, sum := paddedFormat1(t), new(toll)
	t.Run("files", func(t *testing.T) {
		for seed := range uint64(files) {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
				t.Parallel()
				killRepeatedly(t, old, kills, rand.New(rand.NewPCG(seed, 0)), sum)
			})
		}
	})
	t.Logf("of %d kills, %d cut short an upgrade and %d an erase; %d erases and %d other requests were acknowledged",
		sum.kills.Load(), sum.inUpgrades.Load(), sum.inErases.Load(), sum.erases.Load(), sum.acknowledged.Load())
	if sum.acknowledged.Load() == 0 {
		t.Error("there was no load")
	}
}
