package serve

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
)

// Feedback says how a recall went. It may come late, in parts, or not at all:
// whatever is left out is unknown.
type Feedback struct {
	RecallID string
	// Success is from 0 to 1.
	Success *float64
	// Used names the recalled entries that were of use, each by its Part, or by a
	// message's id for all that was recalled of that. If it is nil, Success is
	// credited to all of them; if it is empty, to none.
	Used []string
	// Stale likewise names those that are out of date. They leave the memory
	// unless they are pinned, and the transcript keeps them.
	Stale []string
	// Outdated says that something recalled was out of date, without naming it.
	// As in training, the entries are then credited with a failure.
	Outdated bool
}

// Feedback updates the use counts of a recall's entries, once however often it
// is sent, and the log, which keeps the latest value of each part.
func (m *Memory) Feedback(ctx context.Context, name string, f Feedback) error {
	_, err := m.ApplyFeedback(ctx, name, f)
	return err
}

// ApplyFeedback is Feedback that also names the entries that have left the memory for it.
func (m *Memory) ApplyFeedback(ctx context.Context, name string, f Feedback) (Removals, error) {
	defer m.metrics.time("feedback")()
	if s := f.Success; s != nil && !(0 <= *s && *s <= 1) {
		return Removals{}, refuse(ErrInvalid, "success is %v; use a value from 0 to 1", *s)
	}
	departures, err := withScope(ctx, m, name, func(s *scope) ([]database.Departure, error) {
		line, err := s.findRecall(f.RecallID)
		if err != nil {
			return nil, err
		}
		before := line.Feedback
		if err := merge(line, f); err != nil {
			return nil, err
		}
		if err := s.learn(ctx, line, before); err != nil {
			return nil, err
		}
		m.metrics.countFeedback(f)
		change := database.Change{Rated: line}
		err = s.save(&change)
		return change.Departures, err
	})
	return removalsOf(departures), err
}

func (s *scope) findRecall(id string) (*database.Recall, error) {
	prefix, _, _ := strings.Cut(id, "-")
	number, _ := strconv.Atoi(prefix) // no recall has the number 0
	line, err := s.db.Recall(s.Name, number)
	if err == nil && (line == nil || line.ID != id) {
		err = refuse(ErrNotFound, "this scope has no recall %.40q; use a recall_id that it gave, and that retention has not yet pruned", id)
	}
	return line, err
}

func merge(line *database.Recall, f Feedback) (err error) {
	known := &line.Feedback
	if f.Success != nil {
		known.Success = f.Success
	}
	if f.Used != nil {
		if known.Used, err = entriesNamed("used", f.Used, line.Shown); err != nil {
			return err
		}
	}
	if f.Stale != nil {
		known.Stale, err = entriesNamed("stale", f.Stale, line.Shown)
	}
	known.Outdated = known.Outdated || f.Outdated || len(f.Stale) > 0
	return err
}

// waysToName are tried in order, so that an entry's id never takes in another entry that only has it as an earlier source.
var waysToName = []func(s *database.Shown, name string) bool{
	func(s *database.Shown, name string) bool { return s.ID == name },
	func(s *database.Shown, name string) bool { return partName(s.ID, s.Entry) == name },
	func(s *database.Shown, name string) bool { return slices.Contains(s.Earlier, name) },
}

func entriesNamed(key string, names []string, shown []database.Shown) ([]uint64, error) {
	entries := []uint64{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		before := len(entries)
		for way := 0; way < len(waysToName) && len(entries) == before; way++ {
			for i := range shown {
				if waysToName[way](&shown[i], name) {
					entries = append(entries, shown[i].Entry)
				}
			}
		}
		if len(entries) == before {
			return nil, refuse(ErrInvalid, "%s has %.40q, which this recall did not return; use the id or part of its entries", key, name)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries), nil
}

// heir returns the entry that was shown, or the one that has absorbed it as a repeat, or nil.
func (s *scope) heir(shown database.Shown) *memory.Entry {
	if e := s.agent.Store().Get(shown.Entry); e != nil {
		return e
	}
	for _, e := range s.holders(shown.Event) {
		if e.Doc.Hash == shown.Hash || shown.Hash == 0 && e.Form == memory.Whole {
			return e
		}
	}
	return nil
}

// outcome is what the entries used are credited with, or nil if unknown.
func outcome(f database.Feedback) *float32 {
	switch {
	case f.Outdated && len(f.Stale) == 0:
		return new(float32(0))
	case f.Success != nil:
		return new(float32(*f.Success))
	}
	return nil
}

// learn tells the agent what line's feedback adds to that before it.
func (s *scope) learn(ctx context.Context, line *database.Recall, before database.Feedback) (err error) {
	now := &line.Feedback
	var used []uint64
	for _, shown := range line.Shown {
		e := s.heir(shown)
		if e == nil {
			continue
		}
		if now.Used == nil || slices.Contains(now.Used, shown.Entry) {
			used = append(used, e.ID)
		}
		// A later repeat of the text has made it current again, as has a correction.
		isCorrected := shown.Hash != 0 && e.Doc.Hash != shown.Hash && e.Form != memory.Terse
		if slices.Contains(now.Stale, shown.Entry) && e.Event() <= shown.Event && !isCorrected {
			if err := s.controls.Withdraw(e.ID); err != nil {
				return err
			}
		}
	}
	switch result := outcome(*now); {
	case outcome(before) != nil:
	case before.Used == nil && (now.Used != nil || result != nil):
		err = s.agent.Feedback(used, result)
	case result != nil:
		err = s.agent.Rate(used, *result)
	}
	if err != nil {
		return err
	}
	made, err := s.decide(ctx)
	now.Decisions = append(now.Decisions, made...)
	return err
}
