package stream

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/mempolicy/mempolicy/env/stream/internal/tasks"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

func init() {
	Register(Kind{Name: "tools", Summary: "generated text transformations that recur, chain and change; needs no download", Load: loadTools})
}

// mostTasks keeps a slip of the finger from exhausting memory.
const mostTasks = 1_000_000

// taskOptions are shared by the streams of tasks.
type taskOptions struct {
	// Train is the number of episodes to train on.
	Train int `json:"train"`
	// Validation is the number of episodes to validate on.
	Validation int `json:"validation"`
	// Test is the number of episodes to test on.
	Test int `json:"test"`
	// Tasks is the number of tasks in an episode.
	Tasks int `json:"tasks"`
	// Skew is how unevenly tasks recur, as a Zipf exponent.
	Skew float64 `json:"skew"`
}

func (o taskOptions) check() error {
	episodes := float64(o.Train) + float64(o.Validation) + float64(o.Test)
	switch {
	case min(o.Train, o.Validation, o.Test) < 0 || episodes == 0:
		return fmt.Errorf("stream.options: train, validation and test are %d, %d and %d; use counts of 0 or more, not all 0",
			o.Train, o.Validation, o.Test)
	case o.Tasks < 1:
		return fmt.Errorf("stream.options: tasks is %d; use 1 or more, such as 120", o.Tasks)
	case episodes*float64(o.Tasks) > mostTasks:
		return fmt.Errorf("stream.options: %.0f episodes of %d tasks are over the limit of %d in all; lower tasks, or train, validation and test",
			episodes, o.Tasks, mostTasks)
	case o.Skew < 0 || o.Skew > 10:
		return fmt.Errorf("stream.options: skew is %v; use a value from 0 to 10, such as 1", o.Skew)
	}
	return nil
}

// episodes makes each part's episodes, each from its own random sequence, and leaves out those without events.
func (o taskOptions) episodes(seed uint64, events func(*rand.Rand, tasks.Part) []Event) []*Episode {
	var episodes []*Episode
	for part, count := range []int{tasks.Train: o.Train, tasks.Validation: o.Validation, tasks.Test: o.Test} {
		for n := range count {
			e := &Episode{ID: fmt.Sprintf("%s-%d", episodeParts[part], n), Part: Part(episodeParts[part])}
			if e.Events = events(namedRand(seed, e.ID), tasks.Part(part)); e.Events != nil {
				episodes = append(episodes, e)
			}
		}
	}
	return episodes
}

// taskOrders are at their direction of difficulty, plus one.
var taskOrders = []string{"hard-first", "shuffled", "easy-first"}

func loadTools(spec Spec) (*Data, error) {
	if spec.Path != "" {
		return nil, fmt.Errorf("stream.path is %q, but tools is generated and reads no file; remove the path", spec.Path)
	}
	o := struct {
		taskOptions
		// Order is "shuffled", or "easy-first" or "hard-first" for the same tasks sorted by difficulty.
		Order string `json:"order"`
		// Varied is the share of training and validation episodes that get another mix of tasks.
		Varied float64 `json:"varied"`
	}{taskOptions{Train: 32, Validation: 8, Test: 16, Tasks: 120, Skew: 1}, "shuffled", 0}
	if err := readOptions(spec, &o); err != nil {
		return nil, err
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	if !slices.Contains(taskOrders, o.Order) {
		return nil, options.Unknown("stream.options.order", o.Order, taskOrders)
	}
	if err := options.InRange("stream.options.varied", o.Varied, 0, 1); err != nil {
		return nil, err
	}
	return &Data{Episodes: o.episodes(spec.Seed, func(r *rand.Rand, part tasks.Part) []Event {
		mix := tasks.Usual
		if part != tasks.Test && o.Varied > 0 && r.Float64() < o.Varied {
			mix = tasks.Varied(r)
		}
		generated := tasks.Generate(r, part, mix, o.Tasks, o.Skew)
		tasks.SortByDifficulty(generated, slices.Index(taskOrders, o.Order)-1)
		events := make([]Event, len(generated))
		for i, t := range generated {
			events[i] = Event{ID: strconv.Itoa(i), Text: t.Text, Role: "user", Task: generatedTask(t)}
		}
		return events
	})}, nil
}

func generatedTask(t tasks.Task) *Task {
	task := &Task{Input: t.Input, Output: t.Output, Family: t.Family, Difficulty: t.Difficulty}
	for _, rows := range t.Steps {
		examples := make([]Example, len(rows))
		for i, row := range rows {
			examples[i] = Example(row)
		}
		task.Steps = append(task.Steps, Step{Examples: examples})
	}
	return task
}
