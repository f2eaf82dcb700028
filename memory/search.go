package memory

import (
	"math"

	"github.com/mempolicy/mempolicy/internal/text"
)

// A Query is a search of a store.
type Query struct {
	Doc   *Doc
	Limit int // the most hits wanted
	// FunctionWords, Neighbours and Topics weigh, beside the content words,
	// matches on function words, on the turns around an entry, and on everyday
	// topics such as home or work. Plain BM25 is 1, 0 and 0.
	FunctionWords, Neighbours, Topics float32
	// Related, unless nil, takes the place of the topics: it has terms that often go with the query's.
	Related *[]uint32 // a pointer, so that queries can be compared
	// Meaning weighs closeness of embeddings, where the query has one.
	Meaning float32
	// Pieces also matches the words inside identifiers, so that "cache warmer" finds CacheWarmer.
	Pieces bool
	// Kinds has a bit, 1<<kind, for each kind wanted. Zero means all.
	Kinds uint8
}

// A Hit is an entry that matches a query.
type Hit struct {
	Entry *Entry
	Score float32 // what hits are ranked by
	// Content is the BM25 score over content words. Before, After and Topic are
	// the summed IDF of the matches on neighbouring turns and on topics.
	Content, Before, After, Topic float32
	// Within is the same for the rest of a part's message.
	Within float32
	// Meaning is how many standard deviations closer than the mean entry its embedding is.
	Meaning float32
	// Coverage is the share of the query's content words, by IDF, in the entry.
	Coverage float32
	// Matched and MatchedAround have bit i set if the entry, or a turn beside it,
	// holds the query's content word i. Words from the 64th on share the last bit.
	Matched, MatchedAround uint64
	// The agent sets the rest. Change is for a draft's hit. A question's hit that has taken over an older
	// entry's match has their link's probability as Inherited. Covered is, for an outdated
	// one, the share of what it has of the question that its newer entries speak of too.
	Change             Change  `json:",omitzero"`
	Inherited, Covered float32 `json:",omitzero"`
}

type match struct {
	content, function, before, after, within, topic, meaning, idf float32
	matched, around                                               uint64
}

const (
	bm25K1 = 1.2
	bm25B  = 0.75
	// withinWeight is how much more a part's own message counts than a neighbouring turn.
	withinWeight = 1.5
)

// Search appends the best hits for q to hits[:0], best first and oldest first
// among equals. It ranks by BM25, Σ idf · tf (k1+1) / (tf + k1 (1 − b + b len/mean len)),
// with idf = ln(1 + (N − n + ½)/(n + ½)) from the entries now held.
func (s *Store) Search(q Query, hits []Hit) []Hit { return s.SearchAmong(q, nil, hits) }

// SearchAmong is Search among the entries that keep accepts, or all if it is nil.
func (s *Store) SearchAmong(q Query, keep func(*Entry) bool, hits []Hit) []Hit {
	hits = hits[:0]
	if s.length == 0 || q.Limit <= 0 {
		return hits
	}
	s.catchUp()
	if q.Neighbours > 0 || q.Pieces {
		s.cues.catchUp()
	}
	var total float32
	for i, t := range q.Doc.Content() {
		total += s.matchContent(&q, t, 1<<min(i, 63))
	}
	for i := 0; q.Pieces && i < len(q.Doc.Pieces); i++ {
		total += s.matchContent(&q, q.Doc.Pieces[i], 1<<63)
	}
	if q.FunctionWords > 0 {
		for _, t := range q.Doc.FunctionWords() {
			list := s.words.lists.Get(t.ID)
			idf := s.idf(len(list))
			for _, p := range list {
				s.touch(p.slot).function += idf * s.saturate(p)
			}
		}
	}
	if q.Topics > 0 {
		s.matchTopics(&q)
	}
	if q.Meaning > 0 && q.Doc.Vector != nil {
		s.matchMeaning(q.Doc)
	}
	for _, slot := range s.touched {
		m, e := &s.matches[slot], s.slots[slot]
		score := m.content + q.FunctionWords*m.function + q.Neighbours*(m.before+m.after+withinWeight*m.within) + q.Topics*m.topic + q.Meaning*m.meaning
		if (len(hits) < q.Limit || score >= hits[len(hits)-1].Score) && (q.Kinds == 0 || q.Kinds&(1<<e.Kind) != 0) && (keep == nil || keep(e)) {
			hits = insertRanked(hits, q.Limit, Hit{
				Entry: e, Score: score, Content: m.content, Before: m.before, After: m.after, Topic: m.topic, Within: m.within,
				Meaning: m.meaning, Coverage: m.idf / max(total, 1e-9), Matched: m.matched, MatchedAround: m.around,
			})
		}
		*m = match{}
	}
	s.touched = s.touched[:0]
	return hits
}

