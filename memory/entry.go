// Package memory holds an agent's entries under a budget of tokens, and
// searches them with BM25. It does no I/O.
package memory

import (
	"time"

	"github.com/mempolicy/mempolicy/internal/text"
)

// A Doc is a text with its size in o200k tokens and its search terms. Only its
// Text and Tokens fields and its WithVector method are stable API.
type Doc = text.Doc

// Analyse tokenises a text. Do it once for each text: a Doc never changes.
func Analyse(s string) *Doc { return text.Analyse(s) }

// A Kind says what an entry holds.
type Kind uint8

// The kinds of entry.
const (
	Fact Kind = iota
	Experience
	Tool
	Expert
)

// An Entry is one thing remembered.
type Entry struct {
	ID   uint64 `json:"id"` // from 1, and higher for each later entry
	Kind Kind   `json:"kind,omitempty"`
	Doc  *Doc   `json:"text"`
	Size int    `json:"size"` // tokens charged to the budgets
	Role string `json:"role,omitempty"`
	// Sources are the numbers of the events whose text it holds, oldest first.
	Sources []int `json:"sources"`
	Form    Form  `json:"form,omitempty"`
	// Extracts say what it took of its sources. A source without one was taken whole, or rewritten.
	Extracts []Extract `json:"extracts,omitempty"`
	// RepeatedBy is the ID of a later entry that says all that this one does, or 0.
	RepeatedBy uint64    `json:"repeated_by,omitempty"`
	Time       time.Time `json:"time,omitzero"`   // of the event, not of its arrival
	Links      []uint64  `json:"links,omitempty"` // related entries, which may be gone
	Payload    []byte    `json:"payload,omitempty"`
	Pinned     bool      `json:"pinned,omitempty"` // no policy may replace or forget it
	Usage      Usage     `json:"usage,omitzero"`
	Arrival    Arrival   `json:"arrival"`
	// Before and After are hashes of the rarest words of the neighbouring turns, and
	// Within of the rest of a part's message. They help search, and never enter a context.
	Before Cues `json:"before"`
	After  Cues `json:"after"`
	Within Cues `json:"within,omitzero"`
	// Traits caches the features that follow from Doc and Arrival.
	Traits []float32 `json:"-"`

	slot int32
}

// A Form says how an entry's text came from its sources.
type Form uint8

// The forms.
const (
	Whole   Form = iota // a message as it came
	Part                // a sentence, clause or passage of one
	Terse               // a part that has been shortened
	Written             // a writer's own words
)

// An Extract is a range of a message's text, in bytes.
type Extract struct {
	Event int `json:"event"`
	Start int `json:"start"`
	End   int `json:"end"`
	// Question says that it is there only to make sense of a short reply.
	Question bool `json:"question,omitempty"`
}

// Cues are term hashes, padded with zeros.
type Cues [12]uint32

// Usage is what feedback has said of an entry.
type Usage struct {
	Uses      int       `json:"uses,omitempty"`
	LastEvent int       `json:"last_event,omitempty"`
	LastTime  time.Time `json:"last_time,omitzero"`
	Successes float32   `json:"successes,omitempty"`
	Failures  float32   `json:"failures,omitempty"`
	// Value is a running mean of outcomes from 0: Q += 0.3 (outcome − Q).
	Value float32 `json:"value,omitempty"`
}

// Arrival is how an entry stood to the conversation around it.
type Arrival struct {
	Session  int `json:"session"`
	Position int `json:"position"` // in its session, from 0
	// NewStems, NewNames and RareStems count its stems that were in no earlier
	// turn, the names among those, and the stems seen only once or twice.
	NewStems  int `json:"new_stems"`
	NewNames  int `json:"new_names"`
	RareStems int `json:"rare_stems"`
	// Rarity is the sum of Counts.Rarity over its content words.
	Rarity float32 `json:"rarity"`
	// Resemblance is its Hit.Coverage by the nearest entry held, and Rivalry
	// the most that any later message was covered by it.
	Resemblance float32 `json:"resemblance,omitempty"`
	Rivalry     float32 `json:"rivalry,omitempty"`
	Previous    Turn    `json:"previous,omitzero"`
	Next        Turn    `json:"next,omitzero"`  // zero until the next turn arrives
	Place       Place   `json:"place,omitzero"` // zero unless it is a part
	// OutdatedBy links it to the newer entries that may have made it out of date, the likelier first.
	// Outdates is the highest probability with which it has itself done that to an older one.
	OutdatedBy [2]Link `json:"outdated_by,omitzero"`
	Outdates   float32 `json:"outdates,omitempty"`
}

// A Place is where a part stood in its message, and what that message was like.
type Place struct {
	Index int `json:"index,omitempty"` // from 0
	Parts int `json:"parts"`
	// Continues says that it starts in mid-sentence, and AfterQuestion that an earlier part asked something.
	Continues     bool `json:"continues,omitempty"`
	AfterQuestion bool `json:"after_question,omitempty"`
	// Message has, as Shared, the summed rarity of all its words.
	Message   Turn `json:"message"`
	TimeWords int  `json:"time_words,omitempty"`
}

// A Turn describes a neighbouring turn of the same session.
type Turn struct {
	Tokens int `json:"tokens"`
	// Shared is the summed rarity of the words that it shares with the entry.
	Shared       float32 `json:"shared"`
	Asks         bool    `json:"asks,omitempty"`
	FirstPerson  int     `json:"first_person,omitempty"`
	SecondPerson int     `json:"second_person,omitempty"`
}

// Event returns the number of the latest event that the entry holds.
func (e *Entry) Event() int { return e.Sources[len(e.Sources)-1] }

// NewerThan reports whether e happened after other, going by arrival where
// their times are equal.
func (e *Entry) NewerThan(other *Entry) bool {
	if order := e.Time.Compare(other.Time); order != 0 {
		return order > 0
	}
	return e.ID > other.ID
}

// CopyFrom makes e a copy of from that shares no list with it, reusing e's room.
func (e *Entry) CopyFrom(from *Entry) {
	sources, extracts, links, traits, slot := e.Sources, e.Extracts, e.Links, e.Traits, e.slot
	*e = *from
	e.Sources = append(sources[:0], from.Sources...)
	e.Extracts = append(extracts[:0], from.Extracts...)
	e.Links = append(links[:0], from.Links...)
	e.Traits = append(traits[:0], from.Traits...)
	e.slot = slot
}
