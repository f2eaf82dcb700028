package memory

import (
	"math"

	"github.com/mempolicy/mempolicy/internal/text"
)

// matchMeaning scores each entry by how many standard deviations its embedding
// is closer to the query's than the mean entry's. That needs no scale for each
// model, and leaves the entries that are no closer than the mean unmatched.
func (s *Store) matchMeaning(query *Doc) {
	var sum, squares float32
	n := float32(1) // an imagined unrelated entry lets the best of one or two stand out
	s.similarities = s.similarities[:0]
	for _, e := range s.entries {
		similarity := text.Similarity(query, e.Doc)
		s.similarities = append(s.similarities, similarity)
		sum, squares = sum+similarity, squares+similarity*similarity
		if e.Doc.Vector != nil {
			n++
		}
	}
	mean := sum / n
	deviation := float32(math.Sqrt(float64(max(squares/n-mean*mean, 1e-6))))
	for i, similarity := range s.similarities {
		if lead := (similarity - mean) / deviation; lead > 0 && s.entries[i].Doc.Vector != nil {
			s.touch(s.entries[i].slot).meaning = lead
		}
	}
}
