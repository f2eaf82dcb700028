package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

func (p *page) addLeaderboard() {
	s := p.section("leaderboard", "Leaderboard", "Means over test questions and seeds. The winner and the best figures are in bold.")
	p.addTopic(s, topic{
		head: []string{"role", "return", "success", "tokens", "stale", "return vs best rule", "verdict"},
		row:  leaderboardRow, plot: p.leaderboardPlot, best: map[string]float64{"return": 1, "success": 1}, tableFirst: true, everyone: true,
		note: func(group []results.Summary) string {
			return "Tested on " + group[0].Test.Size() + ". " + pairedNote(group)
		},
	})
	for _, group := range p.groups {
		p.definePolicies(s, group)
	}
}

func pairedNote(group []results.Summary) string {
	var leads []float64
	for _, s := range group {
		if s.Versus != nil && s.Versus.Return.Detectable > 0 {
			leads = append(leads, s.Versus.Return.Detectable)
		}
	}
	if leads == nil {
		return ""
	}
	return "These comparisons could have detected a difference of about " + label.Span(leads, stats.Decimals(slices.Min(leads))) + "; Further statistics has each one's. " +
		"Judge by the paired difference: two policies' own intervals can overlap although one wins on every episode."
}

func detectable(c *results.Comparison) sheet.Cell {
	if c.Return.Detectable == 0 {
		return sheet.Cell{}
	}
	return figure(c.Return.Detectable, stats.Decimals(c.Return.Detectable))
}

func (p *page) addComparisons() {
	p.addTopic(p.section("comparisons", "Further statistics", "Other views of each policy's difference from the best rule."), topic{
		head: []string{
			"IQM", "P(better)", "p of return", "success vs best rule", "p of success", "verdict on success", "fresh", "can be stale", "questions", "episodes", "seeds", "detectable",
		},
		row: comparisonRow, unshown: []string{"questions", "episodes", "seeds"}, best: map[string]float64{"IQM": 1},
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
		verdict = sheet.Cell{Text: "best rule", Class: "verdict"}
	} else if s.Versus != nil {
		lead, verdict = differenceCells(s.Versus.Return)
	}
	return []sheet.Cell{
		{Text: string(s.Role)}, ranged(t.Return, t.Intervals.Return), ranged(t.Success, t.Intervals.Success), figure(t.Tokens, 0), stale, lead, verdict,
	}
}

func differenceCells(d results.Difference) (lead, verdict sheet.Cell) {
	lead = ranged(d.Value, d.Interval)
	lead.Signed, lead.Decimals = true, stats.Decimals(d.Value)
	return lead, verdictCell(d.Verdict)
}

func verdictCell(v results.Verdict) sheet.Cell {
	return sheet.Cell{Text: string(v), Class: "verdict " + string(v)}
}

func pValue(p float64) sheet.Cell { return sheet.Cell{Value: &p, Decimals: 3, Positive: true} }

func comparisonRow(s *results.Summary) []sheet.Cell {
	t := &s.Test
	versus, fresh, least := make([]sheet.Cell, 5), make([]sheet.Cell, 2), sheet.Cell{}
	if v := s.Versus; v != nil {
		versus[0], least = figure(v.Improvement, 2), detectable(v)
		if versus[2], versus[4] = differenceCells(v.Success); v.Return.Interval != nil {
			versus[1], versus[3] = pValue(v.Return.P), pValue(v.Success.P)
		}
	}
	if t.CanBeStale > 0 {
		fresh = []sheet.Cell{figure(t.Fresh, 1), count(t.CanBeStale)}
	}
	size := []sheet.Cell{count(t.Questions), count(t.Episodes), count(t.Seeds), least}
	return slices.Concat([]sheet.Cell{ranged(t.IQM.Value, t.IQM.Interval)}, versus, fresh, size)
}

func (p *page) leaderboardPlot(group []results.Summary) chart.Figure {
	columns := []chart.Column{{Name: "return"}, {Name: "success"}, {Name: "return vs best rule", Zero: true}}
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
	return chart.Intervals(p.policyKeys(group), columns...)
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
		plot: func(group []results.Summary) chart.Figure {
			keys := p.policyKeys(group)
			dots := make([]chart.Dot, len(group))
			for i, s := range group {
				dots[i] = chart.Dot{Key: keys[i], X: s.Test.Tokens, Y: s.Test.Success, Competes: s.Role != policy.ReferenceRole}
			}
			return chart.Scatter("tokens", "success", dots)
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
	p.plotAlong("along", "Success", func(s results.Step) *results.Estimate { return &s.Success })
	if slices.ContainsFunc(p.Policies, func(s results.Summary) bool { return len(s.Test.Along) > 0 && s.Test.Along[0].World != nil }) {
		p.plotAlong("along-progress", "Progress", func(s results.Step) *results.Estimate { return &s.World.Progress })
		p.plotAlong("along-steps", "Steps", func(s results.Step) *results.Estimate { return &s.World.Steps })
		p.plotAlong("along-tokens", "Tokens", func(s results.Step) *results.Estimate { return &s.World.Tokens })
	}
}

func (p *page) plotAlong(id, title string, measure func(results.Step) *results.Estimate) {
	name := strings.ToLower(title)
	s := p.section(id, title+" along the stream", title+" in each tenth of an episode's tasks or questions, with 95% intervals.")
	table := sheet.Table{Head: []string{"policy", "position", name}}
	for _, group := range p.groups {
		var lines []line
		for _, summary := range group {
			var points []chart.Point
			for _, step := range summary.Test.Along {
				if id != "along" && step.World == nil { // another stream of the run
					continue
				}
				e := measure(step)
				points = append(points, chart.Point{X: step.Position, Value: value(e.Value, e.Interval)})
				table.Rows = append(table.Rows, []sheet.Cell{{Text: summary.Name}, figure(step.Position, 1), ranged(e.Value, e.Interval)})
			}
			if len(points) > 1 {
				lines = append(lines, line{summary.Policy, nil, summary.Role, summary.Test.Return, [][]chart.Point{points}})
			}
		}
		if lines != nil {
			p.add(s, panel{Title: p.title(group[0].Group)}, func() chart.Figure {
				return chart.Lines(chart.Panel{X: "tasks or questions so far", Y: name, Series: p.styled(lines)[0], Bands: true})
			})
			s.define("Axes", p.columnTerms(s.ID, []string{name})...)
		}
	}
	p.save(s.ID, table)
}
