package env

import (
	"slices"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A line is an entry's part of a reward: gain − cost.
type line struct{ gain, cost float32 }

type fate uint8

const (
	neverWritten fate = iota
	held
	superseded
	evicted
)

// A ledger follows every entry of an episode from its writing to its end.
type ledger struct {
	accounts  []account        // by entry ID
	entriesOf map[int][]uint64 // by the position of a turn that some question names
	asked     int              // questions scored so far
}

type account struct {
	line
	fate       fate
	used       bool
	inherited  bool    // from the memory that the episode started with
	traced     bool    // it holds text from a turn that some question names
	first      float32 // what a tool saved when it first helped
	fragile    float32 // the part of its gain that its terse form would not earn
	missed     line    // what it would have earned since it was dropped
	closed     int     // questions scored when it left the store
	left       int     // the position at which it did
	mergedInto uint64  // the later entry that stands for it, or 0

	doc, full *memory.Doc   // its latest text, and its first
	ghost     *memory.Entry // what it was when it was dropped, if it is to be rehearsed
}

func (l *ledger) reset(events int) {
	l.accounts, l.asked = slices.Grow(l.accounts[:0], events), 0
	if l.entriesOf == nil {
		l.entriesOf = map[int][]uint64{}
	}
	for at := range l.entriesOf {
		l.entriesOf[at] = l.entriesOf[at][:0]
	}
}

func (l *ledger) account(id uint64) *account {
	for int(id) >= len(l.accounts) {
		l.accounts = append(l.accounts, account{})
	}
	return &l.accounts[id]
}

// post books an edit of the memory, just before the agent makes it.
func (e *Env) post(c agent.Change) {
	l := &e.ledger
	if c.Added != nil {
		e.open(c.Added).fate = held
	}
	for _, r := range c.Removed {
		a := l.account(r.Entry.ID)
		switch r.Cause {
		case agent.Shortened, agent.Revised:
			continue
		case agent.Merged:
			if r.Entry.Kind == memory.Fact {
				heir := l.account(c.Added.ID)
				a.mergedInto, heir.used = c.Added.ID, heir.used || a.used
				heir.traced = heir.traced || a.traced
				a.dropTexts()
				heir.line, heir.fragile = line{heir.gain + a.gain, heir.cost + a.cost}, heir.fragile+a.fragile
				continue
			}
		case agent.Rewritten:
			e.outcome.Actions[policy.Update]++
		case agent.Withdrawn:
			e.outcome.Actions[policy.Forget]++
		}
		a.fate, a.closed, a.left = evicted, l.asked, e.at
		if r.Cause == agent.Replaced || r.Cause == agent.Rewritten {
			a.fate = superseded
		}
		a.dropTexts()
		e.keepGhost(r.Entry)
	}
	if e.watch != nil {
		e.watch(c)
	}
}

// open returns the account of an entry that is written or skipped, and notes its text.
func (e *Env) open(entry *memory.Entry) *account {
	a := e.ledger.account(entry.ID)
	if a.doc = entry.Doc; a.full != nil {
		return a
	}
	a.full, a.left = entry.Doc, e.at
	for _, source := range entry.Sources {
		if at := e.positions[source]; at >= 0 && e.episode.namedBy[at] != nil {
			e.ledger.entriesOf[at], a.traced = append(e.ledger.entriesOf[at], entry.ID), true
		}
	}
	return a
}

// dropTexts lets go of the texts of an entry that is gone, unless a question will trace them.
func (a *account) dropTexts() {
	if !a.traced {
		a.doc, a.full = nil, nil
	}
}

func (l *ledger) credit(id uint64, earned line) {
	a := l.account(id)
	a.gain += earned.gain
	a.cost += earned.cost
	a.used = true
}

// heir returns the account that an entry's text has ended up in.
func (l *ledger) heir(id uint64) *account {
	first := l.account(id)
	for l.accounts[id].mergedInto != 0 {
		id = l.accounts[id].mergedInto
		first.mergedInto = id // shortens the next walk
	}
	return &l.accounts[id]
}

// trace splits what was missed of an evidence turn by cause. To the texts shown it adds
// those held, then those replaced, then those evicted or shortened away: the credit
// that each step would have gained is its loss.
func (l *ledger) trace(v *EvidenceTurn, k *key, docs []*memory.Doc) (room []*memory.Doc) {
	reached := v.Credit
	for _, step := range [...]struct {
		fate fate
		loss *float64
	}{{held, &v.Loss.NotRetrieved}, {superseded, &v.Loss.Superseded}, {evicted, &v.Loss.Evicted}} {
		for _, id := range l.entriesOf[k.position] {
			a := l.heir(id)
			if a.fate == step.fate {
				docs = append(docs, a.doc)
			}
			if step.fate == evicted && a.fate != neverWritten {
				docs = append(docs, l.accounts[id].full)
			}
			if credit := k.credit(docs...); credit > reached {
				if *step.loss, reached = *step.loss+credit-reached, credit; a.fate != held {
					v.At = a.left
				}
				if a.fate == superseded {
					v.By = a.left
				}
			}
		}
	}
	v.Loss.NeverWritten = 1 - reached
	return docs
}

// writes counts the distinct entries written, and those that were never used.
func (l *ledger) writes() (all, unused int) {
	for _, a := range l.accounts {
		if a.fate != neverWritten && a.mergedInto == 0 && !a.inherited {
			all++
			if !a.used {
				unused++
			}
		}
	}
	return all, unused
}
