package house

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/internal/world"
)

func TestOnlyTheWholeGoalWins(t *testing.T) {
	l := &Layout{Goal: "put a hot egg in shelf.", Places: []Place{{"fridge 1", true, []string{"egg 1"}}, {"microwave 1", true, nil}, {"shelf 1", false, nil}}}
	w := l.Open()
	for range 2 { // a play leaves the layout as it was
		_, _ = w.Reset(t.Context())
		for _, step := range []struct {
			command, text string
			progress      float64
		}{
			{"go to fridge 1", "You arrive at fridge 1. The fridge 1 is closed.", 0},
			{"take egg 1 from fridge 1", "Nothing happens.", 0},
			{"open fridge 1", "You open the fridge 1. The fridge 1 is open. In it, you see a egg 1.", 0},
			{"take egg 1 from fridge 1", "You pick up the egg 1 from the fridge 1.", 1. / 3},
			{"go to shelf 1", "You arrive at shelf 1. On the shelf 1, you see nothing.", 1. / 3},
			{"put egg 1 in/on shelf 1", "You put the egg 1 in/on the shelf 1.", 1. / 3},
			{"take egg 1 from shelf 1", "You pick up the egg 1 from the shelf 1.", 1. / 3},
			{"go to microwave 1", "You arrive at microwave 1. The microwave 1 is closed.", 1. / 3},
			{"heat egg 1 with microwave 1", "You heat the egg 1 using the microwave 1.", 2. / 3},
			{"go to shelf 1", "You arrive at shelf 1. On the shelf 1, you see nothing.", 2. / 3},
			{"put egg 1 in/on shelf 1", "You put the egg 1 in/on the shelf 1.", 1},
		} {
			if o, _ := w.Step(t.Context(), step.command); o.Text != step.text || o.Progress != step.progress {
				t.Fatalf("%s: %q at %v, want %q at %v", step.command, o.Text, o.Progress, step.text, step.progress)
			}
		}
	}
}

func TestAnActorThatForgetsNothingDoesEveryErrand(t *testing.T) {
	var actor world.Scripted
	for seed := range uint64(4) {
		for _, task := range Generate(rand.New(rand.NewPCG(seed, 0)), 25, Habits{0.2, 0.05}, 0) {
			w := task.Open()
			seen, _ := w.Reset(t.Context())
			// Two steps search a place, and ten do any errand.
			view := world.View{Goal: task.Goal, Latest: seen.Text}
			for ; seen.Progress < 1 && len(view.Past) < 2*len(task.Places)+10; view.Luck++ {
				view.Commands = seen.Commands
				command := actor.Act(&view).Command
				seen, _ = w.Step(t.Context(), command)
				view.Past, view.Latest = append(view.Past, view.Latest), world.Line(command, seen.Text)
			}
			if seen.Progress < 1 {
				t.Fatalf("seed %d, %q: %q", seed, task.Goal, view.Past)
			}
		}
	}
}

func TestPlacesPersistUntilTheyChange(t *testing.T) {
	steady := Generate(rand.New(rand.NewPCG(1, 0)), 20, Habits{}, 1)
	for _, task := range steady {
		if !reflect.DeepEqual(task.Places, steady[0].Places) || task.Outdated != nil {
			t.Fatalf("with no change, %+v follows %+v", task, steady[0])
		}
	}
	if first, last := world.ReadGoal(steady[0].Goal), world.ReadGoal(steady[19].Goal); first.Milestones() >= last.Milestones() {
		t.Errorf("%+v comes first and %+v last", first, last)
	}
	outdated := 0
	for _, task := range Generate(rand.New(rand.NewPCG(1, 0)), 20, Habits{Change: 0.2}, 0) {
		for _, s := range task.Outdated {
			if outdated++; slices.ContainsFunc(task.Places, func(p Place) bool { return p.Name == s.Place && p.has(s.Thing) }) {
				t.Errorf("%v is called outdated, and is true", s)
			}
		}
	}
	if outdated == 0 {
		t.Error("nothing was ever outdated")
	}
}

func TestALFWorldsThingsAreNumberedBackwards(t *testing.T) {
	l, err := FromALFWorld(`"rhs": "Your task is to: put a mug in sinkbasin."`, `
		(receptacleType Sink_bar_1_bar_SinkBasin SinkBasinType) (receptacleType Drawer_bar_1 DrawerType) (openable Drawer_bar_1)
		(objectType Mug_bar_1 MugType) (objectType Mug_bar_2 MugType) (inReceptacle Mug_bar_1 Drawer_bar_1)
		(:goal (and (objectType ?o MugType) (inReceptacle ?o ?r)))`)
	if want := []Place{{"drawer 1", true, []string{"mug 2"}}, {"sinkbasin 1", false, nil}}; err != nil || !reflect.DeepEqual(l.Places, want) {
		t.Errorf("got %+v, %v; want %+v", l, err, want)
	}
}
