package chart

import (
	"bytes"
	"html"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
)

// A Figure is plots under a legend, which can be drawn in several ways.
type Figure struct {
	height vg.Length // of one plot
	legend []Key
	plots  func(layout) []*plot.Plot
}

// A layout is the room that a figure has.
type layout struct {
	width   vg.Length
	stacked bool    // one plot under another, not beside it
	name    int     // the most characters of one
	steps   float64 // the most between the ticks of an x axis
}

var (
	wide   = layout{width: 600, name: 30, steps: 6.5}
	narrow = layout{width: 290, stacked: true, name: 18, steps: 5.5}
)

// SVG draws the figure for a page or a paper, with a description for screen readers.
func (f Figure) SVG(description string) []byte { return f.svg(wide, description) }

// NarrowSVG draws the figure for a phone.
func (f Figure) NarrowSVG(description string) []byte { return f.svg(narrow, description) }

func (f Figure) svg(l layout, description string) []byte {
	svg := vgsvg.New(f.size(l))
	f.draw(draw.New(svg), l)
	var b bytes.Buffer
	_, _ = svg.WriteTo(&b) // a buffer cannot fail
	// The font is named once, with others of the same metrics for machines that lack it.
	out := bytes.ReplaceAll(b.Bytes(), []byte(`style="font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`), []byte(`style="`))
	_, out, _ = bytes.Cut(out, []byte("<svg "))
	return append([]byte(`<svg role="img" aria-label="`+html.EscapeString(label.Line(description))+`" font-family="Liberation Sans,Arial,Helvetica,sans-serif" `), out...)
}

func (f Figure) size(l layout) (width, height vg.Length) {
	_, height = l.place(f.legend)
	if l.stacked {
		return l.width, height + f.height*vg.Length(len(f.plots(l))) + 2*margin
	}
	return l.width, height + f.height + 2*margin
}

func (f Figure) draw(c draw.Canvas, l layout) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -2*margin, margin, -margin)
	places, legendHeight := l.place(f.legend)
	for i, key := range f.legend {
		at := vg.Point{X: c.Min.X + places[i].X, Y: c.Max.Y - places[i].Y}
		if key.Dashed {
			c.StrokeLine2(key.line(1.2), at.X-2, at.Y, at.X+15, at.Y)
		} else if key.Shape == nil {
			c.StrokeLine2(key.line(6), at.X+1, at.Y, at.X+13, at.Y)
		}
		key.mark(c, at.Add(vg.Point{X: 7}), 3)
		c.FillText(lettering(9), at.Add(vg.Point{X: 18}), label.Shorten(key.Name, legendName))
	}
	rows := [][]*plot.Plot{f.plots(l)}
	if l.stacked {
		rows = slices.Collect(slices.Chunk(rows[0], 1))
	}
	tiles := plot.Align(rows, draw.Tiles{Rows: len(rows), Cols: len(rows[0]), PadX: 18, PadY: 10}, draw.Crop(c, 0, 0, 0, -legendHeight))
	for i, row := range rows {
		for j, p := range row {
			p.Draw(tiles[i][j])
		}
	}
}

const legendName = 44 // the most characters

// place flows a legend's keys into lines, measured down from its top left.
func (l layout) place(legend []Key) (places []vg.Point, height vg.Length) {
	at := vg.Point{Y: rowHeight / 2}
	for _, key := range legend {
		room := 32 + lettering(9).Width(label.Shorten(key.Name, legendName))
		if at.X > 0 && at.X+room > l.width-2*margin {
			at = vg.Point{Y: at.Y + rowHeight}
		}
		places, height = append(places, at), at.Y+rowHeight
		at.X += room
	}
	return places, height
}
