package agent

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

const (
	oldRent, newRent, newestRent = "My rent is 900 a month.", "My rent has gone up to 950 now.", "My rent is now 990."
	twoFacts                     = "My rent is 900 a month with the garage included."
)

// linking is a talk with LinkChanges, whose texts are never shortened.
func linking(t *testing.T, budget int, said ...string) *talk {
	k := newTalk(t, budget)
	k.core.Settings.LinkChanges, k.core.Settings.Verbatim = true, true
	for _, s := range said {
		k.say("user", s)
	}
	return k
}

func textsIn(entries []*memory.Entry) (texts []string) {
	for _, e := range entries {
		texts = append(texts, e.Doc.Text)
	}
	return texts
}

// take applies the candidate with an action on a text, and reports whether there was one.
func (k *talk) take(action policy.Action, target string) bool {
	if k.Pending() == nil {
		return false
	}
	i := slices.IndexFunc(k.Pending().Candidates, func(c policy.Candidate) bool {
		return c.Action == action && (c.Target == nil || c.Target.Doc.Text == target)
	})
	if i >= 0 {
		if _, err := k.Apply(k.t.Context(), i); err != nil {
			k.t.Fatal(err)
		}
	}
	return i >= 0
}

// shownWith returns the context of a policy that retrieves only one text.
func (k *talk) shownWith(text string, budget int) []string {
	if err := k.AskWithin(memory.Analyse(text), budget, nil); err != nil {
		k.t.Fatal(err)
	}
	k.take(policy.Retrieve, text)
	k.take(policy.Skip, "")
	return textsIn(k.Context())
}

func (k *talk) wants(what string, got []string, want ...string) {
	k.t.Helper()
	if !slices.Equal(got, want) {
		k.t.Errorf("%s %q, want %q", what, got, want)
	}
}

func TestAnOutdatedEntryComesWithItsChainOrNotAtAll(t *testing.T) {
	k := linking(t, 100, oldRent, newRent, newestRent)
	all := k.Store().Used()
	k.wants("it shows", slices.Sorted(slices.Values(k.shownWith(oldRent, all))), newRent, oldRent, newestRent)
	k.wants("with a token too few it shows", k.shownWith(oldRent, all-1))
	k.wants("the newest comes with", k.shownWith(newestRent, all), newestRent)
}

func TestAQuestionFindsTheNewerEntryByTheOlderOnesWords(t *testing.T) {
	k := linking(t, 100, twoFacts, newRent)
	if err := k.Ask(memory.Analyse("garage")); err != nil || !k.take(policy.Retrieve, newRent) {
		t.Errorf("the newer entry is not offered: %v", err)
	}
}

func TestAnUpdateIsOfferedOnlyWhereNothingElseIsLost(t *testing.T) {
	for _, c := range []struct {
		older, role, newer string
		replaced, linked   bool
	}{
		{"My locker code is 4410.", "user", "My locker code is now 7725.", true, false},
		{"My locker code is 4410 at the Elm Street pool.", "user", "My locker code is now 7725.", false, true},
		{"My locker code is 4410.", "user", "My sister's bike is green too.", false, false},
		{"My locker code is 4410.", "tool", "My locker code is now 7725.", false, false},
	} {
		k := linking(t, 100, c.older)
		if _, err := k.Observe(Message{Doc: memory.Analyse(c.newer), Role: c.role}); err != nil {
			t.Fatal(err)
		}
		replaced := k.take(policy.Update, c.older)
		k.settle(nil)
		if linked := k.Store().Entries()[0].Arrival.OutdatedBy[0].ID != 0; replaced != c.replaced || linked != c.linked {
			t.Errorf("%+v: replaced is %v, and linked %v", c, replaced, linked)
		}
	}
}

func TestPastedWordsAreNotTheUsers(t *testing.T) {
	for _, pasted := range []string{"Summarise this email:\r\n\r\nHi Ana, hello again.\r\n" + newRent, "> " + newRent} {
		k := linking(t, 100, oldRent, pasted)
		k.wants("after "+pasted+" it shows", k.shownWith(oldRent, 100), oldRent)
	}
	k := linking(t, 100, oldRent, newRent, "Known facts:\nOtters hold hands while asleep.\n"+oldRent)
	k.wants("an outdated fact that was quoted comes with", k.shownWith(oldRent, 100), oldRent, newRent)
}

