package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/experiments/internal/resultstest"
	"github.com/mempolicy/mempolicy/experiments/report"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

func TestAnUnmeasuredScoreIsADashAndNeverZero(t *testing.T) {
	blind := resultstest.Records(results.Trial{Policy: "blind", Role: results.ContestantRole}, 0, 6, 1)
	for i := range blind {
		blind[i].MarkSourceless()
	}
	rule := resultstest.Records(results.Trial{Policy: "fifo", Role: policy.RuleRole}, 0.3, 6, 1)
	for _, group := range [][]results.Record{blind, slices.Concat(blind, rule)} {
		dir := resultstest.Folder(t, "", group)
		must(t, report.Build(dir))
		var stored struct {
			Policies []struct{ Test map[string]any }
		}
		must(t, json.Unmarshal(read(t, dir, results.ResultsFile), &stored))
		if test := stored.Policies[0].Test; test["success"] != nil || test["return"] != nil || test["tokens"] != 100.0 {
			t.Errorf("results.json has %v", test)
		}
		all, err := results.Read(dir)
		must(t, err)
		var table strings.Builder
		must(t, all.WriteTable(&table))
		if !strings.Contains(strings.Join(strings.Fields(table.String()), " "), "blind contestant - - 100 -") || all.Policies[0].Versus != nil {
			t.Errorf("the table is\n%s", &table)
		}
		if board := string(read(t, dir, "tables/leaderboard.md")); !strings.Contains(board, "| blind | contestant | - | - |") {
			t.Errorf("the leaderboard is\n%s", board)
		}
	}
}
