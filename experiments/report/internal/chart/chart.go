// Package chart draws the report's plots as SVG and PDF, in one style.
package chart

import (
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
)

// The greys. The page's dark theme replaces some of them by value.
var (
	Ink      = RGB(0x222222)
	Grey     = RGB(0x888888)
	Pale     = RGB(0xcccccc)
	gridGrey = RGB(0xebebeb)
)

// Colours are for series that must be told apart, on a light ground or a dark one.
// The first six are the colour-blind safe ones of Okabe and Ito.
var Colours = []color.NRGBA{
	RGB(0x0072b2), RGB(0xd55e00), RGB(0x009e73), RGB(0xcc79a7), RGB(0xe69f00), RGB(0x56b4e9), RGB(0x8a5cd6),
	RGB(0x9c6b30), RGB(0x7cae1e), RGB(0xe0287d), RGB(0x19c2b8), RGB(0xb03a3a), RGB(0x6b7fa8), RGB(0xf28e7c),
}

// Shapes go with Colours.
var Shapes = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}}

// RGB returns the colour of a number such as 0x0072b2.
func RGB(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

// A Style is a colour and a shape, so that neither has to tell series apart alone.
type Style struct {
	Colour color.NRGBA
	Shape  draw.GlyphDrawer
	Dashed bool
}

// Nth returns the style of the nth of some series that have none of their own.
func Nth(n int) Style { return Style{Colour: Colours[n%len(Colours)], Shape: Shapes[n%len(Shapes)]} }

func (s Style) line(width vg.Length) draw.LineStyle {
	line := draw.LineStyle{Color: s.Colour, Width: width}
	if s.Dashed {
		line.Dashes = []vg.Length{4, 2.5}
	}
	return line
}

func (s Style) mark(c draw.Canvas, at vg.Point, radius vg.Length) {
	if s.Shape != nil {
		c.SetColor(s.Colour)
		s.Shape.DrawGlyph(&c, draw.GlyphStyle{Color: s.Colour, Radius: radius}, at)
	}
}

// A Key is one item of a legend. Without a shape it is shown as a bar.
type Key struct {
	Name string
	Style
}

// Sizes, in points.
const (
	margin    = 8
	rowHeight = 14
)

func lettering(size vg.Length) text.Style {
	return text.Style{
		Color: Ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		YAlign: draw.YCenter, Handler: plot.DefaultTextHandler,
	}
}

func (l layout) newPlot(x, y string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text, p.Y.Label.Text = label.Shorten(x, 52), y
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = lettering(10).Font, lettering(9).Font
		axis.Label.Padding, axis.Tick.Length, axis.Padding = 5, 3, 0
		axis.Color, axis.Tick.Color = Grey, Grey
		axis.Tick.Marker = plot.TickerFunc(func(low, high float64) []plot.Tick { return roundTicks(low, high, 7.5) })
	}
	p.X.Tick.Marker = plot.TickerFunc(func(low, high float64) []plot.Tick { return roundTicks(low, high, l.steps) })
	return p
}

func grid(horizontal bool) *plotter.Grid {
	g := plotter.NewGrid()
	if g.Vertical.Color, g.Horizontal.Color = gridGrey, nil; horizontal {
		g.Horizontal.Color = gridGrey
	}
	return g
}

// roundTicks marks multiples of 1, 2 or 5 times a power of ten, in at most so many steps.
func roundTicks(low, high, steps float64) (ticks []plot.Tick) {
	power := math.Floor(math.Log10((high - low) / steps))
	step := math.Pow(10, power)
	for _, multiple := range []float64{1, 2, 5, 10} {
		if (high-low)/(step*multiple) <= steps {
			if step *= multiple; multiple == 10 {
				power++
			}
			break
		}
	}
	for i := range 8 {
		if at := (math.Ceil(low/step) + float64(i)) * step; at <= high+step/1e6 {
			ticks = append(ticks, plot.Tick{Value: at, Label: label.Number(at, max(0, -int(power)))})
		}
	}
	return ticks
}

func plain(x float64) string { return strconv.FormatFloat(x, 'g', 6, 64) }

// cover widens an axis to hold values.
func cover(axis *plot.Axis, values ...float64) {
	for _, v := range values {
		axis.Min, axis.Max = min(axis.Min, v), max(axis.Max, v)
	}
}

// pad leaves room at both ends of an axis.
func pad(axis *plot.Axis, share float64) {
	room := (axis.Max - axis.Min) * share
	if !(room > 1e-9) {
		room = 0.05 * max(1, math.Abs(axis.Max))
	}
	axis.Min, axis.Max = axis.Min-room, axis.Max+room
}

// A painter draws on a plot, and gets the function that places its data.
type painter func(c draw.Canvas, at func(x, y float64) vg.Point)

func (paint painter) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	paint(c, func(x, y float64) vg.Point { return vg.Point{X: toX(x), Y: toY(y)} })
}
