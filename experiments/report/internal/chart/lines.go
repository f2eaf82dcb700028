package chart

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
)

// MostNamed is how many lines a plot can tell apart.
const MostNamed = 10

// A Point is a value at a place on the x axis.
type Point struct {
	X float64
	Value
}

// A Series is a line, with its points in the order they are joined.
type Series struct {
	Key
	Points []Point
	// Level, if set, is drawn right across in place of points.
	Level *float64
}

// A Panel is one plot of Lines. Its first series is drawn on top.
type Panel struct {
	X, Y   string
	Series []Series
	// Names, if set, label the x axis at 0, 1, 2 and so on.
	Names []string
	// Swept says that x holds chosen values, which get a tick each if they are
	// few, and a logarithmic axis if they are far apart.
	Swept bool
	// Bands shows ranges as areas, not bars. Loose leaves points unjoined.
	Bands, Loose bool
}

// Lines draws panels side by side, with the first one's series as the legend.
func Lines(panels ...Panel) Figure {
	var legend []Key
	for _, s := range panels[0].Series {
		if !slices.ContainsFunc(legend, func(k Key) bool { return k.Name == s.Name }) {
			legend = append(legend, s.Key)
		}
	}
	return Figure{210, legend, func(l layout) []*plot.Plot { return l.lines(panels) }}
}

func (l layout) lines(panels []Panel) (plots []*plot.Plot) {
	for _, panel := range panels {
		p := l.newPlot(panel.X, panel.Y)
		places := map[float64]bool{}
		for _, s := range panel.Series {
			if s.Level != nil {
				cover(&p.Y, *s.Level)
			}
			for _, point := range s.Points {
				low, high := point.ends()
				cover(&p.X, point.X)
				cover(&p.Y, low, high)
				places[point.X] = true
			}
		}
		pad(&p.Y, 0.05)
		panel.scale(&p.X, slices.Sorted(maps.Keys(places)))
		p.Add(grid(true), painter(panel.paint))
		plots = append(plots, p)
	}
	return plots
}

func (panel Panel) scale(x *plot.Axis, places []float64) {
	var ticks plot.ConstantTicks
	if panel.Names != nil {
		for i, name := range panel.Names {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: label.Shorten(name, max(4, 46/len(panel.Names)))})
		}
		x.Min, x.Max, x.Tick.Marker = -0.5, float64(len(ticks))-0.5, ticks
		return
	}
	if !panel.Swept || x.Min <= 0 || x.Max < 8*x.Min {
		pad(x, 0.03)
		return
	}
	room := math.Pow(x.Max/x.Min, 0.04)
	x.Min, x.Max, x.Scale = x.Min/room, x.Max*room, plot.LogScale{}
	if len(places) > 6 {
		places = nil
		for power := int(math.Floor(math.Log10(x.Min))); math.Pow10(power) <= x.Max; power++ {
			places = append(places, math.Pow10(power), 3*math.Pow10(power))
		}
	}
	for _, at := range places {
		if x.Min <= at && at <= x.Max {
			ticks = append(ticks, plot.Tick{Value: at, Label: plain(at)})
		}
	}
	x.Tick.Marker = ticks
	x.Label.Text += " (log scale)"
}

func (panel Panel) paint(c draw.Canvas, at func(x, y float64) vg.Point) {
	for i, s := range slices.Backward(panel.Series) {
		if s.Level != nil {
			y := at(1, *s.Level).Y
			c.StrokeLine2(s.line(1.2), c.Min.X, y, c.Max.X, y)
			continue
		}
		var dodge vg.Point // keeps bars at one x from hiding each other
		if panel.Swept && !panel.Loose && s.Shape != nil {
			dodge.X = 1.6 * vg.Length(float64(i)-float64(min(len(panel.Series), MostNamed)-1)/2)
		}
		var line, lows, highs []vg.Point
		for _, p := range s.Points {
			low, high := p.ends()
			line = append(line, at(p.X, p.Mean).Add(dodge))
			lows, highs = append(lows, at(p.X, low).Add(dodge)), append(highs, at(p.X, high).Add(dodge))
		}
		tint := s.Colour
		if panel.Bands && s.Shape != nil {
			tint.A = 28
			slices.Reverse(highs)
			c.FillPolygon(tint, append(lows, highs...))
		} else if !panel.Loose && s.Shape != nil {
			tint.A = 130
			for i := range line {
				c.StrokeLines(Style{Colour: tint}.line(0.8), []vg.Point{lows[i], highs[i]})
			}
		}
		weight, shown := vg.Length(1.4), s.Style
		if s.Shape == nil {
			if weight = 0.9; panel.Loose || len(line) == 1 {
				shown.Shape = draw.CircleGlyph{}
			}
		}
		if !panel.Loose {
			c.StrokeLines(s.line(weight), line)
		}
		for i, point := range line {
			if panel.Loose || i%(1+len(line)/16) == 0 {
				shown.mark(c, point, 2.4)
			}
		}
	}
}
