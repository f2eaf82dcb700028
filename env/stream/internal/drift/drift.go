// Package drift generates conversations in which everyday facts are stated,
// restated, changed and asked about, among chatter.
package drift

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	openerShare    = 0.25 // of the user's messages, facts and chatter alike
	closingShare   = 0.3  // of the questions come after the last message
	sessionLength  = 25   // messages, on average
	lateChatter    = 0.01
	longestDelay   = 60 * 24 * time.Hour
	messageSpacing = 120 // seconds, at most
)

// Settings shape an episode.
type Settings struct {
	// Messages is the number of messages in an episode, not counting questions.
	Messages int `json:"messages"`
	// Questions is the number of questions for each message, up to 10. At least 30% come after the last message.
	Questions float64 `json:"questions"`
	// Chatter is the share of messages that state no fact, below 1.
	Chatter float64 `json:"chatter"`
	// Skew is how unevenly facts are asked about, as a Zipf exponent from 0 (evenly) to 10.
	Skew float64 `json:"skew"`
	// Varied adds attributes that the features' word list lacks, such as a seat number. Their phrasings are not held out.
	Varied bool `json:"varied"`
}

// An Event is a message or, if it has labels, a question.
type Event struct {
	Text      string
	Assistant bool
	Time      time.Time
	Session   int
	Labels    *Labels

	about *fact  // nil for chatter
	value string // that a statement gives
}

// Labels are a question's gold labels. Evidence and Stale are ascending positions.
type Labels struct {
	Evidence, Stale  []int
	Category, Answer string
}

type generator struct {
	Settings
	rng  *rand.Rand
	book *phrasebook

	user        *subject
	cast        cast
	facts       []*fact
	demand      []float64 // running sum, over facts, of the weight of being asked
	totalDemand float64

	events  []Event
	recent  map[string]bool // chatter
	now     time.Time
	session int
}

// Generate returns an episode, which depends on nothing but the arguments.
func Generate(s Settings, seed uint64, part Part, number int) []Event {
	g := &generator{
		Settings: s,
		rng:      rand.New(rand.NewPCG(seed, uint64(number)<<2|uint64(part))),
		book:     &phrasebooks()[part],
		user:     &subject{},
		recent:   map[string]bool{},
	}
	if s.Varied {
		g.book = &variedPhrasebooks()[part]
	}
	statements := max(1, s.Messages-int(math.Ceil(s.Chatter*float64(s.Messages))))
	questions := int(math.Round(s.Questions * float64(s.Messages)))
	closing := int(math.Ceil(closingShare * float64(questions)))
	g.events = make([]Event, 0, s.Messages+questions)
	g.cast = g.newCast(statements)
	g.now = time.Date(2024, time.January, 1+g.rng.IntN(365), 9, 0, 0, 0, time.UTC)

	stated, asked := 0, 0
	for left := s.Messages; left > 0; left-- {
		g.tick()
		// Drawing without replacement makes the share of chatter exact.
		if g.rng.IntN(left) < statements-stated {
			g.state()
			if stated++; stated%factsPerJoiner == 0 {
				g.cast.grow()
			}
		} else {
			g.chat()
		}
		// Questions start slowly, while there is little to ask about.
		progress := float64(stated) / float64(statements)
		due := float64(questions-closing) * math.Pow(progress, 1.5)
		for float64(asked+1) <= due && g.chance(0.4) {
			g.ask()
			asked++
		}
	}
	for range questions - asked {
		g.ask()
	}
	return g.events
}

// tick now and then starts a session, some hours or days on.
func (g *generator) tick() {
	if len(g.events) > 0 && g.chance(1.0/sessionLength) {
		g.session++
		g.now = g.now.Add(time.Duration(3+g.rng.IntN(96)) * time.Hour)
	}
}

// add appends an event and returns its position.
func (g *generator) add(e Event) int {
	e.Session = g.session
	g.events = append(g.events, e)
	g.now = g.now.Add(time.Duration(5+g.rng.IntN(messageSpacing-4)) * time.Second)
	return len(g.events) - 1
}

func (g *generator) chat() {
	e := g.chatter()
	e.Time = g.now
	if g.chance(lateChatter) {
		e.Time = g.before(g.now)
	}
	g.add(e)
}

// before returns an earlier time, by a delay that is log-uniform from five minutes up.
func (g *generator) before(t time.Time) time.Time {
	const shortest = 5 * time.Minute
	delay := float64(shortest) * math.Pow(float64(longestDelay/shortest), g.rng.Float64())
	return t.Add(-time.Duration(delay).Round(time.Minute))
}

func (g *generator) ask() {
	i, _ := slices.BinarySearch(g.demand, g.rng.Float64()*g.totalDemand)
	f := g.facts[i]
	labels := &Labels{Stale: slices.Sorted(slices.Values(f.stale)), Category: f.category()}
	var values []string
	for _, h := range f.held {
		labels.Evidence = append(labels.Evidence, h.said[len(h.said)-1])
		values = append(values, answer(h.value))
	}
	slices.Sort(labels.Evidence)
	labels.Answer = strings.Join(values, "; ")
	text := sentence(g.open("lead", 0.2, g.clause(f, pick(g.rng, f.attribute.Ask), answer(f.held[0].value), "")))
	g.add(Event{Text: text, Time: g.now, Labels: labels, about: f})
}

func (f *fact) category() string {
	switch {
	case f.late:
		return "late"
	case len(f.stale) > 0:
		return "changed"
	case len(f.held) > 1 || f.lookalike:
		return "compatible"
	}
	return "stable"
}

func (g *generator) chance(p float64) bool { return g.rng.Float64() < p }

func (g *generator) draw(listName string) string { return pick(g.rng, g.book.lists[listName]) }

func pick[T any](rng *rand.Rand, items []T) T { return items[rng.IntN(len(items))] }
