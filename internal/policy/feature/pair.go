package feature

import (
	"math/bits"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// Pair holds the features that tell "replaces" from "resembles". A replacement
// keeps the subject and the attribute and changes the value, so the words of a
// newer and an older text are sorted into those they share and those they do not.
type Pair struct {
	Present, ShareOfNewer, ShareOfOlder, SameWording                  float32
	SameSubject, OtherSubject, SameTopic, OtherTopic                  float32
	SameSlot, SharedNames, SharedTopical, SharedOther                 float32
	NamesDiffer, NumbersDiffer, OnlyInNewer, OnlyInOlder              float32
	Restates, Reverses, Announces, Adds                               float32
	OneValued, ManyValued, BothOwn, OneOwn, Swaps, Flips, Contradicts float32
	SameRole, SameSession, Distance, SizeRatio                        float32
}

// topicsOf returns a text's topics, unless the pair model has taken their place.
func topicsOf(s *State, d *memory.Doc) uint32 {
	if s.Settings.LinkChanges {
		return 0
	}
	return d.Topics
}

func (p *Pair) fill(newer, older *memory.Entry, s *State) {
	a, b := newer.Doc, older.Doc
	var shared text.Tally
	var rarity float32
	for t := range text.Shared(a.Content(), b.Content()) {
		shared.Count(t)
		rarity += s.Counts.Rarity(t.ID)
	}
	common := shared.Values() + int(shared.Topical)
	for range text.Shared(a.FunctionWords(), b.FunctionWords()) {
		common++
	}
	onlyNewer, onlyOlder := a.Tally.Less(shared), b.Tally.Less(shared)
	if s.Settings.LinkChanges {
		for _, t := range [...]*text.Tally{&shared, &onlyNewer, &onlyOlder} {
			t.Other, t.Topical = t.Other+t.Topical, 0
		}
	}
	sameSubject := sameSubject(a, b)
	newTopics, oldTopics := topicsOf(s, a), topicsOf(s, b)
	topics := newTopics & oldTopics
	if a.Favoured != 0 && b.Favoured != 0 && a.Favoured != b.Favoured {
		topics = 0
	}
	sameTopic := topics != 0
	sameThing := sameSubject && (sameTopic || shared.Other > 0)

	p.Present = 1
	p.ShareOfNewer = min(1, Ratio(rarity, newer.Arrival.Rarity))
	p.ShareOfOlder = min(1, Ratio(rarity, older.Arrival.Rarity))
	p.SameWording = Ratio(common, len(a.Terms)+len(b.Terms)-common)
	p.SameSubject = Flag(sameSubject)
	p.OtherSubject = Flag(a.Subject != b.Subject && !a.Has(b.Subject) && !b.Has(a.Subject))
	p.SameTopic = Ratio(bits.OnesCount32(topics), bits.OnesCount32(newTopics|oldTopics))
	p.OtherTopic = Flag(!sameTopic && newTopics != 0 && oldTopics != 0)
	p.SameSlot = Flag(sameSubject && sameTopic)
	p.SharedNames, p.SharedTopical, p.SharedOther = LogOf(shared.Names), LogOf(shared.Topical), LogOf(shared.Other)
	p.NamesDiffer = Flag(onlyNewer.Names > 0 && onlyOlder.Names > 0)
	p.NumbersDiffer = Flag(onlyNewer.Numbers > 0 && onlyOlder.Numbers > 0)
	p.OnlyInNewer, p.OnlyInOlder = LogOf(onlyNewer.Values()), LogOf(onlyOlder.Values())
	p.Restates = Flag(sameSubject && onlyOlder.Values() == 0)
	p.Reverses = Flag(sameSubject && IsNegative(a) != IsNegative(b) && shared.Values() > int(Flag(a.Subject != text.Speaker)))
	p.Announces = Flag(sameThing && a.Marks[text.Change] > 0)
	p.Adds = Flag(sameThing && a.Marks[text.Addition] > 0)
	p.OneValued = Flag(sameSubject && topics&text.OneValued != 0)
	p.Flips = p.Reverses * Flag(onlyOlder.Values() == 0 || sameTopic && p.ShareOfOlder > 0.5)
	p.ManyValued = Flag(topics&^text.OneValued != 0) * (1 - p.Flips)
	p.BothOwn, p.OneOwn = Flag(isOwn(a) && isOwn(b)), Flag(isOwn(a) != isOwn(b))
	p.Swaps = p.OneValued * Flag(onlyNewer.Values() > 0 && onlyOlder.Values() > 0)
	p.Contradicts = max(p.Swaps, p.Flips)
	p.SameRole = Flag(newer.Role == older.Role)
	p.SameSession = Flag(newer.Arrival.Session == older.Arrival.Session)
	p.Distance = LogOf(max(newer.Event()-older.Event(), older.Event()-newer.Event()))
	p.SizeRatio = Ratio(min(newer.Size, older.Size), max(newer.Size, older.Size))
}

func sameSubject(a, b *memory.Doc) bool {
	return a.Subject != 0 && (a.Subject == b.Subject || b.Has(a.Subject) || a.Has(b.Subject))
}

func isOwn(d *memory.Doc) bool { return d.Marks[text.FirstPerson] > 0 }

// IsNegative reports whether d denies or dislikes something.
func IsNegative(d *memory.Doc) bool { return d.Marks[text.Negation]+d.Marks[text.Disliking] > 0 }

// pairWords appends hashed words for the attribute that two statements about
// one subject have in common, so that a model can learn which attributes hold
// one value at a time.
func pairWords(words []uint16, a, b *memory.Doc, topics uint32) []uint16 {
	const most = 16
	if !sameSubject(a, b) {
		return words
	}
	limit := len(words) + most
	for rest := topics; rest != 0; rest &= rest - 1 {
		words = append(words, uint16(hash.Mix(1, uint64(bits.TrailingZeros32(rest)))))
	}
	for t := range text.Shared(a.Content(), b.Content()) {
		if t.Class&(text.Name|text.Number) == 0 && len(words) < limit {
			words = append(words, uint16(hash.Mix(2, uint64(t.ID))))
		}
	}
	return words
}

// wording tells a new value for one thing from a like statement about another,
// where no topic says what is spoken of.
type wording struct {
	SameStart, DescribesSame, DescribesOther, Mentions, Revalues float32
	TopicalOnlyInNewer, TopicalOnlyInOlder                       float32
}

func (w *wording) fill(a, b *memory.Doc, p *Pair) {
	shortest, start := min(len(a.Keys), len(b.Keys)), 0
	for start < shortest && a.Keys[start] == b.Keys[start] {
		start++
	}
	var shared int32
	for t := range text.Shared(a.Content(), b.Content()) {
		if t.Class&(text.Topical|text.Name|text.Number) == text.Topical {
			shared++
		}
	}
	both := a.Described.Found() && b.Described.Found()
	w.SameStart = Ratio(start, shortest)
	w.DescribesSame, w.DescribesOther = Flag(both && a.Described == b.Described), Flag(both && a.Described != b.Described)
	w.Mentions = Flag(!both && (b.Described.MentionedIn(a) || a.Described.MentionedIn(b)))
	w.Revalues = max(w.DescribesSame, w.Mentions) * max(p.NamesDiffer, p.NumbersDiffer)
	w.TopicalOnlyInNewer, w.TopicalOnlyInOlder = LogOf(max(0, a.Tally.Topical-shared)), LogOf(max(0, b.Tally.Topical-shared))
}

// A DraftRow describes a draft beside one entry: the target of an update or, in
// the row for write and skip, the nearest entry that is newer than the draft.
type DraftRow struct {
	Traits
	Target struct {
		Traits
		Usage usage
	}
	Pair    Pair
	Wording wording
	Meaning struct{ LikeTarget float32 }
	Order   struct{ Late, Rank, Coverage, Repeat, Room float32 }
	Change  change
}

// change has the pair model's verdict on the row's pair and, over all the nearest entries, the highest
// probabilities that the draft outdates one, that one outdates it, and that it repeats one.
type change struct {
	Replaces, Withdraws, Repeats     float32
	Outdates, Outdated, Known, Links float32
}

func (c *change) fillAmong(nearest []memory.Hit) {
	links := 0
	for i := range nearest {
		v := &nearest[i].Change
		if v.Late {
			c.Outdated = max(c.Outdated, v.Outdates())
		} else {
			c.Outdates = max(c.Outdates, v.Outdates())
		}
		c.Known, links = max(c.Known, v.Repeats), links+int(Flag(v.Linked))
	}
	c.Links = LogOf(links)
}