func TestAFactThatArrivesLateIsTheOutdatedOne(t *testing.T) {
	k := linking(t, 100)
	for i, s := range []string{newRent, oldRent} {
		_, err := k.Observe(Message{Doc: memory.Analyse(s), Time: time.Date(2024-i, 1, 1, 0, 0, 0, 0, time.UTC)})
		k.settle(err)
	}
	k.wants("the late one comes with", k.shownWith(oldRent, 100), oldRent, newRent)
	k.wants("the first comes with", k.shownWith(newRent, 100), newRent)
}

func TestAnEchoGoesStaleWithItsFact(t *testing.T) {
	const echo = "At 900 you pay well under what most people do."
	k := linking(t, 200, oldRent)
	k.say("assistant", echo)
	k.say("user", newRent)
	k.wants("the echo comes with", k.shownWith(echo, 100), echo, newRent)
}

func TestTheOlderEntryDoesNotOutliveTheNewer(t *testing.T) {
	k := linking(t, 20, oldRent, newRent)
	if _, err := k.Observe(Message{Doc: memory.Analyse("Otters hold hands while asleep.")}); err != nil || !k.take(policy.Write, "") {
		t.Fatal(err)
	}
	if k.take(policy.Forget, newRent) || !k.take(policy.Forget, oldRent) {
		t.Error("the older entry must be evicted first")
	}

	k = linking(t, 100, "My locker code is 4410.", "My locker code is now 7725.")
	k.settle(k.core.Withdraw(k.Store().Entries()[1].ID))
	k.wants("after a withdrawal it holds", textsIn(k.Store().Entries()))

	k = linking(t, 100, twoFacts, newRent)
	k.settle(k.core.Withdraw(k.Store().Entries()[1].ID))
	k.wants("with a second fact in the older entry it holds", textsIn(k.Store().Entries()), twoFacts)

	k = linking(t, 100, oldRent, newRent, newestRent)
	k.settle(k.core.Withdraw(k.Store().Entries()[1].ID))
	k.wants("without the middle of a chain it shows", k.shownWith(oldRent, 100), oldRent, newestRent)

	k = linking(t, 100, oldRent, newRent)
	k.erase(2)
	k.wants("after an erasure it shows", k.shownWith(oldRent, 100), oldRent)
}

func TestNoFeatureUsesTheTopicsWithLinkChanges(t *testing.T) {
	seen := func(topics bool) (all []witness) {
		k := linking(t, 30)
		k.core.Settings.Search = policy.Wide
		play := func(err error) {
			for choose := witnessing(&all); err == nil && k.Pending() != nil; {
				choose(k.Pending())
				_, err = k.Apply(t.Context(), k.Pending().Best(lastChoice{}))
			}
			k.settle(err)
		}
		for _, s := range []string{"I live in Graz.", "I moved to Porto.", "I work at a bank in Porto.", "My job is at home.", "I live for my job.", "Where do I live and work?"} {
			doc := memory.Analyse(s)
			for i := 0; i < len(doc.Terms) && !topics; i++ {
				doc.Terms[i].Class &^= text.Topical
				doc.Topics, doc.Facets, doc.Tally.Other, doc.Tally.Topical = 0, nil, doc.Tally.Other+doc.Tally.Topical, 0
			}
			_, err := k.Observe(Message{Doc: doc})
			play(err)
			play(k.Ask(doc))
		}
		return all
	}
	if !reflect.DeepEqual(seen(true), seen(false)) {
		t.Error("texts without their topics lead to other decisions")
	}
}

// lastChoice writes every draft, and otherwise takes the last candidate.
type lastChoice struct{}

func (lastChoice) Score(d *policy.Decision, out []float32) {
	for i := range out {
		if out[i] = float32(i); d.Kind == policy.Draft {
			out[i] = -out[i]
		}
	}
}

func TestARuleLeavesOutAnEntryOnlyForWhatHasChanged(t *testing.T) {
	const older, newer = "My locker code is 4410 at the Elm Street pool.", "My locker code is now 7725."
	k := linking(t, 100, older, newer)
	k.settle(k.Ask(memory.Analyse("What is my locker code?")))
	k.wants("for the code it shows", textsIn(k.Context()), newer)
	k.settle(k.AskWithin(memory.Analyse("Which pool?"), k.Store().Used(), nil))
	k.wants("for the pool, with the newer paid for once, it shows", textsIn(k.Context()), newer, older)
}
