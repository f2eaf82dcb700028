package policy

import (
	"math/bits"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// pair holds the features that tell "replaces" from "resembles". A replacement
// keeps the subject and the attribute and changes the value, so the words of a
// newer and an older text are sorted into those they share and those they do not.
type pair struct {
	Present, ShareOfNewer, ShareOfOlder, SameWording                  float32
	SameSubject, OtherSubject, SameTopic, OtherTopic                  float32
	SameSlot, SharedNames, SharedTopical, SharedOther                 float32
	NamesDiffer, NumbersDiffer, OnlyInNewer, OnlyInOlder              float32
	Restates, Reverses, Announces, Adds                               float32
	OneValued, ManyValued, BothOwn, OneOwn, Swaps, Flips, Contradicts float32
	SameRole, SameSession, Distance, SizeRatio                        float32
}

func (p *pair) fill(newer, older *memory.Entry, counts *memory.Counts) {
	a, b := newer.Doc, older.Doc
	var shared text.Tally
	var rarity float32
	for t := range text.Shared(a.Content(), b.Content()) {
		shared.Count(t)
		rarity += counts.Rarity(t.ID)
	}
	common := shared.Values() + int(shared.Topical)
	for range text.Shared(a.FunctionWords(), b.FunctionWords()) {
		common++
	}
	onlyNewer, onlyOlder := a.Tally.Less(shared), b.Tally.Less(shared)
	sameSubject := sameSubject(a, b)
	topics := a.Topics & b.Topics
	if a.Favoured != 0 && b.Favoured != 0 && a.Favoured != b.Favoured {
		topics = 0
	}
	sameTopic := topics != 0
	sameThing := sameSubject && (sameTopic || shared.Other > 0)

	p.Present = 1
	p.ShareOfNewer = min(1, ratio(rarity, newer.Arrival.Rarity))
	p.ShareOfOlder = min(1, ratio(rarity, older.Arrival.Rarity))
	p.SameWording = ratio(common, len(a.Terms)+len(b.Terms)-common)
	p.SameSubject = flag(sameSubject)
	p.OtherSubject = flag(a.Subject != b.Subject && !a.Has(b.Subject) && !b.Has(a.Subject))
	p.SameTopic = ratio(bits.OnesCount32(topics), bits.OnesCount32(a.Topics|b.Topics))
	p.OtherTopic = flag(!sameTopic && a.Topics != 0 && b.Topics != 0)
	p.SameSlot = flag(sameSubject && sameTopic)
	p.SharedNames, p.SharedTopical, p.SharedOther = logOf(shared.Names), logOf(shared.Topical), logOf(shared.Other)
	p.NamesDiffer = flag(onlyNewer.Names > 0 && onlyOlder.Names > 0)
	p.NumbersDiffer = flag(onlyNewer.Numbers > 0 && onlyOlder.Numbers > 0)
	p.OnlyInNewer, p.OnlyInOlder = logOf(onlyNewer.Values()), logOf(onlyOlder.Values())
	p.Restates = flag(sameSubject && onlyOlder.Values() == 0)
	p.Reverses = flag(sameSubject && isNegative(a) != isNegative(b) && shared.Values() > int(flag(a.Subject != text.Speaker)))
	p.Announces = flag(sameThing && a.Marks[text.Change] > 0)
	p.Adds = flag(sameThing && a.Marks[text.Addition] > 0)
	p.OneValued = flag(sameSubject && topics&text.OneValued != 0)
	p.Flips = p.Reverses * flag(onlyOlder.Values() == 0 || sameTopic && p.ShareOfOlder > 0.5)
	p.ManyValued = flag(topics&^text.OneValued != 0) * (1 - p.Flips)
	p.BothOwn, p.OneOwn = flag(isOwn(a) && isOwn(b)), flag(isOwn(a) != isOwn(b))
	p.Swaps = p.OneValued * flag(onlyNewer.Values() > 0 && onlyOlder.Values() > 0)
	p.Contradicts = max(p.Swaps, p.Flips)
	p.SameRole = flag(newer.Role == older.Role)
	p.SameSession = flag(newer.Arrival.Session == older.Arrival.Session)
	p.Distance = logOf(max(newer.Event()-older.Event(), older.Event()-newer.Event()))
	p.SizeRatio = ratio(min(newer.Size, older.Size), max(newer.Size, older.Size))
}

func sameSubject(a, b *memory.Doc) bool {
	return a.Subject != 0 && (a.Subject == b.Subject || b.Has(a.Subject) || a.Has(b.Subject))
}

func isOwn(d *memory.Doc) bool { return d.Marks[text.FirstPerson] > 0 }

func isNegative(d *memory.Doc) bool { return d.Marks[text.Negation]+d.Marks[text.Disliking] > 0 }

// pairWords appends hashed words for the attribute that two statements about
// one subject have in common, so that a model can learn which attributes hold
// one value at a time.
func pairWords(words []uint16, a, b *memory.Doc) []uint16 {
	const most = 16
	if !sameSubject(a, b) {
		return words
	}
	limit := len(words) + most
	for rest := a.Topics & b.Topics; rest != 0; rest &= rest - 1 {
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

func (w *wording) fill(a, b *memory.Doc, p *pair) {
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
	w.SameStart = ratio(start, shortest)
	w.DescribesSame, w.DescribesOther = flag(both && a.Described == b.Described), flag(both && a.Described != b.Described)
	w.Mentions = flag(!both && (b.Described.MentionedIn(a) || a.Described.MentionedIn(b)))
	w.Revalues = max(w.DescribesSame, w.Mentions) * max(p.NamesDiffer, p.NumbersDiffer)
	w.TopicalOnlyInNewer, w.TopicalOnlyInOlder = logOf(max(0, a.Tally.Topical-shared)), logOf(max(0, b.Tally.Topical-shared))
}

// A draftRow describes a draft beside one entry: the target of an update or, in
// the row for write and skip, the nearest entry that is newer than the draft.
type draftRow struct {
	traits
	Target struct {
		traits
		Usage usage
	}
	Pair    pair
	Wording wording
	Meaning struct{ LikeTarget float32 }
	Order   struct{ Late, Rank, Coverage, Repeat, Room float32 }
}
