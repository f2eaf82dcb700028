package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// sharesPlot returns a topic's plot of what each policy's amounts are made of.
func sharesPlot(x string, parts []string, colours []color.NRGBA, amounts func(*results.Summary) []float64) func([]results.Summary) chart.Figure {
	keys := make([]chart.Key, len(parts))
	for i, name := range parts {
		keys[i] = chart.Key{Name: name, Style: chart.Style{Colour: colours[i]}}
	}
	return func(group []results.Summary) chart.Figure {
		names, rows := make([]string, len(group)), make([][]float64, len(group))
		for i := range group {
			names[i], rows[i] = group[i].Policy, amounts(&group[i])
		}
		return chart.Shares(x, names, keys, rows)
	}
}

func (p *page) addLoss() {
	parts := []string{"success", "not retrieved", "forgotten", "updated", "skipped", "other"}
	shares := func(s *results.Summary) []float64 {
		loss := s.Test.Loss
		known := []float64{s.Test.Success, loss.NotRetrieved, loss.Evicted, loss.Superseded, loss.NeverWritten}
		if rest := 1 - floats.Sum(known); rest > 1e-6 { // such as failed tasks, which have no evidence
			return append(known, rest)
		}
		return append(known, 0)
	}
	p.addTopic(p.section("loss", "Where the evidence was lost",
		"What had become of each question's evidence by the time that it was asked, as shares that add up to 1."), topic{
		head: append(slices.Clone(parts), "unused writes"), best: map[string]float64{"success": 1},
		csvNames: map[string]string{"forgotten": "evicted", "updated": "superseded", "skipped": "never written"},
		plot:     sharesPlot("share of evidence", parts, []color.NRGBA{retrieveColour, writeColour, forgetColour, updateColour, skipColour, chart.Grey}, shares),
		row: func(s *results.Summary) (cells []sheet.Cell) {
			all := shares(s)
			if s.Measure != "" || floats.Sum(all[1:5]) == 0 && all[5] > 0 {
				return nil // success is no share of the evidence, or no cause is known
			}
			for _, share := range all {
				cells = append(cells, figure(share, 3))
			}
			if all[5] == 0 {
				cells[5] = sheet.Cell{}
			}
			return append(cells, figure(s.Test.UnusedWrites, 3))
		},
	})
}

func (p *page) addActions() {
	actions := []string{"write", "update", "forget", "retrieve", "create", "skip"}
	counts := func(s *results.Summary) (times []float64) {
		for _, action := range actions {
			times = append(times, s.Test.Actions[action])
		}
		return times
	}
	p.addTopic(p.section("actions", "Mix of actions",
		"The plot gives each action's share of a policy's decisions, and the table its mean number in an episode."), topic{
		head: actions, folded: true,
		plot: sharesPlot("share of decisions", actions, []color.NRGBA{writeColour, updateColour, forgetColour, retrieveColour, createColour, skipColour}, counts),
		row: func(s *results.Summary) []sheet.Cell {
			if floats.Sum(counts(s)) == 0 {
				return nil
			}
			return figures(s.Test.Actions, actions)
		},
	})
}
