package report

import (
	"cmp"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// A topic is a table with a row for each policy, and perhaps a plot of it.
type topic struct {
	head []string
	// row returns a policy's cells, or nil to leave it out.
	row  func(*results.Summary) []sheet.Cell
	plot func(group []results.Summary) chart.Figure
	// best holds 1 for a column whose highest figure is bold, and -1 for its lowest.
	best map[string]float64
	// unshown are the columns that only the files have.
	unshown []string
	// note, if set, gives the text under a group's table.
	note func(group []results.Summary) string
	// folded hides the table behind the plot until it is asked for, and tableFirst puts it above.
	folded, tableFirst bool
	// csvNames are the headings that scripts know some columns of the saved CSV by.
	csvNames map[string]string
	// everyone keeps the rows of the policies that have no measured score.
	everyone bool
}

// addTopic gives a section a panel for each group, and saves one table of them all.
func (p *page) addTopic(s *section, t topic) {
	keys := sweptKeys(p.Policies)
	several := slices.ContainsFunc(p.Policies, func(s results.Summary) bool { return s.Stream != "" })
	all := sheet.Table{Head: slices.Concat([]string{"stream"}, keys, []string{"stage", "policy"}, t.head)}
	keyed := sheet.Table{Head: slices.Clone(all.Head)} // for scripts, so its streams are as in results.json
	for i, name := range keyed.Head {
		keyed.Head[i] = cmp.Or(t.csvNames[name], name)
	}
	for _, group := range p.groups {
		own, shown := p.topicTable(t, group)
		if shown == nil {
			continue
		}
		g := shown[0].Group
		if several {
			g.Stream = p.streamName(g)
		}
		for _, row := range own.Rows {
			all.Rows = append(all.Rows, append(groupCells(g, keys), row...))
			keyed.Rows = append(keyed.Rows, append(groupCells(shown[0].Group, keys), row...))
		}
		content := panel{Title: p.title(g), Table: own.Without(t.unshown...), TableFirst: t.tableFirst}
		if t.folded {
			content.Folded = "Table"
		}
		if t.note != nil {
			content.Note = t.note(shown)
		}
		if shown = slices.DeleteFunc(shown, unmeasured); t.plot == nil || len(shown) == 0 {
			p.add(s, content, nil)
		} else {
			p.add(s, content, func() chart.Figure { return t.plot(shown) })
		}
	}
	if p.save(s.ID, all); all.Rows != nil {
		p.files["tables/"+s.ID+".csv"] = keyed.Trimmed().CSV()
	}
}

// topicTable returns a group's table, and the policies that have a row in it.
func (p *page) topicTable(t topic, group []results.Summary) (table sheet.Table, shown []results.Summary) {
	table.Head = append([]string{"policy"}, t.head...)
	winner := winnerOf(group)
	for _, summary := range group {
		if cells := t.row(&summary); cells != nil && (t.everyone || !unmeasured(summary)) {
			name := p.policyCell(&summary)
			name.Strong = t.everyone && winner.lead != nil && winner.Name == summary.Name
			table.Rows, shown = append(table.Rows, append([]sheet.Cell{name}, cells...)), append(shown, summary)
		}
	}
	for column, name := range table.Head {
		if sign := t.best[name]; sign != 0 {
			table.MarkBest(column, sign, func(row int) bool { return shown[row].Competes() })
		}
	}
	return table, shown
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
	return append(cells, count(g.Stage))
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

func count(n int) sheet.Cell { return figure(float64(n), 0) }

func ranged(x float64, interval *results.Interval) sheet.Cell {
	return sheet.Cell{Value: &x, Interval: (*[2]float64)(interval), Decimals: 3}
}

func value(x float64, interval *results.Interval) chart.Value {
	return chart.Value{Mean: x, Range: (*[2]float64)(interval)}
}
