package serve

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/policy"
)

// BenchmarkRecallAgainstFTS5 times whole recalls, logging included, beside
// FTS5's best 32 for any of the same words, and for the content words alone.
func BenchmarkRecallAgainstFTS5(b *testing.B) {
	const entries = 20_000
	file := Builtin()
	file.Settings.Memory, file.Settings.Without = policy.MostTokens, []policy.Action{policy.Update}
	file.Policy.Write = &policy.Spec{Rule: "fifo"}
	file.Settings.Parts = false // so that both hold the same texts
	f, messages := start(b, Options{Policy: file}), chatter(1, entries)
	must(f.ObserveAll(b.Context(), "ana", messages))
	if held := len(f.held()); held != entries {
		b.Fatalf("%d entries are held", held)
	}
	search := indexInFTS5(b, messages)
	r := rand.New(rand.NewPCG(2, 0))
	var ours, all, content time.Duration
	timed := func(total *time.Duration, do func()) {
		start := time.Now()
		do()
		*total += time.Since(start)
	}
	for b.Loop() {
		query := sentence(r, 9)
		var contentWords []string
		for word := range strings.FieldsSeq(query) {
			if len(text.Analyse(word).Content()) > 0 {
				contentWords = append(contentWords, word)
			}
		}
		timed(&ours, func() { f.ask(query) })
		timed(&all, func() { search(strings.Fields(query)) })
		timed(&content, func() { search(contentWords) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms/recall")
	b.ReportMetric(all.Seconds()/ours.Seconds(), "x-fts5")
	b.ReportMetric(content.Seconds()/ours.Seconds(), "x-fts5-content-words")
}

func indexInFTS5(b *testing.B, messages []Message) (search func(words []string)) {
	db := must(sql.Open("sqlite", filepath.Join(b.TempDir(), "fts.db")+"?_pragma=cache_size(-65536)"))
	b.Cleanup(func() { db.Close() })
	tx := must(db.Begin())
	must(tx.Exec("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize = porter)"))
	for _, m := range messages {
		must(tx.Exec("INSERT INTO texts VALUES (?)", m.Text))
	}
	must(tx.Exec("INSERT INTO texts (texts) VALUES ('optimize')"))
	check(b, tx.Commit())
	ranked := must(db.Prepare("SELECT text FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT 32"))
	return func(words []string) {
		rows := must(ranked.Query(`"` + strings.Join(words, `" OR "`) + `"`))
		for rows.Next() {
			check(b, rows.Scan(new(string)))
		}
		check(b, rows.Err())
	}
}

// BenchmarkScopeWeight compares the cache's estimate of a scope with its real size.
func BenchmarkScopeWeight(b *testing.B) {
	const scopes = 40
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties the pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, messages := range []int{5, 50, 500} {
		b.Run(fmt.Sprint(messages, "-messages"), func(b *testing.B) {
			for b.Loop() {
				f := start(b, Options{})
				f.say("Load the tokeniser.")
				before := heap()
				for i := range uint64(scopes) {
					must(f.ObserveAll(b.Context(), fmt.Sprint(i), chatter(i, messages)))
					must(f.Recall(b.Context(), fmt.Sprint(i), Query{Text: "I and the"}))
				}
				real := heap() - before
				b.ReportMetric(real/scopes/1024, "KiB/scope")
				b.ReportMetric(float64(f.cache.weight)/real, "estimate/real")
			}
		})
	}
}
