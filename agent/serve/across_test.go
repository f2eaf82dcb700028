package serve

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/sandbox"
)

func TestARecallSaysWhyItIsEmptyOrCut(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 500, 100)})
	reason := func(q Query) string { return must(f.Recall(t.Context(), "ana", q)).Reason }
	got := []string{reason(Query{Text: "bees"})}
	f.say("I keep bees.", "Bees sting.")
	for _, q := range []Query{{Text: "zebra"}, {Text: "bees", MaxTokens: 1}, {Text: "bees", MaxTokens: 20}, {Text: "bees"}} {
		got = append(got, reason(q))
	}
	choosy := rule("fifo", 500, 100)
	choosy.Policy.Params = map[string]float64{"cutoff": 1}
	check(t, f.SetPolicy(choosy))
	if got = append(got, reason(Query{Text: "keep bees"})); !slices.Equal(got, []string{"empty", "no_match", "cut", "cut", "", ""}) {
		t.Errorf("the reasons are %q", got)
	}
	f.observe(Message{Text: "Answer in Welsh.", Always: true})
	for want, q := range map[string]Query{"no_match": {Text: "zebra"}, "filtered": {Text: "bees", Filter: Filter{Metadata: project("x")}}} {
		if r := must(f.Recall(t.Context(), "ana", q)); r.Reason != want || !strings.HasPrefix(r.Note, "besides the standing facts") {
			t.Errorf("a recall of only a standing fact says %q, %q, want %s", r.Reason, r.Note, want)
		}
	}
}

func TestScopesShareOneBudget(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 500, 100)})
	for i := range 20 {
		f.observe(Message{Text: fmt.Sprintf("Hive %d has bees.", i), Time: noon.Add(time.Duration(i) * time.Hour)})
	}
	must(f.ObserveAll(t.Context(), "team", []Message{{Text: "We sell bees.", Time: noon.Add(time.Minute)}, {Text: "Answer in Welsh.", Always: true}}))
	for budget := 1; budget < 200; budget += 11 {
		r := must(f.RecallAcross(t.Context(), []string{"ana", "team", "ana"}, Query{Text: "bees", MaxTokens: budget}))
		const line = 22 // tokens, at most
		used := memory.Analyse(r.Context).Tokens
		if used > budget || used < budget-line || r.Reason != "cut" || budget > line && !strings.Contains(r.Context, "Welsh") {
			t.Errorf("with %d tokens, the context has %d: %+v", budget, used, r)
		}
	}
	r := must(f.RecallAcross(t.Context(), []string{"ana", "team"}, Query{Text: "bees"}))
	last := r.Entries[len(r.Entries)-1]
	if lines := strings.Split(r.Context, "\n"); !strings.HasSuffix(lines[1], "We sell bees.") || r.Entries[0].Scope != "ana" || last.Scope != "team" {
		t.Errorf("the recall is %+v", r)
	}
	removed := must(f.ApplyFeedback(t.Context(), "team", Feedback{RecallID: r.IDs["team"], Stale: []string{last.Part}}))
	wantRemovals(t, removed.All(), "stale: We sell bees.")
	wantTexts(t, must(f.Entries(t.Context(), "team")), "Answer in Welsh.")
}

func TestAQueryIsNotShownToASharedScopesOtherReaders(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 500, 100)})
	must(f.RecallAcross(t.Context(), []string{"ana", "team"}, Query{Text: "private"}))
	must(f.Recall(t.Context(), "team", Query{Text: "direct"}))
	if logged := must(f.Export(t.Context(), "team")).Recalls; len(logged) != 1 || logged[0].Query != "direct" {
		t.Errorf("the team's log has %+v", logged)
	}
	if logged := must(f.Export(WithAccess(t.Context(), Access{Read: []string{"team"}}), "team")).Recalls; len(logged) != 0 {
		t.Errorf("a reader sees %+v", logged)
	}
}

func TestARecallsAnswerFromAToolAddsNothing(t *testing.T) {
	f := start(t, Options{})
	f.observe(Message{Text: "I keep bees."})
	answer := must(json.Marshal(must(f.Recall(t.Context(), "ana", Query{Text: "bees"}))))
	f.observe(Message{Text: string(answer), Role: "tool"})
	wantTexts(t, f.held(), "I keep bees.")
}

func TestListingScopesAndTheLastMessages(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 5, 100)})
	ids := f.say("One.", "Two.", "Three.", "Four.")
	check(t, f.Forget(t.Context(), "ana", ids[2]))
	if last := must(f.Latest(t.Context(), "ana", 2)); len(last) != 2 || last[0].Text != "Two." || last[1].Text != "Four." {
		t.Errorf("the last messages are %+v", last)
	}
	for _, name := range []string{"ana", "ana b"} {
		check(t, f.AddTool(t.Context(), name, Tool{Name: "t", Language: sandbox.JavaScript, Code: []byte("1")}))
	}
	if got, want := must(f.Scopes(t.Context(), "", "", 0)), []ScopeInfo{{"ana", 4, noon}, {Name: "ana b"}}; !slices.Equal(got, want) {
		t.Errorf("the scopes are %+v", got)
	}
	if got := must(f.Scopes(t.Context(), "an", "ana", 1)); len(got) != 1 || got[0].Name != "ana b" {
		t.Errorf("the second page is %+v", got)
	}
}
