package memory

import "math"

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

// A probe is one list of the index that a query reads.
type probe struct {
	index *index
	list  []posting
	term  uint32
	idf   float32
	field field
	bit   uint8 // of Hit.Matched
}

// A field is the part of a score that a probe adds to.
type field uint8

const (
	contentField field = iota
	functionField
	beforeField
	afterField
	withinField
	topicField
	relatedField // scores only the rarest of its terms that an entry has
)

// A rank is a hit's place in the order.
type rank struct {
	score float32
	slot  int32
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
		s.cues.catchUp(s.entries, q.Neighbours > 0)
	}
	wanted := func(slot int32) bool {
		return (q.Kinds == 0 || q.Kinds&(1<<s.tags[slot].kind) != 0) && (keep == nil || keep(s.slots[slot]))
	}
	total, byMeaning := s.plan(&q), q.Meaning > 0 && q.Doc.Vector != nil
	if !byMeaning {
		s.prune(&q, wanted)
	}
	for i := range s.probes {
		s.match(&s.probes[i])
	}
	if byMeaning {
		s.matchMeaning(q.Doc)
	}
	s.ranks = s.ranks[:0]
	for _, slot := range s.touched {
		m := &s.matches[slot]
		score := m.content + q.FunctionWords*m.function + q.Neighbours*(m.before+m.after+withinWeight*m.within) + q.Topics*m.topic + q.Meaning*m.meaning
		if (len(s.ranks) < q.Limit || score >= s.ranks[q.Limit-1].score) && wanted(slot) {
			s.insertRank(rank{score, slot}, q.Limit)
		}
	}
	for _, r := range s.ranks {
		m := &s.matches[r.slot]
		hits = append(hits, Hit{
			Entry: s.slots[r.slot], Score: r.score, Content: m.content, Before: m.before, After: m.after, Topic: m.topic, Within: m.within,
			Meaning: m.meaning, Coverage: m.idf / max(total, 1e-9), Matched: m.matched, MatchedAround: m.around,
		})
	}
	for _, slot := range s.touched {
		s.matches[slot] = match{}
	}
	s.touched = s.touched[:0]
	return hits
}

// plan leaves in s.probes the lists that q reads, and returns the summed IDF of its content words.
func (s *Store) plan(q *Query) (total float32) {
	s.probes = s.probes[:0]
	for i, t := range q.Doc.Content() {
		total += s.planContent(q, t.ID, uint8(min(i, 63)))
	}
	for i := 0; q.Pieces && i < len(q.Doc.Pieces); i++ {
		total += s.planContent(q, q.Doc.Pieces[i].ID, 63)
	}
	if q.FunctionWords > 0 {
		for _, t := range q.Doc.FunctionWords() {
			s.planTerm(&s.words, t.ID, functionField)
		}
	}
	if q.Topics > 0 && q.Related != nil {
		for _, term := range *q.Related {
			s.planTerm(&s.words, term, relatedField)
		}
	} else if q.Topics > 0 {
		for _, t := range q.Doc.Facets {
			s.planTerm(&s.facets, t.ID, topicField)
		}
	}
	return total
}

func (s *Store) planTerm(x *index, term uint32, f field) {
	list := x.lists.Get(term)
	s.addProbe(x, list, term, s.idf(len(list)), f, 0)
}

// planContent plans for one content word, and returns its IDF.
func (s *Store) planContent(q *Query, term uint32, bit uint8) float32 {
	c := &s.cues
	list, inside := s.words.lists.Get(term), []posting(nil)
	if q.Pieces {
		inside = c.pieces.lists.Get(term)
	}
	idf := s.idf(len(list) + len(inside))
	s.addProbe(&s.words, list, term, idf, contentField, bit)
	s.addProbe(&c.pieces, inside, term, idf, contentField, bit)
	if q.Neighbours > 0 {
		before, after, within := c.before.lists.Get(term), c.after.lists.Get(term), c.within.lists.Get(term)
		cueIDF := s.idf(max(len(list), len(before), len(after), len(within)))
		s.addProbe(&c.before, before, term, cueIDF, beforeField, bit)
		s.addProbe(&c.after, after, term, cueIDF, afterField, bit)
		s.addProbe(&c.within, within, term, cueIDF, withinField, bit)
	}
	return idf
}

func (s *Store) addProbe(x *index, list []posting, term uint32, idf float32, f field, bit uint8) {
	if len(list) > 0 {
		s.probes = append(s.probes, probe{x, list, term, idf, f, bit})
	}
}

// match adds a probe to the matches of the entries in its list.
func (s *Store) match(pr *probe) {
	idf, bit := pr.idf, uint64(1)<<pr.bit
	for _, p := range pr.list {
		switch m := s.touch(p.slot); pr.field {
		case contentField:
			m.content += idf * s.saturate(p)
			m.idf += idf
			m.matched |= bit
		case functionField:
			m.function += idf * s.saturate(p)
		case beforeField:
			m.before, m.around = m.before+idf, m.around|bit
		case afterField:
			m.after, m.around = m.after+idf, m.around|bit
		case withinField:
			m.within, m.around = m.within+idf, m.around|bit
		case topicField:
			m.topic += idf
		case relatedField:
			m.topic = max(m.topic, idf)
		}
	}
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

// insertRank puts r in its place in s.ranks, of which it keeps the first limit.
func (s *Store) insertRank(r rank, limit int) {
	ranks := append(s.ranks, r)
	at := len(ranks) - 1
	for ; at > 0; at-- {
		above := ranks[at-1]
		if r.score < above.score || r.score == above.score && s.tags[r.slot].id > s.tags[above.slot].id {
			break
		}
		ranks[at] = above
	}
	ranks[at] = r
	s.ranks = ranks[:min(len(ranks), limit)]
}
