package core

import (
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/memory"
)

func TestAnEvictionOffersTheNewcomerAndAnEvenSample(t *testing.T) {
	const stored, sampled, draws = 100, 10, 2000
	var entries []*memory.Entry
	for id := range uint64(stored + 1) {
		entries = append(entries, &memory.Entry{ID: id})
	}
	var s sampler
	var offered [stored + 1]int
	for seed := range uint64(draws) {
		sample := s.draw(entries, 1, sampled, seed)
		if len(sample) != sampled+1 || sample[sampled].ID != stored {
			t.Fatalf("seed %d offers %d entries, the last being %d", seed, len(sample), sample[len(sample)-1].ID)
		}
		for _, e := range sample {
			offered[e.ID]++
		}
	}
	// Each is expected 200 times, with a standard deviation of 13.4.
	if least, most := slices.Min(offered[:stored]), slices.Max(offered[:stored]); least < 145 || most > 255 {
		t.Errorf("entries are offered from %d to %d times", least, most)
	}
}
