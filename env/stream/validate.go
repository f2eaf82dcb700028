package stream

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

var (
	eventRoles   = []string{"user", "assistant", "system", "tool"}
	episodeParts = []string{string(Train), string(Validation), string(Test)}
)

// validate checks what every consumer of episodes relies on.
func (d *Data) validate() error {
	if d == nil || len(d.Episodes) == 0 {
		return errors.New("there are no episodes; check the stream's path and options")
	}
	seen := map[string]bool{}
	for i, episode := range d.Episodes {
		if episode == nil || episode.ID == "" {
			return fmt.Errorf("the episode at position %d has no id; give it one", i)
		}
		if seen[episode.ID] {
			return fmt.Errorf("two episodes have the id %q; rename one", episode.ID)
		}
		seen[episode.ID] = true
		if err := episode.validate(); err != nil {
			return fmt.Errorf("episode %q: %w", episode.ID, err)
		}
	}
	return nil
}

func (e *Episode) validate() error {
	if len(e.Events) == 0 {
		return errors.New("there are no events; add some or remove the episode")
	}
	if e.Part != "" && !slices.Contains(episodeParts, string(e.Part)) {
		return options.Unknown("part", string(e.Part), episodeParts)
	}
	for i, event := range e.Events {
		if err := event.validate(e.Events[:i]); err != nil {
			return fmt.Errorf("event %d (id %q): %w", i, event.ID, err)
		}
	}
	return nil
}

func (e *Event) validate(earlier []Event) error {
	if e.Role != "" && !slices.Contains(eventRoles, e.Role) {
		return options.Unknown("role", e.Role, eventRoles)
	}
	if e.Task != nil && e.Task.Quest != nil && (e.Text == "" || e.Task.Quest.Open == nil || e.Task.Quest.Limit < 1) {
		return errors.New("a task in a world needs a goal, a world to open and a limit of 1 or more")
	}
	if e.Question == nil {
		return nil
	}
	if e.Task != nil {
		return errors.New("it is both a question and a task; make it one of them")
	}
	cited := map[int]bool{}
	for _, position := range slices.Concat(e.Question.Evidence, e.Question.Stale) {
		if position < 0 || position >= len(earlier) || !earlier[position].isMessage() {
			return fmt.Errorf("it cites position %d as evidence or stale; cite only earlier messages", position)
		}
		if cited[position] {
			return fmt.Errorf("it cites position %d twice; list it once, as evidence or as stale", position)
		}
		cited[position] = true
	}
	return nil
}

func (e *Event) isMessage() bool { return e.Question == nil && e.Task == nil }
