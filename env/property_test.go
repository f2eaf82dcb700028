package env

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
)

func drawEvents(t *rapid.T) (events []stream.Event) {
	words := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("I live in the Oslo. Lima tea tea? and")), 0, 7)
	for at := range rapid.IntRange(5, 30).Draw(t, "events") {
		event := stream.Event{Text: strings.Join(words.Draw(t, "words"), " ") + rapid.SampledFrom([]string{"", "\n"}).Draw(t, "end")}
		event.Role = rapid.SampledFrom([]string{"user", "user", "assistant"}).Draw(t, "role")
		if at > 0 && rapid.IntRange(0, 2).Draw(t, "kind") == 2 {
			event.Question = drawLabels(t, events)
		}
		events = append(events, event)
	}
	return events
}

// drawLabels picks evidence, and perhaps a stale turn, among the earlier messages.
func drawLabels(t *rapid.T, earlier []stream.Event) *stream.Question {
	var messages []int
	for at := range earlier {
		if isMessage(&earlier[at]) {
			messages = append(messages, at)
		}
	}
	named := rapid.SliceOfNDistinct(rapid.SampledFrom(messages), 1, min(3, len(messages)), rapid.ID).Draw(t, "named")
	evidence := rapid.IntRange(1, len(named)).Draw(t, "evidence")
	return &stream.Question{Evidence: named[:evidence], Stale: named[evidence:], Answer: rapid.SampledFrom([]string{"", "Oslo", "Lima tea"}).Draw(t, "answer"), Category: fmt.Sprint(named)}
}

func drawConfig(t *rapid.T) Config {
	s := policy.DefaultSettings(rapid.IntRange(2, 20).Draw(t, "memory"), rapid.IntRange(2, 20).Draw(t, "context"))
	s.Lookup, s.LookupPrice, s.Search = rapid.Bool().Draw(t, "lookup"), 50, policy.Wide
	s.Parts = rapid.Bool().Draw(t, "parts")
	return Config{Settings: s, Reward: DefaultReward()}
}

// playAtRandom mostly keeps and shows things, so that its scores are worth bounding.
func playAtRandom(t *rapid.T, events []stream.Event, config Config, seed uint64) (*Outcome, *Trajectory) {
	episodes, err := Prepare(t.Context(), []*stream.Episode{{Events: events}})
	if err != nil {
		t.Fatal(err)
	}
	var e Env
	trajectory, rng := new(Trajectory), rand.New(rand.NewPCG(seed, 0))
	err = e.Record(t.Context(), episodes[0], config, func(d *policy.Decision) int {
		if choice := rng.IntN(len(d.Candidates)); d.Candidates[choice].Action != policy.Skip {
			return choice
		}
		return rng.IntN(len(d.Candidates))
	}, trajectory)
	if err != nil {
		t.Fatal(err)
	}
	return e.Outcome(), trajectory
}

func TestTheBooksBalanceAndTheBoundHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, config := drawEvents(t), drawConfig(t)
		for _, event := range events {
			if event.Question != nil {
				event.Question.Feedback = rapid.Bool().Draw(t, "feedback")
			}
		}
		played, trajectory := playAtRandom(t, events, config, rapid.Uint64().Draw(t, "seed"))
		bound := UpperBound(played.Episode, config).Score()
		for _, o := range []*Outcome{played, Hindsight(played.Episode, config)} {
			s, l := o.Score(), o.Loss
			if sum := s.Success + l.NeverWritten + l.Superseded + l.Evicted + l.NotRetrieved; math.Abs(sum-float64(o.Episode.Scored())) > 1e-9 {
				t.Fatalf("success %v and loss %+v do not add up to %d questions", s.Success, l, o.Episode.Scored())
			}
			if s.Questions != bound.Questions || !(max(s.Success, s.Reward) <= bound.Success+1e-9) {
				t.Fatalf("%+v beats the upper bound %+v", s, bound)
			}
		}
		var stepped float64
		for _, c := range trajectory.Choices {
			stepped += float64(c.Reward)
		}
		if math.Abs(stepped-played.Score().Reward) > 1e-5 {
			t.Fatalf("the steps earn %v, and the answers %v", stepped, played.Score().Reward)
		}
	})
}

func TestChangingTheLabelsChangesNoDecision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, config, seed := drawEvents(t), drawConfig(t), rapid.Uint64().Draw(t, "seed")
		relabelled := slices.Clone(events)
		for at := range relabelled {
			if relabelled[at].ID = fmt.Sprint("answer_", at); events[at].Question != nil {
				relabelled[at].Question = drawLabels(t, events[:at])
			}
		}
		_, want := playAtRandom(t, events, config, seed)
		_, got := playAtRandom(t, relabelled, config, seed)
		sameCandidate := func(a, b Option) bool { return a.Row == b.Row && a.Entry == b.Entry && a.Output == b.Output }
		if !slices.Equal(got.features, want.features) || !slices.Equal(got.words, want.words) || !slices.EqualFunc(got.Options, want.Options, sameCandidate) {
			t.Fatalf("other labels give the candidates\n%v, want\n%v, or other features", got.Options, want.Options)
		}
	})
}
