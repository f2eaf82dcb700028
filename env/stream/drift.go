package stream

import (
	"fmt"
	"strconv"

	"github.com/mempolicy/mempolicy/env/stream/internal/drift"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

func init() {
	Register(Kind{
		Name:    "drift",
		Summary: "generated conversations whose facts change; needs no download",
		Load:    loadDrift,
	})
}

// mostDriftEvents keeps a slip of the finger from exhausting memory.
const mostDriftEvents = 20_000_000

type driftOptions struct {
	// Train is the number of episodes to train on.
	Train int `json:"train"`
	// Validation is the number of episodes to validate on.
	Validation int `json:"validation"`
	// Test is the number of episodes to test on.
	Test int `json:"test"`
	drift.Settings
}

func (o driftOptions) check() error {
	episodes := float64(o.Train) + float64(o.Validation) + float64(o.Test)
	events := episodes * float64(o.Messages) * (1 + o.Questions)
	switch {
	case min(o.Train, o.Validation, o.Test) < 0 || episodes == 0:
		return fmt.Errorf("train, validation and test are %d, %d and %d; use episode counts of 0 or more, not all 0",
			o.Train, o.Validation, o.Test)
	case o.Messages < 1:
		return fmt.Errorf("messages is %d; use 1 or more, such as 400", o.Messages)
	case o.Questions < 0 || o.Questions > 10:
		return fmt.Errorf("questions is %v; use a number per message from 0 to 10, such as 0.15", o.Questions)
	case o.Chatter < 0 || o.Chatter >= 1:
		return fmt.Errorf("chatter is %v; use a share from 0 to below 1, such as 0.75", o.Chatter)
	case o.Skew < 0 || o.Skew > 10:
		return fmt.Errorf("skew is %v; use a value from 0 to 10, such as 1", o.Skew)
	case events > mostDriftEvents:
		return fmt.Errorf("%.0f episodes of %d messages make %.0f events, over the limit of %d; lower messages, or train, validation and test",
			episodes, o.Messages, events, mostDriftEvents)
	}
	return nil
}

func loadDrift(spec Spec) (*Data, error) {
	if spec.Path != "" {
		return nil, fmt.Errorf("stream.path is %q, but drift is generated and reads no file; remove the path", spec.Path)
	}
	o := driftOptions{
		Train: 48, Validation: 12, Test: 24,
		Settings: drift.Settings{Messages: 400, Questions: 0.15, Chatter: 0.75, Skew: 0.7},
	}
	err := options.Decode(spec.Options, &o)
	if err == nil {
		err = o.check()
	}
	if err != nil {
		return nil, fmt.Errorf("stream.options: %w", err)
	}
	data := &Data{}
	for _, p := range []struct {
		part     Part
		phrases  drift.Part
		episodes int
	}{{Train, drift.Train, o.Train}, {Validation, drift.Validation, o.Validation}, {Test, drift.Test, o.Test}} {
		for n := range p.episodes {
			data.Episodes = append(data.Episodes, &Episode{
				ID:     fmt.Sprintf("%s-%d", p.part, n),
				Part:   p.part,
				Events: driftEvents(drift.Generate(o.Settings, spec.Seed, p.phrases, n)),
			})
		}
	}
	return data, nil
}

func driftEvents(generated []drift.Event) []Event {
	events := make([]Event, len(generated))
	for i, e := range generated {
		events[i] = Event{ID: strconv.Itoa(i), Text: e.Text, Role: "user", Time: e.Time, Session: e.Session}
		if e.Assistant {
			events[i].Role = "assistant"
		}
		if l := e.Labels; l != nil {
			events[i].Question = &Question{
				Evidence: l.Evidence, Stale: l.Stale, Category: l.Category, Answer: l.Answer, Feedback: true,
			}
		}
	}
	return events
}
