package env

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// An entry that is dropped before its question earns nothing, so a learner would see
// only what it already keeps. While it trains, each question is therefore asked again of
// the entries that were skipped, replaced or evicted. The reward scores those that the
// search would have found, and their accounts get what they would have earned.

// rehearses reports whether dropped entries are being credited. A reader would have to be paid for each.
func (e *Env) rehearses() bool {
	return e.trajectory != nil && !e.trajectory.Labelled && e.examiner == nil
}

// keepGhost keeps a copy of an entry that is being dropped, unless it could never be evidence or stale.
func (e *Env) keepGhost(entry *memory.Entry) {
	named := func(source int) bool {
		return e.positions[source] >= 0 && e.episode.namedBy[e.positions[source]] != nil
	}
	if e.rehearses() && entry.Kind == memory.Fact && slices.ContainsFunc(entry.Sources, named) {
		ghost := new(memory.Entry)
		ghost.CopyFrom(entry)
		e.ledger.account(entry.ID).ghost = ghost
	}
}

// rehearse credits the dropped entries for the current question.
func (e *Env) rehearse(scheme *markScheme) {
	var ghosts []*memory.Entry
	for _, keys := range [...][]key{scheme.evidence, scheme.stale} {
		for _, k := range keys {
			for _, id := range e.ledger.entriesOf[k.position] {
				if ghost := e.ledger.heir(id).ghost; ghost != nil && k.worth(ghost.Doc) > 0 && !slices.Contains(ghosts, ghost) {
					ghosts = append(ghosts, ghost)
				}
			}
		}
	}
	if ghosts == nil {
		return
	}
	for _, id := range e.controls.Rehearse(ghosts) {
		a := e.ledger.account(id)
		earned := e.lineOf(scheme, e.pieceOf(a.ghost))
		a.missed = line{a.missed.gain + earned.gain, a.missed.cost + earned.cost}
	}
}

// fragility is what shortening takes from the worth of a text for a question.
func fragility(scheme *markScheme, full piece) float32 {
	worth := scheme.worth(full)
	if worth == 0 {
		return 0
	}
	return float32(worth - scheme.worth(piece{text.Terse(full.doc), full.sources}))
}
