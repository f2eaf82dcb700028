package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
)

// A Dot is a named point.
type Dot struct {
	Key
	X, Y float64
	// Competes says that the dot may be on the frontier.
	Competes bool
}

// Scatter draws named dots, and the frontier of those that no other beats with
// less x and more y. Earlier dots get the better places for their names.
func Scatter(x, y string, dots []Dot) Figure {
	return Figure{260, []Key{front}, func(l layout) []*plot.Plot { return []*plot.Plot{l.scatter(x, y, dots)} }}
}

var front = Key{"frontier", Style{Colour: Grey, Dashed: true}}

func (l layout) scatter(x, y string, dots []Dot) *plot.Plot {
	p := l.newPlot(x, y)
	for _, d := range dots {
		cover(&p.X, d.X)
		cover(&p.Y, d.Y)
	}
	pad(&p.X, 0.08)
	pad(&p.Y, 0.07)
	p.Add(grid(true), painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		var steps []vg.Point
		for _, d := range frontier(dots) {
			steps = append(steps, at(d.X, d.Y))
		}
		c.StrokeLines(front.line(0.7), steps)
		var taken []vg.Rectangle
		for _, d := range dots {
			taken = append(taken, around(at(d.X, d.Y), 3.5, 3.5))
		}
		for _, d := range dots {
			taken = append(taken, name(c, label.Shorten(d.Name, l.name), at(d.X, d.Y), taken))
		}
		for _, d := range slices.Backward(dots) {
			d.mark(c, at(d.X, d.Y), 3)
		}
	}))
	return p
}

func frontier(dots []Dot) (best []Dot) {
	for _, d := range slices.SortedFunc(slices.Values(dots), func(a, b Dot) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(b.Y, a.Y)) }) {
		if d.Competes && (best == nil || d.Y > best[len(best)-1].Y) {
			best = append(best, d)
		}
	}
	return best
}

func around(centre vg.Point, x, y vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: centre.Sub(vg.Point{X: x, Y: y}), Max: centre.Add(vg.Point{X: x, Y: y})}
}

// name writes text in the nearest free place to a dot, if there is one, and returns that place.
func name(c draw.Canvas, text string, dot vg.Point, taken []vg.Rectangle) vg.Rectangle {
	style := lettering(8)
	half := style.Width(text) / 2
	for try := range 100 {
		lines, side := vg.Length((try+2)/4), vg.Length(1-try%2*2)
		if try/2%2 == 0 {
			lines = -lines
		}
		edge := dot.Add(vg.Point{X: side * (5 + min(12, 4*max(lines, -lines))), Y: 4.5 * lines})
		box := around(edge.Add(vg.Point{X: side * half}), half+1, 4.4)
		overlaps := func(r vg.Rectangle) bool {
			return box.Min.X < r.Max.X && r.Min.X < box.Max.X && box.Min.Y < r.Max.Y && r.Min.Y < box.Max.Y
		}
		if c.Contains(box.Min) && c.Contains(box.Max) && !slices.ContainsFunc(taken, overlaps) {
			if lines != 0 {
				c.StrokeLines(Style{Colour: Grey}.line(0.3), []vg.Point{dot, edge})
			}
			c.FillText(style, vg.Point{X: box.Min.X + 1, Y: edge.Y}, text)
			return box
		}
	}
	return vg.Rectangle{}
}
