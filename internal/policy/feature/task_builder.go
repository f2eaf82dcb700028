package feature

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
)

// An Offer is a tool, lesson or expert, compared with a subtask.
type Offer struct {
	Entry *memory.Entry
	Asset *task.Asset
	Like  task.Likeness
	// Missed is the likeness of the nearest subtask that a tool got wrong.
	Missed float32
	// Tried says that a tool was run on the examples, and Passed that it got all right.
	Tried, Passed bool
}

// A Situation is a subtask and what the memory holds for it.
type Situation struct {
	Steps []*task.Subtask
	At    int
	// Tools, which include experts, and Lessons are each in order of likeness.
	Tools, Lessons []Offer
}

// addOffer appends a row about o, or about the subtask alone if o is nil.
func (b *Builder) addOffer(s *Situation, o *Offer, rivals []Offer) []float32 {
	var target *memory.Entry
	if o != nil {
		target = o.Entry
	}
	row := b.addRow(target, nil)
	r := As[OfferRow](row)
	if len(b.d.Words) == 1 {
		r.Task.fill(s)
		r.Held.fill(b.state, s)
	} else {
		first := As[OfferRow](b.d.Row(0))
		r.Task, r.Held = first.Task, first.Held
	}
	if o != nil {
		r.Asset.fill(o)
		r.Usage.fill(o.Entry, b.d.Clock)
		r.Match.fill(o, rivals)
	}
	return row
}

// Subtask offers to solve unaided, to build a tool, or to reuse a tool or an
// expert that fits in room.
func (b *Builder) Subtask(state *State, s *Situation, room int) *contract.Decision {
	d := b.begin(contract.Subtask, state)
	b.addOffer(s, nil, nil)
	d.Candidates = append(d.Candidates, contract.Candidate{Action: contract.Skip})
	b.offer(contract.Create, 0, nil)
	for i := range s.Tools {
		if o := &s.Tools[i]; o.Entry.Size <= room {
			b.addOffer(s, o, s.Tools)
			b.offer(contract.Retrieve, len(d.Words)-1, o.Entry)
		}
	}
	return d
}

// Advice offers to start work, or to read one more of the lessons that fit in room.
func (b *Builder) Advice(state *State, s *Situation, building bool, taken []Offer, room int) *contract.Decision {
	d := b.begin(contract.Advice, state)
	context := &As[AdviceRow](b.addOffer(s, nil, nil)).Context
	context.Building, context.Lessons = Flag(building), float32(len(taken))
	for i := range taken {
		context.BestTaken = max(context.BestTaken, taken[i].Like.Overall)
	}
	shared := *context
	d.Candidates = append(d.Candidates, contract.Candidate{Action: contract.Skip})
	for i := range s.Lessons {
		o := &s.Lessons[i]
		if o.Entry.Size > room || slices.ContainsFunc(taken, func(t Offer) bool { return t.Entry == o.Entry }) {
			continue
		}
		r := As[AdviceRow](b.addOffer(s, o, s.Lessons))
		r.Context = shared
		r.Context.Adds = newHints(o.Asset.Hints, taken)
		b.offer(contract.Retrieve, len(d.Words)-1, o.Entry)
	}
	return d
}

func newHints(hints []string, taken []Offer) float32 {
	if len(hints) == 0 { // a lesson in prose cannot be shown to repeat another
		return 1
	}
	fresh := 0
	for _, hint := range hints {
		if !slices.ContainsFunc(taken, func(t Offer) bool { return slices.Contains(t.Asset.Hints, hint) }) {
			fresh++
		}
	}
	return Ratio(fresh, len(hints))
}

// Keep offers to write a draft, to skip it, or to replace one of the nearest entries of its sort.
func (b *Builder) Keep(state *State, s *Situation, draft *Offer, nearest []Offer) *contract.Decision {
	d := b.begin(contract.Keep, state)
	d.Draft = draft.Entry
	free := state.Settings.Memory - state.Store.Used()
	fits := func(room int) bool { return d.Draft.Size <= room || state.Settings.Allows(contract.Forget) }
	add := func(o *Offer) {
		r := As[KeepRow](b.addOffer(s, o, nearest))
		r.Draft.fill(draft)
		if o != nil {
			r.Repeat.Same, r.Repeat.SameOutcome = Flag(draft.Asset.Repeats(o.Asset)), Flag(draft.Asset.Failed == o.Asset.Failed)
		}
	}
	if len(nearest) == 0 {
		add(nil)
	}
	for i := range nearest {
		add(&nearest[i])
	}
	if fits(free) {
		b.offer(contract.Write, 0, nil)
	}
	d.Candidates = append(d.Candidates, contract.Candidate{Action: contract.Skip})
	for row, o := range nearest {
		if !o.Entry.Pinned && fits(free+o.Entry.Size) {
			b.offer(contract.Update, row, o.Entry)
		}
	}
	return d
}

// Review offers to leave, repair, replace or drop a tool that has failed. wrong
// is the share of the subtask's examples that it gets wrong: without a failing
// case there is nothing to mend it from.
func (b *Builder) Review(state *State, s *Situation, tool *Offer, wrong float32, silent bool) *contract.Decision {
	d := b.begin(contract.Review, state)
	r := As[reviewRow](b.addOffer(s, tool, nil))
	r.Outcome.Wrong, r.Outcome.Silent = wrong, Flag(silent)
	d.Candidates = append(d.Candidates, contract.Candidate{Action: contract.Skip})
	if wrong > 0 && state.Settings.Tasks.Has(contract.Repair) {
		b.offer(contract.Update, 0, tool.Entry)
	}
	b.offer(contract.Create, 0, tool.Entry)
	b.offer(contract.Forget, 0, tool.Entry)
	return d
}
