package chart

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
)

// A Value is a figure and, unless it is nil, a range around it.
type Value struct {
	Mean  float64
	Range *[2]float64
}

func (v Value) ends() (low, high float64) {
	if v.Range == nil {
		return v.Mean, v.Mean
	}
	return v.Range[0], v.Range[1]
}

// A Column is one panel of Intervals, with a value for each row.
type Column struct {
	Name   string
	Values []Value
	Zero   bool // draw a line at 0
}

// rowPlot returns a plot with a line for each name, from the top down.
func (l layout) rowPlot(x string, names []string, labelled bool) *plot.Plot {
	p := l.newPlot(x, "")
	var ticks plot.ConstantTicks
	for i, name := range names {
		if labelled {
			ticks = append(ticks, plot.Tick{Value: -float64(i), Label: label.Shorten(name, l.name) + " "})
		}
	}
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0.4-float64(len(names)), 0.6, ticks
	p.Y.Width, p.Y.Tick.Width, p.Y.Tick.Length, p.Y.Padding = 0, 0, 0, 3
	return p
}

func rowsHeight(rows int) vg.Length { return vg.Length(36 + rowHeight*rows) }

// Intervals draws a dot and its interval for each row in each column.
func Intervals(rows []Key, columns ...Column) Figure {
	return Figure{rowsHeight(len(rows)), nil, func(l layout) []*plot.Plot { return l.intervals(rows, columns) }}
}

func (l layout) intervals(rows []Key, columns []Column) (plots []*plot.Plot) {
	l.steps = 4.9
	var names []string
	for _, row := range rows {
		names = append(names, row.Name)
	}
	for i, column := range columns {
		p := l.rowPlot(column.Name, names, i == 0 || l.stacked)
		for _, v := range column.Values {
			low, high := v.ends()
			cover(&p.X, low, high)
		}
		if column.Zero {
			cover(&p.X, 0)
		}
		pad(&p.X, 0.05)
		p.Add(grid(false), painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
			if column.Zero {
				c.StrokeLines(Style{Colour: Ink, Dashed: true}.line(0.6), []vg.Point{at(0, p.Y.Min), at(0, p.Y.Max)})
			}
			for row, v := range column.Values {
				y := -float64(row)
				low, high := v.ends()
				c.StrokeLines(Style{Colour: gridGrey}.line(0.5), []vg.Point{at(p.X.Min, y), at(p.X.Max, y)})
				c.StrokeLines(rows[row].line(1.3), []vg.Point{at(low, y), at(high, y)})
				rows[row].mark(c, at(v.Mean, y), 2.8)
			}
		}))
		plots = append(plots, p)
	}
	return plots
}

// Shares draws a bar for each name, split among the parts in proportion to its amounts.
func Shares(x string, names []string, parts []Key, amounts [][]float64) Figure {
	bars := painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		for row, own := range amounts {
			var total, start float64
			for _, amount := range own {
				total += amount
			}
			for part, amount := range own {
				if y := -float64(row); amount > 0 {
					end := start + amount/total
					c.StrokeLines(parts[part].line(rowHeight-3.5), []vg.Point{at(start, y), at(end, y)})
					start = end
				}
			}
		}
	})
	var legend []Key
	for part, key := range parts {
		if slices.ContainsFunc(amounts, func(own []float64) bool { return own[part] > 0 }) {
			legend = append(legend, key)
		}
	}
	return Figure{rowsHeight(len(names)), legend, func(l layout) []*plot.Plot {
		p := l.rowPlot(x, names, true)
		p.X.Min, p.X.Max = 0, 1
		p.Add(bars)
		return []*plot.Plot{p}
	}}
}
