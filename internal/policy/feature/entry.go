package feature

import (
	"math/bits"
	"unsafe"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// Traits are the features of an entry that are computed once. Counts are
// ln(1+n), and rates are per token.
type Traits struct {
	Form struct {
		User, Tokens, Brevity, Position, Opens            float32
		Asks, Questions, Exclaims, Code, Quotes           float32
		Numbers, NumberRate, Names, NameRate, ContentRate float32
	}
	Cues struct {
		FirstPerson, FirstPersonRate, SecondPerson, SecondPersonRate, ThirdPerson float32
		Time, TimeRate, Calendar, Past, PastRate, Future                          float32
		Change, Addition, Negation, Attitude, Pleasantry, Request, Hedge          float32
		Standing, Possessives, Asides, OwnPast, OwnNumbers                        float32
		Disclosures, DatedOwnEvents, StatedRate, Topics                           float32
	}
	Novelty struct {
		NewShare, NewStems, NewRate, NewNames, RareRate, RarityRate, MeanRarity float32
		Information                                                             float32 // the log of its words' summed rarity
		Resemblance, Rivalry                                                    float32
	}
	Dialogue struct {
		PreviousAsks, PreviousTokens, PreviousShared, PreviousFirstPerson, PreviousSecondPerson float32
		NextAsks, NextTokens, NextShared, NextFirstPerson, NextSecondPerson, Unanswered         float32
	}
	// Part is all zeros for a whole message.
	Part struct {
		Terse, Continues, Answers, Index, First, Last, Parts, AfterQuestion, RarityShare float32
		MessageTokens, MessageAsks, MessageFirstPerson, MessageSecondPerson, MessageTime float32
	}
}

// Describe fills e.Traits. Call it again whenever e.Arrival changes.
func Describe(e *memory.Entry) {
	e.Traits = contract.Resize(e.Traits, int(unsafe.Sizeof(Traits{})/4))
	t := TraitsOf(e)
	describeForm(t, e)
	describeCues(t, e.Doc)
	describeArrival(t, e)
	describePart(t, e)
}

// TraitsOf returns what Describe stored in e.
func TraitsOf(e *memory.Entry) *Traits { return As[Traits](e.Traits) }

// PerToken is a count as a rate in d.
func PerToken[N int | uint16 | float32](n N, d *memory.Doc) float32 {
	return float32(n) / float32(max(d.Tokens, 1))
}

// IsUser reports whether the user said e.
func IsUser(e *memory.Entry) bool { return text.IsUser(e.Role) }

func describeForm(t *Traits, e *memory.Entry) {
	d, f := e.Doc, &t.Form
	f.User = Flag(IsUser(e))
	f.Tokens = LogOf(e.Size)
	f.Brevity = 16 / float32(16+e.Size)
	f.Position = LogOf(e.Arrival.Position)
	f.Opens = 1 / float32(1+e.Arrival.Position)
	f.Asks = Flag(d.Marks[text.Questions] > 0)
	f.Questions = min(1, Ratio(int(d.Marks[text.Questions]), int(d.Marks[text.Sentences])))
	f.Exclaims = LogOf(d.Marks[text.Exclamations])
	f.Code = LogOf(d.Marks[text.Code])
	f.Quotes = Flag(d.Marks[text.Quotes] > 0)
	f.Numbers = LogOf(d.Marks[text.Numbers])
	f.NumberRate = PerToken(d.Marks[text.Numbers], d)
	f.Names = LogOf(d.Marks[text.Names])
	f.NameRate = PerToken(d.Marks[text.Names], d)
	f.ContentRate = PerToken(len(d.Content()), d)
}

func describeCues(t *Traits, d *memory.Doc) {
	m, c := &d.Marks, &t.Cues
	c.FirstPerson, c.FirstPersonRate = LogOf(m[text.FirstPerson]), PerToken(m[text.FirstPerson], d)
	c.SecondPerson, c.SecondPersonRate = LogOf(m[text.SecondPerson]), PerToken(m[text.SecondPerson], d)
	c.ThirdPerson = LogOf(m[text.ThirdPerson])
	c.Time, c.TimeRate = LogOf(m[text.TimeWord]), PerToken(m[text.TimeWord], d)
	c.Calendar = LogOf(m[text.CalendarWord])
	c.Past, c.PastRate = LogOf(m[text.Past]), PerToken(m[text.Past], d)
	c.Future = LogOf(m[text.Future])
	c.Change = LogOf(m[text.Change])
	c.Addition = LogOf(m[text.Addition])
	c.Negation = LogOf(m[text.Negation])
	c.Attitude = LogOf(m[text.Liking] + m[text.Disliking])
	c.Pleasantry = LogOf(m[text.Pleasantry])
	c.Request = LogOf(m[text.Request])
	c.Hedge = LogOf(m[text.Hedge])
	c.Standing, c.Possessives = LogOf(m[text.Standing]), LogOf(m[text.Possessive])
	c.Asides, c.OwnPast, c.OwnNumbers = LogOf(m[text.Asides]), LogOf(m[text.OwnPast]), LogOf(m[text.OwnNumbers])
	c.Disclosures = LogOf(m[text.Disclosures])
	c.DatedOwnEvents = LogOf(m[text.DatedOwnEvents])
	c.StatedRate = PerToken(m[text.StatedWords], d)
	c.Topics = LogOf(bits.OnesCount32(d.Topics))
}

func describeArrival(t *Traits, e *memory.Entry) {
	d, a, n := e.Doc, &e.Arrival, &t.Novelty
	n.NewShare = Ratio(a.NewStems, len(d.Terms))
	n.NewStems, n.NewRate = LogOf(a.NewStems), PerToken(a.NewStems, d)
	n.NewNames = LogOf(a.NewNames)
	n.RareRate = PerToken(a.RareStems, d)
	n.RarityRate = PerToken(a.Rarity, d)
	n.Information = log1p(a.Rarity / 0.3)
	n.MeanRarity = Ratio(a.Rarity, float32(len(d.Content())))
	n.Resemblance, n.Rivalry = a.Resemblance, a.Rivalry

	g := &t.Dialogue
	g.PreviousAsks, g.NextAsks = Flag(a.Previous.Asks), Flag(a.Next.Asks)
	g.PreviousTokens, g.NextTokens = LogOf(a.Previous.Tokens), LogOf(a.Next.Tokens)
	g.PreviousShared, g.NextShared = min(1, Ratio(a.Previous.Shared, a.Rarity)), min(1, Ratio(a.Next.Shared, a.Rarity))
	g.PreviousFirstPerson, g.NextFirstPerson = LogOf(a.Previous.FirstPerson), LogOf(a.Next.FirstPerson)
	g.PreviousSecondPerson, g.NextSecondPerson = LogOf(a.Previous.SecondPerson), LogOf(a.Next.SecondPerson)
	g.Unanswered = Flag(a.Next.Tokens == 0)
}

func describePart(t *Traits, e *memory.Entry) {
	p, place := &t.Part, &e.Arrival.Place
	m, isPart := &place.Message, place.Parts > 0
	p.Terse, p.Continues = Flag(e.Form == memory.Terse), Flag(place.Continues)
	p.Answers = Flag(len(e.Extracts) > 0 && e.Extracts[0].Question)
	p.Index, p.Parts = LogOf(place.Index), LogOf(place.Parts)
	p.First, p.Last = Flag(isPart && place.Index == 0), Flag(place.Index == place.Parts-1)
	p.AfterQuestion, p.RarityShare = Flag(place.AfterQuestion), min(1, Ratio(e.Arrival.Rarity, m.Shared))
	p.MessageTokens, p.MessageAsks, p.MessageTime = LogOf(m.Tokens), Flag(m.Asks), LogOf(place.TimeWords)
	p.MessageFirstPerson, p.MessageSecondPerson = Ratio(m.FirstPerson, m.Tokens), Ratio(m.SecondPerson, m.Tokens)
}

// usage holds the features of an entry that change as time passes.
type usage struct {
	Age, Idle, Uses, Successes, Failures, Value, Repeats float32
}

func (u *usage) fill(e *memory.Entry, clock int) {
	u.Age = LogOf(clock - e.Event())
	u.Idle = LogOf(clock - max(e.Event(), e.Usage.LastEvent))
	u.Uses = LogOf(e.Usage.Uses)
	u.Successes = LogOf(int(e.Usage.Successes))
	u.Failures = LogOf(int(e.Usage.Failures))
	u.Value = e.Usage.Value
	u.Repeats = LogOf(len(e.Sources) - 1)
}

type evictRow struct {
	Traits
	Usage usage
	// Link has the probabilities that a newer entry has made it out of date, and that it did so to an older.
	Link struct{ Outdated, Outdates float32 }
}

type feedbackRow struct {
	evictRow
	Outcome struct{ Known, Success, Company float32 }
}
