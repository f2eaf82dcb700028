package serve

import (
	"slices"
	"time"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
)

// Metadata and expiry are labels of a message. An entry has those of the messages that said it.

// A Filter narrows a recall. The zero value lets everything through.
type Filter struct {
	// Metadata has values that one of an entry's messages must all have.
	Metadata Metadata
	// From and Until, unless zero, bound an entry's time, which is that of its latest message. From is within the range, and Until is not.
	From, Until time.Time
}

// saidAt returns the events at which e was said, which leaves out a short reply's question.
func saidAt(e *memory.Entry) []int {
	if !slices.ContainsFunc(e.Extracts, func(x memory.Extract) bool { return x.Question }) {
		return e.Sources
	}
	return slices.DeleteFunc(slices.Clone(e.Sources), func(event int) bool {
		return event != e.Event() && !slices.ContainsFunc(e.Extracts, func(x memory.Extract) bool { return x.Event == event && !x.Question })
	})
}

// note keeps what entries need of a message that they may come from.
func (s *scope) note(line *database.Message) {
	if s.ids[line.Event] = line.ID; line.Labels != (database.Labels{}) {
		s.labels[line.Event] = line.Labels
	} else {
		delete(s.labels, line.Event)
	}
	if _, indexed := s.transcript.ids[line.Event]; indexed {
		s.transcript.labels[line.Event] = line.Labels
	}
	s.expectExpiry(line.Expires)
}

func (s *scope) labelsAt(event int) database.Labels {
	if labels, held := s.labels[event]; held {
		return labels
	}
	return s.transcript.labels[event]
}

// expiryOf returns when the last of e's messages expires, or the zero time if one never does.
func (s *scope) expiryOf(e *memory.Entry) (last time.Time) {
	for _, event := range saidAt(e) {
		expires := s.labelsAt(event).Expires
		if expires.IsZero() {
			return expires
		} else if expires.After(last) {
			last = expires
		}
	}
	return last
}

func (s *scope) isPast(expires time.Time) bool { return !expires.IsZero() && !expires.After(s.now) }

func (s *scope) expectExpiry(expires time.Time) {
	if !expires.IsZero() && (s.nextExpiry.IsZero() || expires.Before(s.nextExpiry)) {
		s.nextExpiry = expires
	}
}

// expire removes the entries whose time is up, pinned or not, and reports whether there were any.
func (s *scope) expire() (bool, error) {
	if !s.isPast(s.nextExpiry) {
		return false, nil
	}
	s.nextExpiry = time.Time{}
	for _, labels := range s.labels {
		if !s.isPast(labels.Expires) {
			s.expectExpiry(labels.Expires)
		}
	}
	var due []uint64
	for _, e := range s.agent.Store().Entries() {
		if s.isPast(s.expiryOf(e)) {
			due = append(due, e.ID)
		}
	}
	return due != nil, s.put(nil, due, expired)
}

// sieve returns what finds the latest of an entry's messages that passes f, or 0.
func (s *scope) sieve(f Filter) func(*memory.Entry) int {
	wanted, passes := f.Metadata.Map(), map[string]bool{}
	return func(e *memory.Entry) int {
		if e.Time.Before(f.From) || !f.Until.IsZero() && !e.Time.Before(f.Until) {
			return 0
		}
		for _, event := range slices.Backward(saidAt(e)) {
			labels := s.labelsAt(event)
			if _, known := passes[labels.Metadata]; !known {
				same, _ := Metadata{labels.Metadata}.compare(wanted)
				passes[labels.Metadata] = same == len(wanted)
			}
			if passes[labels.Metadata] && !s.isPast(labels.Expires) {
				return event
			}
		}
		return 0
	}
}

// shields reports whether old must outlast a message that would replace it: the message
// expires first, or its metadata says that it is about something else.
func (s *scope) shields(old *memory.Entry, event int) bool {
	return s.outlasts(old, s.labelsAt(event).Expires) || s.isApart(old, event)
}

func (s *scope) outlasts(e *memory.Entry, expires time.Time) bool {
	own := s.expiryOf(e)
	return !expires.IsZero() && (own.IsZero() || own.After(expires))
}

// isApart reports whether any of e's messages conflicts with another.
func (s *scope) isApart(e *memory.Entry, event int) bool {
	return s.labelsAt(event).Metadata != "" && slices.ContainsFunc(saidAt(e), func(own int) bool { return s.conflict(own, event) })
}

// conflict reports whether two messages have different values under one key.
func (s *scope) conflict(a, b int) bool {
	_, different := Metadata{s.labelsAt(a).Metadata}.compare(Metadata{s.labelsAt(b).Metadata}.Map())
	return different > 0
}
