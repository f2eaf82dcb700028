package report

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
)

// mostPanels bounds each section of the page. The table files hold every group.
const mostPanels = 12

// A section is one topic, with a panel for each group.
type section struct {
	ID, Title, Lead string
	Panels          []panel
	Omitted         int // panels
	// Whole is its saved table, where no one panel shows all of that.
	Whole []download
	// Content is for the template of a section that is not made of panels alone.
	Content any
	// Glossaries define the words of its tables and plots.
	Glossaries []glossary
}

type panel struct {
	Title, Name  string // the name is for screen readers
	Plot, Narrow template.HTML
	Table        sheet.Table
	Note         string
	// Links lead to sampled questions.
	Links []sheet.Cell
	// Folded, if set, is the label of a fold that hides the table.
	Folded                string
	Grid                  bool // sets intervals under their figures, to fit many columns
	TableFirst            bool
	PlotFiles, TableFiles []download
	latex                 []byte // in place of the table's own
}

// A download is a file inside the page.
type download struct {
	Label, Name string
	Address     template.URL
}

func newDownload(label, name, media string, content []byte) download {
	return download{label, name, template.URL("data:" + media + ";base64," + base64.StdEncoding.EncodeToString(content))}
}

func (p *page) section(id, title, lead string) *section {
	s := &section{ID: id, Title: title, Lead: lead}
	p.Sections = append(p.Sections, s)
	return s
}

// add appends a panel if the section has room, and only then draws its plot, which may be nil.
func (p *page) add(s *section, content panel, plot func() chart.Figure) {
	if len(s.Panels) == mostPanels {
		s.Omitted++
		return
	}
	name := s.ID
	if s.Panels != nil {
		name = fmt.Sprint(s.ID, "-", len(s.Panels)+1)
	}
	content.Name = strings.TrimSuffix(s.Title+": "+content.Title, ": ")
	if plot != nil {
		figure, description := plot(), "Plot of "+content.Name+". "+s.Lead
		svg := figure.SVG(description)
		pdf, err := figure.PDF()
		p.files["plots/"+name+".svg"], p.files["plots/"+name+".pdf"], p.err = svg, pdf, cmp.Or(p.err, err)
		content.Plot, content.Narrow = template.HTML(svg), template.HTML(figure.NarrowSVG(description)) // the canvas escapes its text
		content.PlotFiles = []download{newDownload("SVG", name+".svg", "image/svg+xml", svg), newDownload("PDF", name+".pdf", "application/pdf", pdf)}
	}
	if content.Table = content.Table.Trimmed(); len(content.Table.Rows) > 0 {
		if content.latex == nil {
			content.latex = content.Table.LaTeX()
		}
		content.TableFiles = []download{
			newDownload("CSV", name+".csv", "text/csv", content.Table.CSV()),
			newDownload("Markdown", name+".md", "text/markdown", content.Table.Markdown()),
			newDownload("LaTeX", name+".tex", "application/x-tex", content.latex),
		}
		s.define("Columns", p.columnTerms(s.ID, content.Table.Head)...)
	}
	s.Panels = append(s.Panels, content)
}

// save adds a table's files, unless it is empty.
func (p *page) save(name string, t sheet.Table) {
	if t = t.Trimmed(); len(t.Rows) > 0 {
		name = "tables/" + name
		p.files[name+".csv"], p.files[name+".md"], p.files[name+".tex"] = t.CSV(), t.Markdown(), t.LaTeX()
	}
}

// offerWhole lets a section's saved table be downloaded, unless a panel's own is all of it or it would swell the page.
func (p *page) offerWhole(s *section) {
	const mostBytes = 1 << 20
	csv := p.files["tables/"+s.ID+".csv"]
	if csv == nil || len(csv) > mostBytes || len(s.Panels) == 1 && s.Panels[0].TableFiles != nil {
		return
	}
	s.Whole = []download{newDownload("CSV", s.ID+"-all.csv", "text/csv", csv)}
}

// addTable gives a section its one table, unless that is empty.
func (p *page) addTable(s *section, t sheet.Table) {
	if len(t.Rows) > 0 {
		p.add(s, panel{Table: t}, nil)
		p.save(s.ID, t)
	}
}

// Width estimates the pixels that the table needs, with its intervals beside their
// figures or under them. With less room, the style sheet turns each row into a card.
func (p panel) Width(beside bool) (pixels int) {
	const letter, small, padding, longestText = 7, 6, 18, 20
	for column, head := range p.Table.Head {
		widest := 0
		for word := range strings.FieldsFuncSeq(head, func(r rune) bool { return r == ' ' || r == '-' }) {
			widest = max(widest, letter*(1+uniseg.StringWidth(word)))
		}
		for _, row := range p.Table.Rows {
			main, interval := letter*min(uniseg.StringWidth(row[column].Main()), longestText), small*len(row[column].Range())
			if row[column].Colour != "" {
				main += 2 * letter
			}
			if widest = max(widest, main, interval); beside {
				widest = max(widest, main+interval)
			}
		}
		pixels += widest + padding
	}
	return min(pixels, 5000)
}

// Head returns a column's heading.
func (p panel) Head(column int) string { return label.Line(p.Table.Head[column]) }