// matchTopics scores each topic that an entry shares with the query or, of its related terms, the rarest.
func (s *Store) matchTopics(q *Query) {
	for i := 0; q.Related != nil && i < len(*q.Related); i++ {
		list := s.words.lists.Get((*q.Related)[i])
		idf := s.idf(len(list))
		for _, p := range list {
			m := s.touch(p.slot)
			m.topic = max(m.topic, idf)
		}
	}
	for i := 0; q.Related == nil && i < len(q.Doc.Facets); i++ {
		list := s.facets.lists.Get(q.Doc.Facets[i].ID)
		idf := s.idf(len(list))
		for _, p := range list {
			s.touch(p.slot).topic += idf
		}
	}
}

// matchContent scores one content word and returns its IDF.
func (s *Store) matchContent(q *Query, t text.Term, bit uint64) float32 {
	list, inside := s.words.lists.Get(t.ID), []posting(nil)
	if q.Pieces {
		inside = s.cues.pieces.lists.Get(t.ID)
	}
	idf := s.idf(len(list) + len(inside))
	for _, postings := range [...][]posting{list, inside} {
		for _, p := range postings {
			m := s.touch(p.slot)
			m.content += idf * s.saturate(p)
			m.idf += idf
			m.matched |= bit
		}
	}
	if q.Neighbours <= 0 {
		return idf
	}
	before, after, within := s.cues.before.lists.Get(t.ID), s.cues.after.lists.Get(t.ID), s.cues.within.lists.Get(t.ID)
	cueIDF := s.idf(max(len(list), len(before), len(after), len(within)))
	for _, p := range before {
		s.around(p, bit).before += cueIDF
	}
	for _, p := range after {
		s.around(p, bit).after += cueIDF
	}
	for _, p := range within {
		s.around(p, bit).within += cueIDF
	}
	return idf
}

func (s *Store) around(p posting, bit uint64) *match {
	m := s.touch(p.slot)
	m.around |= bit
	return m
}

func (s *Store) touch(slot int32) *match {
	m := &s.matches[slot]
	if m.matched|m.around == 0 && m.function+m.topic == 0 {
		s.touched = append(s.touched, slot)
	}
	return m
}

// idf is ln((2N+2)/(2n+1)), which is the formula in Search's comment.
func (s *Store) idf(n int) float32 {
	if all := 2*len(s.entries) + 2; all < len(smallLogs) {
		return smallLogs[all] - smallLogs[2*n+1]
	}
	return float32(math.Log(float64(2*len(s.entries)+2) / float64(2*n+1)))
}

func (s *Store) saturate(p posting) float32 {
	relativeLength := s.lengths[p.slot] * float32(len(s.entries)) / float32(s.length)
	return p.count * (bm25K1 + 1) / (p.count + bm25K1*(1-bm25B+bm25B*relativeLength))
}

func insertRanked(hits []Hit, limit int, h Hit) []Hit {
	at := len(hits)
	for at > 0 && (h.Score > hits[at-1].Score || h.Score == hits[at-1].Score && h.Entry.ID < hits[at-1].Entry.ID) {
		at--
	}
	if at == limit {
		return hits
	}
	if len(hits) < limit {
		hits = append(hits, h)
	}
	copy(hits[at+1:], hits[at:])
	hits[at] = h
	return hits
}
