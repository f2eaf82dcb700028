package experiments_test

import (
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/experiments/internal/cases"
)

// Each toy episode states a bicycle, a kettle and a violin, and then asks for each.
func TestSampledQuestionsSayWhatBecameOfTheEvidence(t *testing.T) {
	_, dir := execute(t, loadText(t, toyConfig+`policy = [{name = "fifo"}, {name = "none"}]
sweep = {"budget.memory" = [8, 9, 64]}`, "agent.parts=false"))
	samples := readList[cases.Sample](t, dir, cases.File)
	if len(samples) != 2 || samples[1].Point.String() != "budget.memory=64" {
		t.Fatalf("got %+v; want the first point and the last", samples)
	}
	at := slices.IndexFunc(samples[0].Questions, func(q cases.Question) bool { return q.Text == "bicycle?" })
	q := samples[0].Questions[at]
	if got, want := q.Plays["fifo"].Evidence, (cases.Fate{Cause: "forgotten", At: 1, By: -1}); len(got) != 1 || got[0] != want || q.Messages[0][:10] != "My bicycle" {
		t.Errorf("got %+v, want the fate %+v", q, want)
	}
	for _, q := range samples[1].Questions {
		roomy, none := q.Plays["fifo"], q.Plays["none"]
		if roomy.Success != 1 || roomy.Shown[0].Text != q.Messages[q.Evidence[0]] || none.Evidence[0].Cause != "skipped" || none.Shown != nil {
			t.Errorf("%+v", q)
		}
	}
}
