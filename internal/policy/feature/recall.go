package feature

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// A RecallRow describes a hit or, for skip, the context so far.
type RecallRow struct {
	evictRow
	Query asked
	Match struct {
		Score, OfBest, Rank, Content, Coverage, Words, Rarest, Alone, Names float32
		Topic, Subject, OtherSubject, Transcript                            float32
		WhenAndTime, AmountAndNumber, Month, OtherMonth, Year               float32
	}
	Neighbours struct {
		Before, After, Coverage, Adjacent, Session, LikeBest float32
	}
	// Siblings describes the rest of a part's message: its cues, and its other parts among the hits.
	Siblings struct{ Cues, Best, Coverage, Adds, Next, Hits float32 }
	Meaning  struct{ Similarity, Lead, BehindClosest, LikeBest, LikeRival float32 }
	// Rival compares the hit with the newer hit that best matches the same words.
	Rival     Pair
	Staleness struct{ Outmatched, RivalScore, Newest, Newer, Superseded float32 }
	// Change has the probability of the link by which the hit has an older entry's match, and
	// the probability that it is out of date on what is asked: its own link's, times Covered.
	Change  struct{ Inherited, Covered, Stale float32 }
	Context struct{ Full, Entries, BestLeft float32 }
}

// asked describes a question and how well the store answers it.
type asked struct {
	Words, When, Amount, Order, BestScore, BestCoverage, Lead, Hits float32
}

type lookupRow struct {
	Query  asked
	Lookup struct{ Price, Held, Dropped, DroppedWords, Unheard, Room float32 }
}

// A question is a query with what its hits' features have in common.
type question struct {
	doc    *memory.Doc
	asked  asked
	weight [64]float32 // rarity of each content word, as a share of the whole
	names  uint64      // the content words that are names
	once   uint64      // those that exactly one hit holds
	held   uint64      // those that any hit holds

	best                                *memory.Hit
	bestContent, bestTopic, bestMeaning float32

	briefs []brief
	byAge  []int
}

func (q *question) read(doc *memory.Doc, hits []memory.Hit, counts *memory.Counts) {
	*q = question{doc: doc, briefs: q.briefs, byAge: q.byAge}
	var total float32
	for i, t := range doc.Content() {
		rarity := counts.Rarity(t.ID)
		if counts.Seen(t.ID) == 0 {
			rarity = 0.1 // no entry can hold it, so it says little about any
		}
		q.weight[min(i, 63)] += rarity
		total += rarity
		if t.Class&text.Name != 0 {
			q.names |= 1 << min(i, 63)
		}
	}
	for i := range min(len(doc.Content()), 64) {
		q.weight[i] /= total
	}
	a := &q.asked
	var second float32
	for i := range hits {
		h := &hits[i]
		q.once = q.once&^h.Matched | h.Matched&^q.held
		q.held |= h.Matched
		q.bestContent, q.bestTopic = max(q.bestContent, h.Content), max(q.bestTopic, h.Topic)
		q.bestMeaning = max(q.bestMeaning, h.Meaning)
		a.BestCoverage = max(a.BestCoverage, q.share(h.Matched))
		if q.best == nil || h.Score > q.best.Score {
			q.best = h
		} else {
			second = max(second, h.Score)
		}
	}
	a.Words, a.Hits = LogOf(len(doc.Content())), LogOf(len(hits))
	a.When = Flag(doc.Marks[text.AsksWhen] > 0)
	a.Amount = Flag(doc.Marks[text.AsksAmount] > 0)
	a.Order = Flag(doc.Marks[text.AsksOrder] > 0)
	if q.best != nil {
		a.BestScore, a.Lead = log1p(q.best.Score), 1-second/q.best.Score
	}
}

// share sums the weights of a set of the query's words.
func (q *question) share(words uint64) (sum float32) {
	for ; words != 0; words &= words - 1 {
		sum += q.weight[bits.TrailingZeros64(words)]
	}
	return sum
}

func (q *question) fillMatch(r *RecallRow, h *memory.Hit) {
	m, e := &r.Match, h.Entry
	m.Score, m.OfBest = log1p(h.Score), h.Score/q.best.Score
	r.Change.Inherited, r.Change.Covered, r.Change.Stale = h.Inherited, h.Covered, r.Link.Outdated*h.Covered
	m.Content, m.Topic = Ratio(h.Content, q.bestContent), Ratio(h.Topic, q.bestTopic)
	m.Coverage, m.Words = q.share(h.Matched), LogOf(bits.OnesCount64(h.Matched&^q.names))
	for rest := h.Matched; rest != 0; rest &= rest - 1 {
		m.Rarest = max(m.Rarest, q.weight[bits.TrailingZeros64(rest)])
	}
	m.Alone = q.share(h.Matched & q.once)
	m.Names = Ratio(bits.OnesCount64(h.Matched&q.names), bits.OnesCount64(q.names))
	about := e.Doc.Subject != 0 && (e.Doc.Subject == q.doc.Subject || q.doc.Has(e.Doc.Subject))
	m.Subject, m.OtherSubject = Flag(about), Flag(!about && q.doc.Subject != 0 && e.Doc.Subject != 0)
	m.WhenAndTime = q.asked.When * Flag(e.Doc.Marks[text.TimeWord]+e.Doc.Marks[text.CalendarWord] > 0)
	m.AmountAndNumber = q.asked.Amount * Flag(e.Doc.Marks[text.Numbers] > 0)
	if q.doc.Months != 0 || q.doc.Year != 0 {
		year, month, _ := e.Time.Date()
		inMonth := q.doc.Months&(1<<month|e.Doc.Months) != 0
		m.Month, m.OtherMonth = Flag(inMonth), Flag(q.doc.Months != 0 && !inMonth)
		m.Year = Flag(q.doc.Year != 0) * (2*Flag(int(q.doc.Year) == year) - 1)
	}
	if q.doc.Vector != nil {
		r.Meaning.Similarity, r.Meaning.LikeBest = text.Similarity(q.doc, e.Doc), text.Similarity(q.best.Entry.Doc, e.Doc)
		r.Meaning.Lead, r.Meaning.BehindClosest = h.Meaning, q.bestMeaning-h.Meaning
	}
	n := &r.Neighbours
	n.Before, n.After = h.Before/q.best.Score, h.After/q.best.Score
	n.Coverage = q.share(h.MatchedAround &^ h.Matched)
	r.Siblings.Cues = h.Within / q.best.Score
}

