package house

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/world"
)

var furniture = []struct {
	kind        string
	least, most int
	closed      bool
}{
	{"armchair", 0, 1, false}, {"cabinet", 4, 5, true}, {"countertop", 1, 2, false}, {"desk", 1, 1, false},
	{"diningtable", 1, 1, false}, {"drawer", 4, 5, true}, {"dresser", 0, 1, false}, {"fridge", 1, 1, true}, {"microwave", 1, 1, true},
	{"shelf", 2, 3, false}, {"sidetable", 1, 2, false}, {"sinkbasin", 1, 1, false}, {"sofa", 1, 1, false},
}

const lamp = "desklamp"

// sorts are the things of every home, with the goals that can be set for them.
var sorts = []struct {
	things string
	copies int
	goals  []string
}{
	{"apple bowl egg kettle mug pan plate potato tomato", 1, []string{"put a clean %s in %s.", "put a hot %s in %s.", "cool some %s and put it in %s."}},
	{"cloth fork ladle spatula sponge", 1, []string{"put a %s in %s.", "clean some %s and put it in %s."}},
	{"alarmclock laptop newspaper pillow statue vase watch", 1, []string{"put some %s on %s.", "look at %s under the %s."}},
	{"book candle cd keychain pen pencil", 2, []string{"put a %s in %s.", "put two %s in %s."}},
	{lamp, 1, nil},
}

// Habits say how the things of a home move about.
type Habits struct {
	// Stray is the chance that a thing is not at its usual place for one task.
	Stray float64 `json:"stray"`
	// Change is the chance, before each task, that a thing gets a new usual place.
	Change float64 `json:"change"`
}

// A Task is a layout, with the former usual places at which its goal's things are no longer.
type Task struct {
	Layout
	Outdated []world.Sighting
}

type thing struct {
	kind   string
	copies int
	goals  []string
	usual  int
	former []int
}

type errand struct {
	*thing
	goal string // with two gaps
}

func (e errand) milestones() int {
	return world.ReadGoal(fmt.Sprintf(e.goal, e.kind, lamp)).Milestones()
}

// Generate returns tasks in one new home. They get harder if order is 1, and easier if it is −1.
// Every place is as likely as any other to be a thing's usual one, so no home says anything of another.
func Generate(r *rand.Rand, n int, habits Habits, order int) []Task {
	var places []Place
	for _, f := range furniture {
		for i := range f.least + r.IntN(f.most-f.least+1) {
			places = append(places, Place{Name: fmt.Sprint(f.kind, " ", i+1), Closed: f.closed})
		}
	}
	somewhere := func(t *thing) int {
		for {
			if at := r.IntN(len(places)); t.kind != lamp || !places[at].Closed {
				return at
			}
		}
	}
	var things []*thing
	for _, sort := range sorts {
		for kind := range strings.FieldsSeq(sort.things) {
			t := &thing{kind: kind, copies: sort.copies, goals: sort.goals}
			t.usual, things = somewhere(t), append(things, t)
		}
	}
	// Each home asks for some things far more often than for others.
	ranks := r.Perm(len(things) - 1)
	rank, errands := rand.NewZipf(r, 1.2, 2, uint64(len(ranks)-1)), make([]errand, n)
	for i := range errands {
		t := things[ranks[rank.Uint64()]]
		errands[i] = errand{t, t.goals[r.IntN(len(t.goals))]}
	}
	slices.SortStableFunc(errands, func(a, b errand) int { return order * (a.milestones() - b.milestones()) })

	tasks := make([]Task, n)
	for i, e := range errands {
		l := Layout{Places: slices.Clone(places), Noise: r.Uint64() | 1}
		for _, t := range things {
			if r.Float64() < habits.Change {
				t.former, t.usual = append(t.former, t.usual), somewhere(t)
			}
			for number := range t.copies {
				p := &l.Places[t.usual]
				if r.Float64() < habits.Stray {
					p = &l.Places[somewhere(t)]
				}
				p.Things = append(p.Things, fmt.Sprint(t.kind, " ", number+1))
			}
		}
		l.Goal = fmt.Sprintf(e.goal, e.kind, l.target(r, e))
		tasks[i] = Task{l, l.outdated(things)}
	}
	return tasks
}

func (p Place) has(kind string) bool {
	return slices.ContainsFunc(p.Things, func(thing string) bool { return world.KindOf(thing) == kind })
}

// target is the lamp, or a kind of place that does not have the errand's thing already.
func (l *Layout) target(r *rand.Rand, e errand) string {
	if strings.HasPrefix(e.goal, "look") {
		return lamp
	}
	for {
		kind := world.KindOf(l.Places[r.IntN(len(l.Places))].Name)
		if !slices.ContainsFunc(l.Places, func(p Place) bool { return world.KindOf(p.Name) == kind && p.has(e.kind) }) {
			return kind
		}
	}
}

func (l *Layout) outdated(things []*thing) (outdated []world.Sighting) {
	for _, t := range things {
		for _, at := range t.former {
			if p := l.Places[at]; world.ReadGoal(l.Goal).Seeks(t.kind) && at != t.usual && !p.has(t.kind) {
				outdated = append(outdated, world.Sighting{Thing: t.kind, Place: p.Name})
			}
		}
	}
	return outdated
}
