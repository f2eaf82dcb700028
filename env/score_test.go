package env

import (
	"testing"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
)

func TestAContextIsScoredByTheStemsThatItHoldsOfATurn(t *testing.T) {
	ask := func(text, answer string) stream.Event {
		return stream.Event{Text: text, Question: &stream.Question{Evidence: []int{1}, Stale: []int{0}, Answer: answer}}
	}
	ep := prepareEvents(t,
		stream.Event{Text: "Ana: My dog sleeps indoors. I like tea."},
		stream.Event{Text: "Ana: My dog chews. He is a grey lurcher. Good weather!"},
		ask("What does Ana's dog chew like?", "a grey lurcher"), ask("What of Ana's dog?", "nothing"), ask("Why?", "because"))
	for _, c := range []struct {
		question, source int
		text             string
		success          float64
		stale            bool
	}{
		{2, 1, "", 1, false},                           // the whole turn
		{2, 1, "Ana: grey lurcher", 0.5, false},        // a = 1, k = 0
		{2, 1, "dogs, lurchers", 0.5 * 1.5 / 2, false}, // a = k = ½
		{2, 1, "Ana: My dog chews", 0, false},          // a = 0
		{2, 0, "a grey lurcher", 0, false},             // not from that turn
		{3, 1, "dog", 1, false},                        // only the question shares a stem
		{4, 1, "Ana: Good weather!", 2.0 / 6, false},   // neither does
		{3, 0, "dog sleeps", 0, true},
		{3, 0, "Ana: I like tea.", 0, false},
		{4, 0, "Ana: I like tea.", 0, true},
	} {
		if a := ep.Score(c.question, []Shown{{[]int{c.source}, c.text}}, Reward{}); a.Success != c.success || a.Stale != c.stale {
			t.Errorf("%+v: got %v and %v", c, a.Success, a.Stale)
		}
	}
}

func TestLossIsSplitAmongTheFatesOfATurnsParts(t *testing.T) {
	ep := prepareEvents(t,
		stream.Event{Text: "Red fox. Tan cat. Wet dog. Old hen."}, stream.Event{Text: "Big cat."},
		stream.Event{Text: "dog", Question: &stream.Question{Evidence: []int{0}, Answer: "fox cat dog hen"}})
	config := roundPrices(6)
	config.Settings.Parts, config.Settings.Verbatim = true, true
	outcome := recordMoves(t, ep, config, new(Trajectory),
		move{policy.Skip, 0}, move{policy.Write, 0}, move{policy.Write, 0}, move{policy.Write, 0}, move{policy.Forget, 5},
		move{policy.Update, 3}, move{policy.Retrieve, 4})
	if want := (Loss{NeverWritten: 0.25, Superseded: 0.25, Evicted: 0.25}); outcome.Loss != want || outcome.Score().Success != 0.25 {
		t.Errorf("success is %v and the loss %+v, want a quarter each", outcome.Score().Success, outcome.Loss)
	}
}

func TestHindsightKeepsOnlyThePartThatAnswers(t *testing.T) {
	ep := prepareEvents(t,
		stream.Event{Text: "What a lovely morning it has been. The locker code is 4821."},
		stream.Event{Text: "locker code?", Question: &stream.Question{Evidence: []int{0}, Answer: "4821"}})
	config := roundPrices(6)
	if whole := Hindsight(ep, config).Score().Success; whole != 0 {
		t.Errorf("the whole turn does not fit, but scores %v", whole)
	}
	config.Settings.Parts = true
	if a := Hindsight(ep, config).Answers[0]; a.Success != 1 || a.Entries[0].Text != "locker code 4821" {
		t.Errorf("got %+v", a)
	}
}