// A brief is what each pair of hits is compared by, packed close because there are many pairs.
type brief struct {
	matched                              uint64
	event, session, position, index, age int // age counts the hits that are newer
	score, ofBest                        float32
	topics, subject                      uint32
	topical                              bool
}

func (q *question) brief(hits []memory.Hit, s *State) {
	q.briefs, q.byAge = q.briefs[:0], q.byAge[:0]
	for i := range hits {
		h, e := &hits[i], hits[i].Entry
		q.byAge = append(q.byAge, i)
		q.briefs = append(q.briefs, brief{
			matched: h.Matched, event: e.Event(), session: e.Arrival.Session, position: e.Arrival.Position, index: e.Arrival.Place.Index,
			score: h.Score, ofBest: h.Score / q.best.Score, topics: topicsOf(s, e.Doc), subject: e.Doc.Subject, topical: h.Topic > 0,
		})
	}
	slices.SortFunc(q.byAge, func(i, j int) int {
		a, b := hits[i].Entry, hits[j].Entry
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.ID, a.ID))
	})
	for age, i := range q.byAge {
		q.briefs[i].age = age
	}
}

// fillAmongHits sets the features that compare a hit with the others.
func (q *question) fillAmongHits(r *RecallRow, at int, hits []memory.Hit, s *State) {
	var rival *memory.Hit
	var rivalry float32
	var siblingsMatched uint64
	h, own := &hits[at], &q.briefs[at]
	e, better, siblings := h.Entry, 0, 0
	for i := range q.briefs {
		other := &q.briefs[i]
		if i == at {
			continue
		}
		if other.score > own.score {
			better++
		}
		if other.event == own.event && e.Form != memory.Whole {
			r.Siblings.Best, siblingsMatched, siblings = max(r.Siblings.Best, other.ofBest), siblingsMatched|other.matched, siblings+1
			if other.index+1 == own.index {
				r.Siblings.Next = other.ofBest
			}
			continue
		}
		if other.session == own.session {
			r.Neighbours.Session = max(r.Neighbours.Session, other.ofBest)
			if gap := other.position - own.position; -2 <= gap && gap <= 2 {
				r.Neighbours.Adjacent = max(r.Neighbours.Adjacent, other.ofBest)
			}
		}
		if other.age < own.age && (other.matched&own.matched != 0 || other.topical && own.topical) {
			r.Staleness.Newer += other.ofBest * other.ofBest
			sameSlot := other.topics&own.topics != 0 && other.subject == own.subject
			if overlap := q.share(other.matched&own.matched) + other.ofBest + Flag(sameSlot)/2; overlap > rivalry {
				rival, rivalry = &hits[i], overlap
			}
		}
	}
	r.Match.Rank = LogOf(better)
	if siblings > 0 {
		r.Siblings.Coverage, r.Siblings.Adds = q.share(siblingsMatched|h.Matched), q.share(h.Matched&^siblingsMatched)
		r.Siblings.Hits = LogOf(siblings)
	}
	r.Staleness.Newer = min(r.Staleness.Newer, 3)
	r.Staleness.Newest = Flag(rival == nil || rival.Score < 0.7*h.Score)
	if rival != nil {
		r.Rival.fill(rival.Entry, e, s)
		r.Meaning.LikeRival = text.Similarity(rival.Entry.Doc, e.Doc)
		r.Staleness.Outmatched = Ratio(q.share(rival.Matched&h.Matched), r.Match.Coverage)
		r.Staleness.RivalScore = rival.Score / q.best.Score
		r.Staleness.Superseded = r.Rival.Contradicts * r.Match.OfBest
	}
	if h != q.best {
		var shared float32
		for t := range text.Shared(e.Doc.Content(), q.best.Entry.Doc.Content()) {
			shared += s.Counts.Rarity(t.ID)
		}
		r.Neighbours.LikeBest = min(1, Ratio(shared, min(e.Arrival.Rarity, q.best.Entry.Arrival.Rarity)))
	}
}

// fillLookup tells how much of the query was heard once and is no longer held.
func (q *question) fillLookup(r *lookupRow, counts *memory.Counts) {
	var unheard uint64
	for i, t := range q.doc.Content() {
		if counts.Seen(t.ID) == 0 {
			unheard |= 1 << min(i, 63)
		}
	}
	dropped := (uint64(1)<<len(q.doc.Content()) - 1) &^ (unheard | q.held)
	r.Query = q.asked
	r.Lookup.Held, r.Lookup.Unheard = q.share(q.held), LogOf(bits.OnesCount64(unheard))
	r.Lookup.Dropped, r.Lookup.DroppedWords = q.share(dropped), LogOf(bits.OnesCount64(dropped))
}
