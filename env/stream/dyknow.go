package stream

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

func init() {
	Register(Kind{Name: "dyknow", Summary: "DyKnow: real timelines of who held an office or played for a team", Load: loadDyknow})
}

type dyknowOptions struct {
	// Timelines is the number of timelines woven into each episode.
	Timelines int `json:"timelines"`
	// Late is the chance that a statement arrives up to 10 places late, keeping its true time.
	Late float64 `json:"late"`
}

// dyknowMostDelay is how many statements may overtake a late one.
const dyknowMostDelay = 10

func loadDyknow(spec Spec) (*Data, error) {
	o := dyknowOptions{Timelines: 5, Late: 0.05}
	if err := readOptions(spec, &o); err != nil {
		return nil, err
	}
	if o.Timelines < 1 {
		return nil, fmt.Errorf("stream.options.timelines is %d; use 1 or more, such as 5", o.Timelines)
	}
	if !(0 <= o.Late && o.Late <= 1) {
		return nil, fmt.Errorf("stream.options.late is %v; use a value from 0 to 1, such as 0.05", o.Late)
	}
	path, err := benchmarkFile(spec, "grc_generated.json")
	if err != nil {
		return nil, err
	}
	var tally noteTally
	timelines, err := readTimelines(path, &tally)
	if err != nil {
		return nil, err
	}
	namedRand(spec.Seed, "dyknow").Shuffle(len(timelines), func(i, j int) { timelines[i], timelines[j] = timelines[j], timelines[i] })
	var episodes []*Episode
	for group := range slices.Chunk(timelines, o.Timelines) {
		episode := &Episode{ID: "dyknow-" + strconv.Itoa(len(episodes))}
		arrivals := weaveTimelines(group, o.Late, namedRand(spec.Seed, episode.ID))
		positions := map[*tenure]int{}
		for i, arrival := range arrivals {
			positions[arrival.tenure] = i
			episode.Events = append(episode.Events, arrival.event)
		}
		for _, t := range group {
			t.ask(episode, positions, &tally)
		}
		episodes = append(episodes, episode)
	}
	return &Data{Episodes: episodes, Notes: tally.notes("dyknow")}, nil
}

type tenureArrival struct {
	tenure *tenure
	event  Event
	turn   float64
}

// weaveTimelines states the timelines' values in order of their start, and then delays some.
func weaveTimelines(timelines []*timeline, late float64, rng *rand.Rand) []tenureArrival {
	var arrivals []tenureArrival
	for _, t := range timelines {
		for _, value := range t.tenures {
			event := Event{ID: fmt.Sprintf("%s/%d", t.name, value.number), Text: t.sentence(value, rng), Role: "user", Time: value.start.Time}
			arrivals = append(arrivals, tenureArrival{tenure: value, event: event})
		}
	}
	slices.SortStableFunc(arrivals, func(a, b tenureArrival) int { return a.tenure.compare(b.tenure) })
	for i := range arrivals {
		arrivals[i].turn = float64(i)
		if rng.Float64() < late {
			arrivals[i].turn += float64(1+rng.IntN(dyknowMostDelay)) + 0.5
		}
	}
	slices.SortStableFunc(arrivals, func(a, b tenureArrival) int { return cmp.Compare(a.turn, b.turn) })
	return arrivals
}

// ask appends the timeline's questions, dated by the episode's latest statement.
func (t *timeline) ask(episode *Episode, positions map[*tenure]int, tally *noteTally) {
	current, superseded := t.outcome(tally)
	labels := Question{Category: t.category}
	var names []string
	for _, value := range current {
		labels.Evidence, names = append(labels.Evidence, positions[value]), append(names, value.name)
	}
	for _, value := range superseded {
		labels.Stale = append(labels.Stale, positions[value])
	}
	labels.Evidence, labels.Stale, labels.Answer = positionSet(labels.Evidence), positionSet(labels.Stale), strings.Join(names, "; ")
	now := slices.MaxFunc(episode.Events, func(a, b Event) int { return a.Time.Compare(b.Time) }).Time
	for _, phrasing := range slices.Sorted(maps.Keys(t.questions)) {
		if len(current) == 0 {
			tally.add(noteNoEvidence)
		}
		episode.Events = append(episode.Events, Event{
			ID: t.name + "/" + phrasing, Text: t.questions[phrasing], Role: "user", Time: now, Question: new(labels),
		})
	}
}

// outcome returns the values that still hold, and those that they supersede.
func (t *timeline) outcome(tally *noteTally) (current, superseded []*tenure) {
	for _, value := range t.tenures {
		if !value.ended() {
			current = append(current, value)
		}
	}
	for _, value := range t.tenures {
		switch {
		case !value.ended() || len(current) == 0:
		case slices.ContainsFunc(current, func(c *tenure) bool { return c.name == value.name }):
			tally.add("ended values not marked stale because the same value holds again")
		case !slices.ContainsFunc(current, func(c *tenure) bool { return !c.start.Before(value.start.Time) }):
			tally.add("ended values not marked stale because no later statement ends them")
		default:
			superseded = append(superseded, value)
		}
	}
	return current, superseded
}
