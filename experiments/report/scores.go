package report

import (
	"maps"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

func (p *page) addLeaderboard() {
	p.addTopic(p.section("leaderboard", "Leaderboard",
		"Means over test questions and seeds, with 95% intervals. Judge a policy by its paired difference from the best rule: "+
			"two policies' own intervals can overlap although one wins on every episode."), topic{
		head: []string{"role", "return", "success", "tokens", "stale", "return vs best rule", "verdict"},
		row:  leaderboardRow, plot: leaderboardPlot, everyone: true,
	})
	p.addTopic(p.section("comparisons", "Further statistics",
		"IQM is the interquartile mean of the episodes' returns. P(better) is the chance of a higher return than the best rule's on a random episode. "+
			"The p-values are corrected for the number of policies. Fresh counts the questions that can be stale and showed the new value without the old."), topic{
		head: []string{"IQM", "P(better)", "p of return", "success vs best rule", "p of success", "verdict on success", "fresh", "can be stale", "questions", "episodes", "seeds"},
		row:  comparisonRow,
	})
}

func leaderboardRow(s *results.Summary) []sheet.Cell {
	t := &s.Test
	var stale, lead, verdict sheet.Cell
	if t.Unmeasured {
		return []sheet.Cell{{Text: string(s.Role)}, {Text: "-"}, {Text: "-"}, figure(t.Tokens, 0), stale, lead, verdict}
	}
	if t.CanBeStale > 0 {
		stale = ranged(t.Stale, t.Intervals.Stale)
		stale.Decimals = 2
	}
	if s.BestRule {
		verdict = sheet.Cell{Text: "best rule", Strong: true}
	} else if s.Versus != nil {
		lead, verdict = differenceCells(s.Versus.Return)
	}
	return []sheet.Cell{
		{Text: string(s.Role)}, ranged(t.Return, t.Intervals.Return), ranged(t.Success, t.Intervals.Success), figure(t.Tokens, 0), stale, lead, verdict,
	}
}

func differenceCells(d results.Difference) (lead, verdict sheet.Cell) {
	lead = ranged(d.Value, d.Interval)
	lead.Signed = true
	return lead, sheet.Cell{Text: string(d.Verdict)}
}

func pValue(p float64) sheet.Cell { return sheet.Cell{Value: &p, Decimals: 3, Positive: true} }

func comparisonRow(s *results.Summary) []sheet.Cell {
	t := &s.Test
	versus, fresh := make([]sheet.Cell, 5), make([]sheet.Cell, 2)
	if v := s.Versus; v != nil {
		versus[0] = figure(v.Improvement, 2)
		if versus[2], versus[4] = differenceCells(v.Success); v.Return.Interval != nil {
			versus[1], versus[3] = pValue(v.Return.P), pValue(v.Success.P)
		}
	}
	if t.CanBeStale > 0 {
		fresh = []sheet.Cell{figure(t.Fresh, 1), figure(float64(t.CanBeStale), 0)}
	}
	size := []sheet.Cell{figure(float64(t.Questions), 0), figure(float64(t.Episodes), 0), figure(float64(t.Seeds), 0)}
	return slices.Concat([]sheet.Cell{ranged(t.IQM.Value, t.IQM.Interval)}, versus, fresh, size)
}

func leaderboardPlot(group []results.Summary) []byte {
	columns := []chart.Column{{Name: "return"}, {Name: "success"}, {Name: "return less the best rule's, paired", Zero: true}}
	compared := false
	for _, s := range group {
		var lead chart.Value
		if s.Versus != nil {
			lead, compared = value(s.Versus.Return.Value, s.Versus.Return.Interval), true
		}
		for i, v := range []chart.Value{value(s.Test.Return, s.Test.Intervals.Return), value(s.Test.Success, s.Test.Intervals.Success), lead} {
			columns[i].Values = append(columns[i].Values, v)
		}
	}
	if !compared {
		columns = columns[:2]
	}
	rows, legend := byRole(group)
	return chart.Intervals(rows, legend, columns...)
}

func (p *page) addTokens() {
	items := []string{"context", "lookup", "create", "repair", "solve"}
	if slices.ContainsFunc(p.Policies, func(s results.Summary) bool { return s.Test.Spent["write"] > 0 }) {
		items = append(items, "write")
	}
	p.addTopic(p.section("tokens", "Success against tokens",
		"Tokens for each question or task. No policy has both fewer tokens and more success than one on the frontier, references aside."), topic{
		head: append([]string{"success", "tokens"}, items...), folded: true,
		row: func(s *results.Summary) []sheet.Cell {
			tokens := ranged(s.Test.Tokens, s.Test.Intervals.Tokens)
			tokens.Decimals = 1
			return append([]sheet.Cell{ranged(s.Test.Success, s.Test.Intervals.Success), tokens}, figures(s.Test.Spent, items)...)
		},
		plot: func(group []results.Summary) []byte {
			keys, legend := byRole(group)
			dots := make([]chart.Dot, len(group))
			for i, s := range group {
				dots[i] = chart.Dot{Key: keys[i], X: s.Test.Tokens, Y: s.Test.Success, Competes: s.Role != policy.ReferenceRole}
			}
			return chart.Scatter("tokens", "success", dots, legend)
		},
	})
}

func figures(amounts map[string]float64, names []string) (cells []sheet.Cell) {
	for _, name := range names {
		cells = append(cells, figure(amounts[name], 1))
	}
	return cells
}

func (p *page) addExtras() {
	names := distinct(p.Policies, func(s results.Summary) []string { return slices.Sorted(maps.Keys(s.Test.Extras)) })
	p.addTopic(p.section("measures", "Further measures", "What the stream reports beside the reward, with 95% intervals."), topic{
		head: names,
		row: func(s *results.Summary) []sheet.Cell {
			if len(s.Test.Extras) == 0 {
				return nil
			}
			cells := make([]sheet.Cell, len(names))
			for i, name := range names {
				if e, measured := s.Test.Extras[name]; measured {
					cells[i] = ranged(e.Value, e.Interval)
				}
			}
			return cells
		},
	})
}

func (p *page) addAlong() {
	s := p.section("along", "Success along the stream", "Success in each tenth of an episode's tasks or questions, with 95% intervals.")
	table := sheet.Table{Head: []string{"policy", "position", "success"}}
	for _, group := range p.groups {
		var lines []line
		for _, summary := range group {
			var points []chart.Point
			for _, step := range summary.Test.Along {
				points = append(points, chart.Point{X: step.Position, Value: value(step.Success.Value, step.Success.Interval)})
				table.Rows = append(table.Rows, []sheet.Cell{{Text: summary.Name}, figure(step.Position, 1), ranged(step.Success.Value, step.Success.Interval)})
			}
			if len(points) > 1 {
				lines = append(lines, line{summary.Policy, summary.Role, summary.Test.Return, [][]chart.Point{points}})
			}
		}
		if lines != nil {
			p.add(s, panel{Title: group[0].Title()}, func() []byte {
				return chart.Lines(chart.Panel{X: "tasks or questions so far", Y: "success", Series: styled(lines)[0], Bands: true})
			})
		}
	}
	p.save(s.ID, table)
}
