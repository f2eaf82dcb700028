package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/experiments/internal/resultstest"
	"github.com/mempolicy/mempolicy/experiments/report"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

func TestATinyDifferenceKeepsItsSignAndADigit(t *testing.T) {
	lean := resultstest.Records(results.Trial{Policy: "lean", Role: policy.RuleRole}, 0.3, 10, 1)
	wordy := slices.Clone(lean)
	for i := range wordy {
		wordy[i].Policy = "wordy"
		wordy[i].Score.Reward -= 0.001 + 0.002*float64(i%2) // over ten questions
	}
	dir := resultstest.Folder(t, "", slices.Concat(lean, wordy))
	must(t, report.Build(dir))
	all, err := results.Read(dir)
	must(t, err)
	var table strings.Builder
	must(t, all.WriteTable(&table))
	for want, got := range map[string]string{
		"-0.0002 ±0.0001  worse":     table.String(),
		"about 0.0001,":              table.String(),
		"-0.0002 [-0.0003, -0.0001]": string(read(t, dir, "tables/leaderboard.md")),
		"by 0.0002 [0.0001, 0.0003]": string(read(t, dir, "report.html")),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in\n%.2000s", want, got)
		}
	}
}
