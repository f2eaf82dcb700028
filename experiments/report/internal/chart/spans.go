package chart

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Span is a stretch of the x axis, with marks on it.
type Span struct {
	Kind       int // its place among the kinds
	Start, End int
	Marks      []int
	Stressed   bool
}

// SpanLabels names the parts of a plot of spans.
type SpanLabels struct {
	X, Y, Mark, Stress string
	Kinds              []Key
}

// Spans packs spans, given in order of their start, into lanes. Those of no
// length go in a strip below. A stressed span starts with a dot.
func Spans(labels SpanLabels, from, to int, spans []Span) Figure {
	lanes, count := pack(spans)
	strip := -max(1.5, float64(count)/24)
	mark, stress := Key{labels.Mark, Style{Colour: Ink, Shape: draw.PlusGlyph{}}}, Key{labels.Stress, Style{Colour: Ink, Shape: draw.RingGlyph{}}}
	paint := painter(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		thickness := min(8, 0.7*(at(0, 1).Y-at(0, 0).Y))
		bars, marks := make([]vg.Path, len(labels.Kinds)), vg.Path{}
		var stressed []vg.Point
		ticked, marked := map[[2]int]bool{}, map[[2]int]bool{} // thousands may share a few hundred places
		for i, s := range spans {
			y := float64(lanes[i])
			if lanes[i] == 0 {
				y = strip
			}
			start, end := at(float64(s.Start), y), at(float64(s.End), y)
			end.X = max(end.X-0.6, start.X+0.5)
			if lanes[i] == 0 {
				if place := [2]int{s.Kind, int(start.X)}; !ticked[place] {
					ticked[place] = true
					c.StrokeLine2(labels.Kinds[s.Kind].line(0.8), start.X, start.Y-4, start.X, start.Y+4)
				}
			} else {
				segment(&bars[s.Kind], start, end)
			}
			for _, x := range s.Marks {
				point, arm := at(float64(x), y), min(2, max(1, thickness/2))
				if place := [2]int{lanes[i], int(point.X)}; !marked[place] {
					marked[place] = true
					segment(&marks, point.Sub(vg.Point{Y: arm}), point.Add(vg.Point{Y: arm}))
					segment(&marks, point.Sub(vg.Point{X: arm}), point.Add(vg.Point{X: arm}))
				}
			}
			if s.Stressed {
				stressed = append(stressed, start)
			}
		}
		for kind, path := range bars {
			c.SetLineStyle(labels.Kinds[kind].line(thickness))
			c.Stroke(path)
		}
		c.SetLineStyle(mark.line(0.5))
		c.Stroke(marks)
		for _, point := range stressed {
			stress.mark(c, point, 2)
		}
	})
	return Figure{vg.Length(min(300, 90+6*count)), slices.Concat(labels.Kinds, []Key{mark, stress}), func(l layout) []*plot.Plot {
		p := l.newPlot(labels.X, labels.Y)
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = float64(from), float64(max(to, from+1)), 2*strip, float64(count)+1
		p.Y.Tick.Marker = plot.TickerFunc(func(_, high float64) []plot.Tick { return roundTicks(0, max(high, 4), 7.5) })
		p.Add(paint)
		return []*plot.Plot{p}
	}}
}

func segment(path *vg.Path, from, to vg.Point) {
	path.Move(from)
	path.Line(to)
}

// pack gives each span of some length the lowest free lane, from 1.
func pack(spans []Span) (lanes []int, count int) {
	var ends []int
	lanes = make([]int, len(spans))
	for i, s := range spans {
		if s.End > s.Start {
			free := slices.IndexFunc(ends, func(end int) bool { return end <= s.Start })
			if free < 0 {
				free, ends = len(ends), append(ends, 0)
			}
			lanes[i], ends[free] = free+1, s.End
		}
	}
	return lanes, len(ends)
}
