package stream

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream/internal/tasks"
	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/world"
	"github.com/mempolicy/mempolicy/internal/world/house"
	"github.com/mempolicy/mempolicy/internal/world/python"
)

func init() {
	Register(Kind{Name: "household", Summary: "errands of many steps in generated homes; needs no download", Load: loadHousehold})
	Register(Kind{Name: "world", Summary: "the tasks of a text world that is a Python class", Load: loadWorld})
}

type (
	// A World is one task in a text world. Its methods are Reset(ctx) and Step(ctx, command),
	// which each return an Observation. The same commands always give the same observations.
	World = world.World
	// An Observation has a Text, the Commands that are admissible, and a Progress that is 1 once the task is won.
	Observation = world.Observation
	// A Sighting puts a kind of Thing at a Place.
	Sighting = world.Sighting
)

// A Quest is a task that takes many steps in a world. Its event's Text is the goal.
type Quest struct {
	// Open returns a world of its own at each call.
	Open func() World
	// Version stands for the world in the data's hash, so it must change whenever the world does.
	Version uint64
	Limit   int    // on the steps
	Luck    uint64 // seeds the scripted actor's guesses
	// Outdated is a gold label: where the goal's things used to be kept, and no longer are.
	Outdated []Sighting
}

// questOptions are shared by the streams of quests.
type questOptions struct {
	// Steps is the most steps that one task may take.
	Steps int `json:"steps"`
	// Order is "shuffled", or "easy-first" or "hard-first" for the same tasks sorted by difficulty.
	Order string `json:"order"`
}

func (o questOptions) check() error {
	if !slices.Contains(taskOrders, o.Order) {
		return options.Unknown("stream.options.order", o.Order, taskOrders)
	}
	return options.InRange("stream.options.steps", o.Steps, 1, 1000)
}

func (o questOptions) direction() int { return slices.Index(taskOrders, o.Order) - 1 }

// errand returns the event of a goal in ALFWorld's wording.
func errand(id, goal string, q *Quest) Event {
	g := world.ReadGoal(goal)
	family := g.Treatment
	switch {
	case g.Two:
		family = "put two"
	case g.Lamp != "":
		family = "look"
	case family == "":
		family = "put"
	}
	return Event{ID: id, Text: goal, Task: &Task{Quest: q, Family: family, Difficulty: g.Milestones()}}
}

func loadHousehold(spec Spec) (*Data, error) {
	if spec.Path != "" {
		return nil, fmt.Errorf("stream.path is %q, but household is generated and reads no file; remove the path", spec.Path)
	}
	o := struct {
		// Train is the number of homes to train on.
		Train int `json:"train"`
		// Validation is the number of homes to validate on.
		Validation int `json:"validation"`
		// Test is the number of homes to test on.
		Test int `json:"test"`
		// Tasks is the number of tasks in a home, which is one episode.
		Tasks int `json:"tasks"`
		questOptions
		house.Habits
	}{16, 8, 16, 40, questOptions{30, "shuffled"}, house.Habits{Stray: 0.1, Change: 0.01}}
	if err := readOptions(spec, &o); err != nil {
		return nil, err
	}
	sizes := taskOptions{Train: o.Train, Validation: o.Validation, Test: o.Test, Tasks: o.Tasks}
	const mostErrands = 100_000 // each holds a whole layout
	if err := cmp.Or(sizes.check(), o.check(), options.InRange("the number of tasks in all", (o.Train+o.Validation+o.Test)*o.Tasks, 1, mostErrands),
		options.InRange("stream.options.stray", o.Stray, 0, 1), options.InRange("stream.options.change", o.Change, 0, 1)); err != nil {
		return nil, err
	}
	return &Data{Episodes: sizes.episodes(spec.Seed, func(r *rand.Rand, _ tasks.Part) (events []Event) {
		for i, t := range house.Generate(r, o.Tasks, o.Habits, o.direction()) {
			q := &Quest{Open: t.Open, Version: hash.String(fmt.Sprint(t.Layout)), Limit: o.Steps, Luck: r.Uint64(), Outdated: t.Outdated}
			events = append(events, errand(strconv.Itoa(i), t.Goal, q))
		}
		return events
	})}, nil
}

// dealing is how a fixed set of quests becomes episodes.
type dealing struct {
	// Tasks is the most tasks in an episode.
	Tasks int `json:"tasks"`
	questOptions
}

func (o dealing) check() error {
	return cmp.Or(options.InRange("stream.options.tasks", o.Tasks, 1, mostTasks), o.questOptions.check())
}

// deal shuffles the quests of one part into episodes of nearly equal length. Each is played once.
func (o dealing) deal(seed uint64, part Part, events []Event) (episodes []*Episode) {
	name := cmp.Or(string(part), "episode")
	r := namedRand(seed, name)
	r.Shuffle(len(events), func(a, b int) { events[a], events[b] = events[b], events[a] })
	for _, e := range events {
		e.Task.Quest.Limit, e.Task.Quest.Luck = o.Steps, r.Uint64()
	}
	n := (len(events) + o.Tasks - 1) / o.Tasks
	for i := range n {
		own := events[i*len(events)/n : (i+1)*len(events)/n]
		slices.SortStableFunc(own, func(a, b Event) int { return o.direction() * (a.Task.Difficulty - b.Task.Difficulty) })
		episodes = append(episodes, &Episode{ID: fmt.Sprintf("%s-%d", name, i), Part: part, Events: own})
	}
	return episodes
}

func loadWorld(spec Spec) (*Data, error) {
	o := struct {
		// Python is the world's class, as `FILE.py:CLASS` or `MODULE:CLASS`.
		Python string `json:"python"`
		dealing
	}{dealing: dealing{25, questOptions{50, "shuffled"}}}
	if err := readOptions(spec, &o); err != nil {
		return nil, err
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	colon := strings.LastIndex(o.Python, ":")
	if colon < 1 {
		return nil, fmt.Errorf(`stream.options.python is %q; name a class, such as "cellar.py:Cellar"`, o.Python)
	}
	version := o.Python
	if file := o.Python[:colon]; strings.HasSuffix(file, ".py") {
		source, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("stream.options.python: %w", err)
		}
		version = string(source) + o.Python[colon:]
	}
	class := python.New(o.Python)
	listed, err := class.Tasks(context.Background())
	if err != nil {
		return nil, err
	}
	parts, seen, data := map[string][]Event{}, map[string]bool{}, new(Data)
	for _, t := range listed {
		if seen[t.ID] {
			return nil, fmt.Errorf("%s lists the task %q twice; give each its own id", o.Python, t.ID)
		}
		q := &Quest{Open: func() World { return class.Open(t.ID) }, Version: hash.String(version)}
		seen[t.ID], parts[t.Part] = true, append(parts[t.Part], Event{ID: t.ID, Text: t.Goal, Task: &Task{Quest: q, Family: t.Family, Difficulty: t.Difficulty}})
	}
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		data.Episodes = append(data.Episodes, o.deal(spec.Seed, Part(part), parts[part])...)
	}
	return data, nil
}
