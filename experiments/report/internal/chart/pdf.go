package chart

import (
	"bytes"
	"image"
	"image/color"
	"math"
	"strings"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// PDF draws the figure for a paper, with its font embedded.
func (f Figure) PDF() ([]byte, error) {
	width, height := f.size(wide)
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()}})
	doc.SetCreationDate(time.Unix(0, 0).UTC()) // so that the same run gives the same bytes
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetCatalogSort(true)
	doc.AddUTF8FontFromBytes("LiberationSans", "", bytes.Clone(liberationsansregular.TTF)) // it writes to them
	doc.SetFont("LiberationSans", "", 9)
	doc.AddPage()
	f.draw(draw.NewCanvas(pdfCanvas{doc, height.Points()}, width, height), wide)
	var b bytes.Buffer
	err := doc.Output(&b)
	return b.Bytes(), err
}

// A pdfCanvas is a vg.Canvas that embeds only the letters used, where gonum's own
// embeds a whole font in each file and garbles all text beyond ASCII. In fpdf, y runs downwards.
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height float64
}

func (c pdfCanvas) at(p vg.Point) (x, y float64) { return p.X.Points(), c.height - p.Y.Points() }

func (c pdfCanvas) SetLineWidth(w vg.Length) { c.doc.SetLineWidth(w.Points()) }

func (c pdfCanvas) SetLineDash(pattern []vg.Length, offset vg.Length) {
	dashes := make([]float64, len(pattern))
	for i, dash := range pattern {
		dashes[i] = dash.Points()
	}
	c.doc.SetDashPattern(dashes, offset.Points())
}

func (c pdfCanvas) SetColor(colour color.Color) {
	if colour == nil {
		colour = color.Black
	}
	n := color.NRGBAModel.Convert(colour).(color.NRGBA)
	r, g, b := int(n.R), int(n.G), int(n.B)
	c.doc.SetDrawColor(r, g, b)
	c.doc.SetFillColor(r, g, b)
	c.doc.SetTextColor(r, g, b)
	c.doc.SetAlpha(float64(n.A)/255, "Normal")
}

func (c pdfCanvas) Rotate(radians float64) { c.doc.TransformRotate(radians*180/math.Pi, 0, c.height) }
func (c pdfCanvas) Translate(p vg.Point)   { c.doc.TransformTranslate(p.X.Points(), -p.Y.Points()) }
func (c pdfCanvas) Scale(x, y float64)     { c.doc.TransformScale(100*x, 100*y, 0, c.height) }
func (c pdfCanvas) Push()                  { c.doc.TransformBegin() }
func (c pdfCanvas) Pop()                   { c.doc.TransformEnd() }
func (c pdfCanvas) Fill(p vg.Path)         { c.path(p, "F") }

func (c pdfCanvas) Stroke(p vg.Path) {
	if c.doc.GetLineWidth() > 0 {
		c.path(p, "D")
	}
}

// path draws straight lines, or the whole circle of a glyph. Charts have no other curves.
func (c pdfCanvas) path(p vg.Path, style string) {
	if len(p) > 1 && p[1].Type == vg.ArcComp {
		x, y := c.at(p[1].Pos)
		c.doc.Circle(x, y, p[1].Radius.Points(), style)
		return
	}
	for _, step := range p {
		switch step.Type {
		case vg.MoveComp:
			c.doc.MoveTo(c.at(step.Pos))
		case vg.LineComp:
			c.doc.LineTo(c.at(step.Pos))
		case vg.CloseComp:
			c.doc.ClosePath()
		}
	}
	if len(p) > 0 {
		c.doc.DrawPath(style)
	}
}

// FillString puts a question mark for each letter that the font lacks.
func (c pdfCanvas) FillString(face font.Face, p vg.Point, text string) {
	x, y := c.at(p)
	c.doc.SetFontSize(face.Font.Size.Points())
	c.doc.Text(x, y, strings.Map(func(r rune) rune {
		if glyph, _ := face.Face.GlyphIndex(nil, r); glyph == 0 {
			return '?'
		}
		return r
	}, text))
}

// DrawImage does nothing, since charts have no images.
func (pdfCanvas) DrawImage(vg.Rectangle, image.Image) {}
