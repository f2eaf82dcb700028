package results_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

// scripted skips greetings, replaces where it can, drops the cat first and recalls everything.
type scripted struct{}

func (scripted) Score(d *policy.Decision, out []float32) {
	for i, c := range d.Candidates {
		out[i] = map[policy.Action]float32{policy.Write: 1, policy.Update: 2, policy.Retrieve: 1}[c.Action]
		if c.Action == policy.Skip && d.Kind == policy.Draft && d.Draft.Doc.Text == "Hello" ||
			c.Action == policy.Forget && strings.Contains(c.Target.Doc.Text, "cat") {
			out[i] = 3
		}
	}
}

func TestARepeatEndsTheEntryThatItAbsorbs(t *testing.T) {
	episodes, err := env.Prepare(t.Context(), []*stream.Episode{{Events: []stream.Event{{Text: "Tea"}, {Text: "Tea"}}}})
	must(t, err)
	timeline, err := results.Trace(t.Context(), "p", episodes[0], env.Config{Settings: policy.DefaultSettings(9, 9)}, scripted{})
	must(t, err)
	want := []results.Life{
		{Text: "Tea", End: 1, Fate: results.Replaced, Sources: []int{0}, By: new(1), Merged: true},
		{Text: "Tea", Start: 1, End: 2, Fate: results.Kept, Sources: []int{0, 1}},
	}
	if !reflect.DeepEqual(timeline.Entries, want) {
		t.Errorf("got %+v, want %+v", timeline.Entries, want)
	}
}

func TestTraceAndRecordOfAScriptedEpisode(t *testing.T) {
	ask := func(text, category string, evidence int) stream.Event {
		return stream.Event{Text: text, Question: &stream.Question{Evidence: []int{evidence}, Category: category}}
	}
	episodes, err := env.Prepare(t.Context(), []*stream.Episode{{ID: "e", Events: []stream.Event{
		{Text: "Hello"}, {Text: "I live in Paris"}, {Text: "My cat is black"}, {Text: "I live in Rome"},
		ask("Where do I live?", "home", 3), {Text: "Tea beats coffee"}, ask("What colour is my cat?", "pet", 2),
	}}})
	must(t, err)
	config := env.Config{Settings: policy.DefaultSettings(9, 9)}
	timeline, err := results.Trace(t.Context(), "p", episodes[0], config, scripted{})
	must(t, err)
	if want := []results.Life{
		{Text: "Hello", Fate: results.Skipped, Sources: []int{0}},
		{Text: "I live in Paris", Start: 1, End: 3, Fate: results.Replaced, Sources: []int{1}, By: new(3)},
		{Text: "My cat is black", Evidence: true, Start: 2, End: 5, Fate: results.Dropped, Sources: []int{2}},
		{Text: "I live in Rome", Evidence: true, Start: 3, End: 7, Fate: results.Kept, Recalled: []int{4}, Sources: []int{3}},
		{Text: "Tea beats coffee", Start: 5, End: 7, Fate: results.Kept, Sources: []int{5}},
	}; !reflect.DeepEqual(timeline.Entries, want) {
		t.Errorf("got %+v, want %+v", timeline.Entries, want)
	}

	outcome, err := new(env.Env).Play(t.Context(), episodes[0], config, scripted{})
	must(t, err)
	r := results.NewRecord(rule("p"), outcome)
	if r.Categories["home"].Success != 1 || r.Categories["pet"] != (env.Score{Questions: 1}) || r.Loss.Evicted != 1 ||
		r.Along[0] != (results.Ratio{Sum: 1, Count: 1}) || r.Along[5] != (results.Ratio{Count: 1}) {
		t.Errorf("%+v", r)
	}
}
