package memory

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A search for every entry has nothing to prune, so its first hits are the right ones.
func TestPruningChangesNoHit(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the my in live work a CacheWarmer cache warmer salary moved doctor")
	for i := range 300 {
		words = append(words, fmt.Sprint("w", i))
	}
	zipf := rand.NewZipf(rng, 1.1, 3, uint64(len(words)-1))
	sentence := func() (s string) {
		for range 1 + rng.IntN(10) {
			s += words[zipf.Uint64()] + " "
		}
		return s
	}
	terms := func() (ids []uint32) {
		for _, term := range Analyse(sentence()).Content() {
			ids = append(ids, term.ID)
		}
		return ids
	}
	var s Store
	for id := range uint64(4000) {
		e := fact(id+1, sentence())
		e.Kind = Kind(rng.IntN(2))
		copy(e.Before[:], terms())
		copy(e.After[:], terms())
		copy(e.Within[:], terms())
		if s.Add(e); id%4 == 0 {
			s.Remove(rng.Uint64N(id + 1))
		}
	}
	weight := func() float32 { return []float32{0, 0.1, 1}[rng.IntN(3)] }
	pruned := 0
	for i := range 400 {
		q := Query{
			Doc: Analyse(sentence()), Limit: math.MaxInt32, FunctionWords: weight(), Neighbours: weight(), Topics: weight(),
			Pieces: i%2 == 0, Kinds: uint8(i % 3),
		}
		if i%5 == 0 {
			q.Related = new(terms())
		}
		keep := func(e *Entry) bool { return i%7 > 0 || e.ID%100 == 0 }
		all := s.SearchAmong(q, keep, nil)
		q.Limit, s.pruner.narrowed = 1+rng.IntN(20), nil
		if got, want := s.SearchAmong(q, keep, nil), all[:min(q.Limit, len(all))]; !slices.Equal(got, want) {
			t.Fatalf("query %d, %q, finds %v, want %v", i, q.Doc.Text, ids(got), ids(want))
		}
		pruned += min(1, len(s.pruner.narrowed))
	}
	if pruned < 200 {
		t.Errorf("only %d of 400 searches were pruned", pruned)
	}
}
