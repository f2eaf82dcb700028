package report

import (
	"cmp"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

// A topic is a table with a row for each policy, and perhaps a plot of it.
type topic struct {
	head []string
	// row returns a policy's cells, or nil to leave it out.
	row  func(*results.Summary) []sheet.Cell
	plot func(group []results.Summary) []byte
	// folded hides the table behind the plot until it is asked for.
	folded bool
	// everyone keeps the rows of the policies that have no measured score.
	everyone bool
}

// addTopic gives a section a panel for each group, and saves one table of them all.
func (p *page) addTopic(s *section, t topic) {
	keys := sweptKeys(p.Policies)
	all := sheet.Table{Head: slices.Concat([]string{"stream"}, keys, []string{"stage", "policy"}, t.head)}
	for _, group := range p.groups {
		own := sheet.Table{Head: all.Head[len(keys)+2:]}
		var shown []results.Summary
		for _, summary := range group {
			if cells := t.row(&summary); cells != nil && (t.everyone || !unmeasured(summary)) {
				cells = append([]sheet.Cell{{Text: summary.Policy, Strong: summary.BestRule}}, cells...)
				own.Rows, shown = append(own.Rows, cells), append(shown, summary)
				all.Rows = append(all.Rows, append(groupCells(summary.Group, keys), cells...))
			}
		}
		if shown == nil {
			continue
		}
		content := panel{Title: shown[0].Title(), Table: own}
		if t.folded {
			content.Folded = "Table"
		}
		if shown = slices.DeleteFunc(shown, unmeasured); t.plot == nil || len(shown) == 0 {
			p.add(s, content, nil)
		} else {
			p.add(s, content, func() []byte { return t.plot(shown) })
		}
	}
	p.save(s.ID, all)
}

func groupCells(g results.Group, keys []string) []sheet.Cell {
	cells := []sheet.Cell{{Text: g.Stream}}
	for _, key := range keys {
		value, _ := setting(g.Point, key)
		cells = append(cells, sheet.Cell{Text: value})
	}
	if g.Stage == 0 {
		return append(cells, sheet.Cell{})
	}
	return append(cells, figure(float64(g.Stage), 0))
}

// distinct returns the names that items have, in order of first appearance.
func distinct[T any](items []T, names func(T) []string) (found []string) {
	seen := map[string]bool{}
	for _, item := range items {
		for _, name := range names(item) {
			if !seen[name] {
				seen[name], found = true, append(found, name)
			}
		}
	}
	return found
}

func figure(x float64, decimals int) sheet.Cell { return sheet.Cell{Value: &x, Decimals: decimals} }

func ranged(x float64, interval *results.Interval) sheet.Cell {
	return sheet.Cell{Value: &x, Interval: (*[2]float64)(interval), Decimals: 3}
}

func value(x float64, interval *results.Interval) chart.Value {
	return chart.Value{Mean: x, Range: (*[2]float64)(interval)}
}

func policyNames(group []results.Summary) (names []string) {
	for _, s := range group {
		names = append(names, s.Policy)
	}
	return names
}

var roleKeys = []chart.Key{
	{Name: string(policy.LearnedRole), Style: chart.Styles[0]},
	{Name: string(policy.SupervisedRole), Style: chart.Styles[2]},
	{Name: string(policy.RuleRole), Style: chart.Styles[1]},
	{Name: string(results.ContestantRole), Style: chart.Styles[4]},
	{Name: string(policy.ReferenceRole), Style: chart.Style{Colour: chart.Grey, Shape: chart.Styles[3].Shape}},
}

// byRole styles each policy of a group by its role.
func byRole(group []results.Summary) (policies, legend []chart.Key) {
	policies = make([]chart.Key, len(group))
	for i, s := range group {
		policies[i] = chart.Key{Name: s.Policy, Style: chart.Styles[len(chart.Styles)-1]}
	}
	for _, role := range roleKeys {
		for i, s := range group {
			if string(s.Role) == role.Name {
				if policies[i].Style = role.Style; !slices.Contains(legend, role) {
					legend = append(legend, role)
				}
			}
		}
	}
	return policies, legend
}

// A line is a series before it has a style.
type line struct {
	name   string
	role   policy.Role
	score  float64 // decides which lines stand out
	points [][]chart.Point
}

// styled returns a series for each line in each of its panels. Where lines
// outnumber styles, the best of each role in turn get one, and the rest are grey.
func styled(lines []line) (panels [][]chart.Series) {
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(b.score, a.score) })
	turn, seen := map[string]int{}, map[policy.Role]int{}
	for _, l := range lines {
		if turn[l.name] = seen[l.role]; l.role == policy.ReferenceRole {
			turn[l.name] = len(lines)
		}
		seen[l.role]++
	}
	slices.SortStableFunc(lines, func(a, b line) int { return turn[a.name] - turn[b.name] })
	named := min(len(lines), len(chart.Styles))
	panels = make([][]chart.Series, len(lines[0].points))
	for i, l := range lines {
		key := chart.Key{Name: label.Count(len(lines)-named, "other"), Style: chart.Style{Colour: chart.Pale}}
		if i < named {
			key = chart.Key{Name: l.name, Style: chart.Styles[i]}
		}
		key.Dashed = l.role == policy.RuleRole && i < named
		for panel, points := range l.points {
			panels[panel] = append(panels[panel], chart.Series{Key: key, Points: points})
		}
	}
	return panels
}
