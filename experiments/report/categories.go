package report

import (
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// addCategories shows success in a grid, and saves a table with a row for each of its cells.
func (p *page) addCategories() {
	s := p.section("categories", "Success by category",
		"Success on each category of question or family of task, with the best in bold. The number of questions follows each name.")
	table := sheet.Table{Head: []string{"policy", "category", "questions", "return", "success"}}
	var latex []byte
	for _, group := range p.groups {
		for _, summary := range group {
			for _, c := range summary.Test.Categories {
				table.Rows = append(table.Rows, []sheet.Cell{
					{Text: summary.Name}, {Text: c.Name}, count(c.Questions), figure(c.Return, 3), ranged(c.Success.Value, c.Success.Interval),
				})
			}
		}
		categories := group[0].Test.Categories
		if len(categories) == 0 {
			continue
		}
		grid := p.categoryGrid(slices.DeleteFunc(slices.Clone(group), unmeasured))
		content := panel{Title: p.title(group[0].Group), Table: grid, Grid: true}
		content.latex = paperGrid(content.Title, grid)
		if len(grid.Head) > max(12, len(grid.Rows)) { // a page has more room downwards
			content.Table = transposed(grid, "category")
		}
		if len(categories) > 30 {
			content.Folded = fmt.Sprint(len(categories), " categories")
		}
		p.add(s, content, nil)
		p.defineCategories(s, group[0])
		latex = append(latex, content.latex...)
	}
	if p.save(s.ID, table); latex != nil {
		p.files["tables/"+s.ID+".tex"] = latex
		s.define("Columns", term{Word: "success", Meaning: p.successMeaning()}, term{Word: "overall", Meaning: "Over all questions."})
	}
}

func (p *page) categoryGrid(group []results.Summary) sheet.Table {
	grid, columns := sheet.Table{Head: []string{"policy"}}, map[string]int{}
	for _, c := range group[0].Test.Categories {
		columns[c.Name] = len(grid.Head)
		grid.Head = append(grid.Head, fmt.Sprintf("%s (%d)", c.Name, c.Questions))
	}
	grid.Head = append(grid.Head, fmt.Sprintf("overall (%d)", group[0].Test.Questions))
	shaded := func(success float64, interval *results.Interval) sheet.Cell {
		cell := ranged(success, interval)
		cell.Decimals, cell.Shade = 2, success
		return cell
	}
	for _, s := range group {
		row := make([]sheet.Cell, len(grid.Head))
		row[0], row[len(row)-1] = p.policyCell(&s), shaded(s.Test.Success, s.Test.Intervals.Success)
		if !s.Competes() { // which is why its figures are not bold
			row[0].Text += " (reference)"
		}
		for _, c := range s.Test.Categories {
			if column, shown := columns[c.Name]; shown {
				row[column] = shaded(c.Success.Value, c.Success.Interval)
			}
		}
		grid.Rows = append(grid.Rows, row)
	}
	for column := range grid.Head {
		grid.MarkBest(column, 1, func(row int) bool { return group[row].Competes() })
	}
	return grid
}

// paperGrid is the grid as LaTeX that fits a page: without intervals, and in several tabulars if need be.
func paperGrid(title string, grid sheet.Table) (latex []byte) {
	const mostColumns = 6
	for first := 1; first < len(grid.Head); first += mostColumns {
		end := min(first+mostColumns, len(grid.Head))
		part := sheet.Table{Head: slices.Concat(grid.Head[:1], grid.Head[first:end])}
		for _, row := range grid.Rows {
			row = slices.Concat(row[:1], row[first:end])
			for i := range row {
				row[i].Interval = nil
			}
			part.Rows = append(part.Rows, row)
		}
		latex = fmt.Appendf(latex, "%% Success by category: %s\n%s\n", sheet.EscapeLaTeX(title), part.LaTeX())
	}
	return latex
}

// transposed turns a table whose first column names its rows.
func transposed(t sheet.Table, corner string) sheet.Table {
	turned := sheet.Table{Head: []string{corner}}
	for _, name := range t.Head[1:] {
		turned.Rows = append(turned.Rows, []sheet.Cell{{Text: name}})
	}
	for _, row := range t.Rows {
		turned.Head = append(turned.Head, row[0].Text)
		for i, cell := range row[1:] {
			turned.Rows[i] = append(turned.Rows[i], cell)
		}
	}
	return turned
}
