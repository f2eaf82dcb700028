package env

import (
	"math"
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
)

func prepareEvents(t *testing.T, events ...stream.Event) *Episode {
	t.Helper()
	episodes, err := Prepare(t.Context(), []*stream.Episode{{ID: "e", Events: events}})
	if err != nil {
		t.Fatal(err)
	}
	return episodes[0]
}

func asking(text string, evidence, stale []int) stream.Event {
	return stream.Event{Text: text, Question: &stream.Question{Evidence: evidence, Stale: stale}}
}

// A move is an action, and the ID of its target or 0. A message's entry has the
// message's number, from 1, as its ID.
type move struct {
	action policy.Action
	target uint64
}

// recordMoves plays exactly these moves, with the other candidates as the agent offers them.
func recordMoves(t *testing.T, ep *Episode, config Config, trajectory *Trajectory, moves ...move) *Outcome {
	t.Helper()
	var e Env
	err := e.Record(t.Context(), ep, config, func(d *policy.Decision) int {
		choice := slices.IndexFunc(d.Candidates, func(c policy.Candidate) bool {
			return len(moves) > 0 && c.Action == moves[0].action && (c.Target == nil || c.Target.ID == moves[0].target)
		})
		if choice < 0 {
			t.Fatalf("a %s decision does not offer the first of %v", d.Kind, moves)
		}
		moves = moves[1:]
		return choice
	}, trajectory)
	if err != nil || len(moves) > 0 {
		t.Fatalf("the episode ended with %v, and %v still to play", err, moves)
	}
	return e.Outcome()
}

// Every message below is two tokens, which cost 0.125 in a context.
func roundPrices(memory int) Config {
	return Config{Settings: policy.DefaultSettings(memory, 100), Reward: Reward{TokenCost: 62.5, StalePenalty: 0.5}}
}

type credited struct {
	choice           int
	entry            uint32
	gain, cost, seen float32
}

