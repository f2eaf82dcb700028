package serve

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/database"
)

// fillFile writes transcripts of 1,000 messages, and no entries, until the file has a size. It returns how many.
func fillFile(b *testing.B, path string, size int64) (scopes int) {
	db, said := must(database.Open(path)), chatter(1, 1000)
	for ; must(db.Size()) < size; scopes++ {
		c := database.Change{Scope: database.Scope{Name: fmt.Sprint("old", scopes), Bookmark: []byte("{}")}}
		for i, m := range said {
			c.Messages = append(c.Messages, database.Message{Event: i + 1, ID: fmt.Sprint(i), Text: m.Text + m.Text + m.Text})
		}
		check(b, db.Commit(&c))
	}
	check(b, db.Close())
	return scopes
}

// BenchmarkOthersDuringAnErase has four clients observe and recall in a 200 MB file. Each round
// erases something, and then pauses. A request counts as during an erase if it starts or ends in one.
func BenchmarkOthersDuringAnErase(b *testing.B) {
	f := &fixture{t: b, path: filepath.Join(b.TempDir(), "m.db")}
	old, said := fillFile(b, f.path, 200e6), chatter(2, 1000)
	f.Memory = must(Open(f.path, Options{Policy: replacing()}))
	defer f.Close()
	for _, kind := range []string{"message", "scope"} {
		b.Run(kind, func(b *testing.B) {
			var erasing, done atomic.Bool
			var mu sync.Mutex
			var clients sync.WaitGroup
			took := map[bool][]time.Duration{}
			for client := range uint64(4) {
				clients.Go(func() {
					r := rand.New(rand.NewPCG(client, 0))
					for turn := 0; !done.Load(); turn++ {
						scope, text := fmt.Sprint(client, "/", r.IntN(16)), said[r.IntN(len(said))].Text
						start, during := time.Now(), erasing.Load()
						if turn%2 == 0 {
							must(f.Observe(b.Context(), scope, Message{Text: text}))
						} else {
							must(f.Recall(b.Context(), scope, Query{Text: text}))
						}
						elapsed, during := time.Since(start), during || erasing.Load()
						mu.Lock()
						took[during] = append(took[during], elapsed)
						mu.Unlock()
					}
				})
			}
			var spent time.Duration
			for b.Loop() {
				id := f.say(fmt.Sprint(secret, spent))[0]
				start := time.Now()
				if erasing.Store(true); kind == "message" {
					check(b, f.Forget(b.Context(), "ana", id))
				} else if old--; old >= 0 {
					check(b, f.ForgetScope(b.Context(), fmt.Sprint("old", old)))
				} else {
					b.Fatal("every scope is erased; use fewer rounds")
				}
				erasing.Store(false)
				spent += time.Since(start)
				time.Sleep(2 * time.Since(start))
			}
			done.Store(true)
			clients.Wait()
			p99 := func(during bool) float64 {
				slices.Sort(took[during])
				return took[during][len(took[during])*99/100].Seconds() * 1000
			}
			b.ReportMetric(spent.Seconds()*1000/float64(b.N), "ms/erase")
			b.ReportMetric(float64(len(took[true])), "requests-during")
			b.ReportMetric(p99(false), "usual-p99-ms")
			b.ReportMetric(p99(true)/p99(false), "p99-ratio")
		})
	}
}
