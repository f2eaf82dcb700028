package train

import (
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
)

// opaque hides what a rule promises, so that it is played with every feature.
type opaque struct{ policy.Policy }

func shortDrift(t *testing.T, feedback bool) Stream {
	t.Helper()
	data, err := stream.Load(stream.Spec{Kind: "drift", Options: map[string]any{"train": 1, "validation": 1, "test": 1, "messages": 200}})
	if err != nil {
		t.Fatal(err)
	}
	episodes := data.Episodes[:1]
	for _, ep := range episodes {
		for _, event := range ep.Events {
			if event.Question != nil {
				event.Question.Feedback = feedback
			}
		}
	}
	prepared, err := env.Prepare(t.Context(), episodes)
	if err != nil {
		t.Fatal(err)
	}
	settings := policy.DefaultSettings(256, 64)
	settings.Parts, settings.LinkChanges, settings.Lookup, settings.LookupPrice = true, !feedback, !feedback, 100
	return Stream{Config: env.Config{Settings: settings, Reward: env.DefaultReward()}, Train: prepared}
}

func TestTheShortcutsForRulesChangeNoReturn(t *testing.T) {
	shared, apart := 0, 0
	for _, feedback := range []bool{true, false} {
		s := shortDrift(t, feedback)
		for _, rule := range policy.Rules() {
			at := func(cutoff float64) *Result {
				return &Result{Spec: policy.Spec{Rule: rule.Name, Params: map[string]float64{"cutoff": cutoff, "lookup": 1}}, Search: policy.Wide}
			}
			if _, err := at(0).Spec.Compile(); err != nil {
				continue // a rule for tasks has no such parameters
			}
			foreseen, err := cutoffReturns(t.Context(), Problem{Streams: []Stream{s}}, at(0))
			if err != nil {
				t.Fatal(err)
			}
			for _, i := range []int{0, 4} {
				compiled, _ := at(cutoffs[i]).Spec.Compile()
				outcomes, err := Evaluate(t.Context(), s.Train, at(0).Config(s.Config), opaque{compiled})
				if err != nil {
					t.Fatal(err)
				}
				want := outcomes[0].Score().Return()
				if got, _ := meanReturn(t.Context(), Problem{Streams: []Stream{s}}, at(cutoffs[i]), trainingPart); got != want {
					t.Errorf("%s returns %v without the features that it ignores, and %v with them", rule.Name, got, want)
				}
				if foreseen == nil {
					apart++
				} else if shared++; foreseen[i] != want {
					t.Errorf("%s, cutoff %v, feedback %t: one play gives %v, and its own gives %v", rule.Name, cutoffs[i], feedback, foreseen[i], want)
				}
			}
		}
	}
	if shared < 40 || apart == 0 {
		t.Errorf("%d returns came from shared plays and %d did not", shared, apart)
	}
}

func TestAnEpisodeThatOthersHavePlayedShowsTheSameFeatures(t *testing.T) {
	features := func(s Stream, rule string) (rows []float32) {
		compiled, err := (&policy.Spec{Rule: rule}).Compile()
		if err == nil {
			err = new(env.Env).Record(t.Context(), s.Train[0], s.Config, func(d *policy.Decision) int {
				rows = append(rows, d.Features...)
				return d.Best(compiled)
			}, new(env.Trajectory))
		}
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	for _, othersCut := range []bool{true, false} {
		s := shortDrift(t, true)
		want, others := features(s, "salience"), s
		others.Config.Settings.Parts = othersCut
		features(others, "fifo")
		if got := features(s, "salience"); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("after a play with parts = %t, the %d features differ from the first play's %d", othersCut, len(got), len(want))
		}
	}
}