func expectCredit(t *testing.T, trajectory *Trajectory, want ...credited) {
	t.Helper()
	var got []credited
	for i, c := range trajectory.Choices {
		for _, o := range trajectory.Options[c.FirstOption:][:c.Options] {
			if o.Seen > 0 {
				got = append(got, credited{i, o.Entry, o.Gain, o.Cost, o.Seen})
			}
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the options with a known outcome are\n%v, want\n%v", got, want)
	}
}

func TestEntryCreditByHand(t *testing.T) {
	ep := prepareEvents(t,
		stream.Event{Text: "red tea"}, stream.Event{Text: "hot tea"},
		asking("tea", []int{1}, []int{0}),
		stream.Event{Text: "old car"},
		asking("tea car", []int{1, 3}, nil))
	var trajectory Trajectory
	outcome := recordMoves(t, ep, roundPrices(4), &trajectory,
		move{policy.Write, 0}, move{policy.Write, 0},
		move{policy.Retrieve, 1}, move{policy.Retrieve, 2}, // 1 − 2·0.125 − 0.5
		move{policy.Write, 0}, move{policy.Forget, 1},
		move{policy.Retrieve, 2}, move{policy.Skip, 0}) // 0.5 − 0.125

	expectCredit(t, &trajectory,
		credited{0, 1, 0, 0.625, 1},  // not skipping entry 1: stale once
		credited{1, 2, 1.5, 0.25, 1}, // not skipping entry 2: evidence for both questions
		credited{1, 1, 0, 0.625, 1},  // not updating entry 1 with it
		credited{2, 1, 0, 0.625, 1},
		credited{3, 2, 1, 0.125, 1},
		credited{4, 3, 0, 0, 1},       // entry 3 is held, and never shown
		credited{5, 1, 0, 0, 1},       // forgetting entry 1 loses nothing
		credited{5, 2, 0.5, 0.125, 1}, // sparing entry 2 earns only its later line
		credited{5, 3, 0, 0, 1},
		credited{6, 2, 0.5, 0.125, 1})

	var rewards []float32
	for _, c := range trajectory.Choices {
		rewards = append(rewards, c.Reward)
	}
	if want := []float32{0, 0, 0, 0.25, 0, 0, 0, 0.375}; !slices.Equal(rewards, want) {
		t.Errorf("the rewards are %v, want %v", rewards, want)
	}
	if want := (Score{Questions: 2, Reward: 0.625, Success: 1.5, Tokens: 6, Stale: 1, CanBeStale: 1}); outcome.Score() != want {
		t.Errorf("the score is %+v, want %+v", outcome.Score(), want)
	}
}

func TestAnEvictedEntryShowsWhatItWouldHaveGainedIfItWouldBeFound(t *testing.T) {
	ep := prepareEvents(t, stream.Event{Text: "red tea"}, stream.Event{Text: "old car"}, stream.Event{Text: "wet dog"}, asking("tea", []int{0, 1}, nil))
	var trajectory Trajectory
	outcome := recordMoves(t, ep, roundPrices(2), &trajectory,
		move{policy.Write, 0}, move{policy.Write, 0}, move{policy.Forget, 1}, move{policy.Write, 0}, move{policy.Forget, 2})
	expectCredit(t, &trajectory,
		credited{0, 1, 0.5, 0, 1}, credited{1, 2, 0, 0, 1}, // entry 2 is evidence too, but the search would miss it
		credited{2, 1, 0.5, 0, 1}, credited{2, 2, 0, 0, 1},
		credited{3, 3, 0, 0, 1}, credited{4, 2, 0, 0, 1}, credited{4, 3, 0, 0, 1})
	if outcome.Score().Success != 0 || outcome.Loss.Evicted != 1 {
		t.Errorf("the rehearsal changed the outcome: %+v", outcome)
	}
}

func TestARepeatInheritsItsTwinsCredit(t *testing.T) {
	ep := prepareEvents(t, stream.Event{Text: "red tea"}, stream.Event{Text: "red tea"}, asking("tea", []int{0}, nil))
	var trajectory Trajectory
	outcome := recordMoves(t, ep, roundPrices(4), &trajectory, move{policy.Write, 0}, move{policy.Write, 0}, move{policy.Retrieve, 2})
	expectCredit(t, &trajectory, credited{0, 1, 1, 0.125, 1}, credited{1, 2, 1, 0.125, 1}, credited{2, 2, 1, 0.125, 1})
	if outcome.Writes != 1 || outcome.UnusedWrites != 0 {
		t.Errorf("%d writes with %d unused, want 1 with none", outcome.Writes, outcome.UnusedWrites)
	}
}

func TestALookupEarnsWhatOnlyTheTranscriptHadLessItsPrice(t *testing.T) {
	ep := prepareEvents(t, stream.Event{Text: "red tea"}, asking("tea", []int{0}, nil))
	config := roundPrices(4)
	config.Settings.Lookup, config.Settings.LookupPrice = true, 4
	var trajectory Trajectory
	outcome := recordMoves(t, ep, config, &trajectory, move{policy.Skip, 0}, move{policy.Retrieve, 0}, move{policy.Retrieve, 1})
	expectCredit(t, &trajectory, credited{0, 1, 1, 0, 1}, credited{1, 0, 1, 0.375, 1}, credited{2, 1, 1, 0.125, 1})
	if got := outcome.Score().Reward; got != 0.625 || outcome.Spent != (Spending{Context: 2, Lookup: 4}) {
		t.Errorf("the reward is %v after spending %+v, want 1 − 0.125 − 0.25", got, outcome.Spent)
	}
}

func TestLabelsCreditCandidatesThatWereNotTried(t *testing.T) {
	ep := prepareEvents(t, stream.Event{Text: "red tea"}, asking("tea", []int{0}, nil))
	trajectory := Trajectory{Labelled: true}
	recordMoves(t, ep, roundPrices(4), &trajectory, move{policy.Skip, 0})
	expectCredit(t, &trajectory, credited{0, 1, 1, 0.125, 1})
}

func TestLossTableByHand(t *testing.T) {
	ep := prepareEvents(t,
		stream.Event{Text: "new bed"}, // skipped
		stream.Event{Text: "red tea"}, // superseded
		stream.Event{Text: "hot tea"}, // shown
		stream.Event{Text: "old car"}, // evicted
		stream.Event{Text: "big dog"}, // held, and not found
		asking("tea", []int{0, 1, 2, 3}, nil), asking("pet", []int{4}, nil), asking("bed", []int{0, 3}, nil), asking("bed", []int{0}, nil))
	outcome := recordMoves(t, ep, roundPrices(4), new(Trajectory),
		move{policy.Skip, 0}, move{policy.Write, 0}, move{policy.Update, 2}, move{policy.Write, 0},
		move{policy.Write, 0}, move{policy.Forget, 4}, move{policy.Retrieve, 3})
	if want := (Loss{NeverWritten: 1.75, Superseded: 0.25, Evicted: 0.75, NotRetrieved: 1}); outcome.Loss != want {
		t.Errorf("the loss is %+v, want %+v", outcome.Loss, want)
	}
	if outcome.Writes != 4 || outcome.UnusedWrites != 3 {
		t.Errorf("%d writes with %d unused, want 4 with 3", outcome.Writes, outcome.UnusedWrites)
	}
}

func TestReferencesByHand(t *testing.T) {
	ep := prepareEvents(t, stream.Event{Text: "red tea"}, stream.Event{Text: "old car"},
		asking("a", []int{0}, nil), asking("b", []int{0}, nil), asking("c", []int{1}, nil))
	// Three tokens hold the first message, which answers twice, and half of the second.
	config := roundPrices(3)
	if got := Hindsight(ep, config).Score().Success; got != 2 {
		t.Errorf("hindsight has success %v, want 2", got)
	}
	if got := UpperBound(ep, config).Score().Success; math.Abs(got-2.5) > 1e-9 {
		t.Errorf("the upper bound is %v, want 2.5", got)
	}
}
