// Package report builds a run's report.html, with its plots as SVG files and its
// tables as CSV, Markdown and LaTeX.
package report

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// File is the name of the page.
const File = "report.html"

// mostPanels bounds each section of the page. The table files hold every group.
const mostPanels = 12

//go:embed page.html
var pageSource string

// A page is a report in the making.
type page struct {
	*results.Results
	Sections []*section
	groups   [][]results.Summary // each one ranked
	files    map[string][]byte   // by path in the run's folder
}

// A section is one topic, with a panel for each group.
type section struct {
	ID, Title, Lead string
	Panels          []panel
	Omitted         int // panels
}

type panel struct {
	Title string
	Plot  template.HTML
	File  string // of the plot
	Table sheet.Table
	// Folded, if set, is the label of a fold that hides the table.
	Folded string
	Grid   bool // sets intervals under their figures, to fit many columns
}

// Build writes the report of the finished run in dir, from the files there. It
// writes nothing if one of them is damaged.
func Build(dir string) error { return BuildWith(dir, Options{}) }

// Options change a report, and leave the run's results as they are.
type Options struct {
	// Baseline replaces the run's own. See [results.Results.SetBaseline].
	Baseline string
	// NoText leaves out the text of messages and questions, and the ids of episodes.
	NoText bool
}

// BuildWith is [Build] with options.
func BuildWith(dir string, o Options) error {
	r, err := results.Read(dir)
	if err != nil {
		return err
	}
	if err := r.CheckRecords(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if o.Baseline != "" {
		if err := r.SetBaseline(dir, o.Baseline); err != nil {
			return err
		}
	}
	curves, err := readCurves(filepath.Join(dir, results.CurvesFile))
	if err != nil {
		return err
	}
	timelines, err := readTimelines(filepath.Join(dir, results.TimelinesFile))
	if err != nil {
		return err
	}
	spending, err := results.ReadSpending(dir)
	if err != nil {
		return err
	}
	contestants, err := results.ReadContestants(dir)
	if err != nil {
		return err
	}
	p := &page{Results: r, files: map[string][]byte{}}
	for _, group := range r.Groups() {
		p.groups = append(p.groups, results.Ranked(group))
	}
	p.addSweeps()
	p.addContinual()
	p.addLeaderboard()
	p.addContestants(contestants)
	p.addCurves(curves)
	p.addTokens()
	p.addUsage()
	p.addSpending(spending)
	p.addAlong()
	p.addExtras()
	p.addLoss()
	p.addCategories()
	p.addActions()
	if !o.NoText && !r.NoText {
		p.addTimelines(timelines)
	}
	return p.write(dir)
}

func (p *page) write(dir string) error {
	p.Sections = slices.DeleteFunc(p.Sections, func(s *section) bool { return s.Panels == nil })
	var b bytes.Buffer
	if err := template.Must(template.New(File).Parse(pageSource)).Execute(&b, p); err != nil {
		return err
	}
	p.files[File] = b.Bytes()
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil {
			err = os.WriteFile(path, p.files[name], 0o666)
		}
		if err != nil {
			return fmt.Errorf("writing the report: %w; mend that, then run mempolicy report %s", err, dir)
		}
	}
	return nil
}

func (p *page) section(id, title, lead string) *section {
	s := &section{ID: id, Title: title, Lead: lead}
	p.Sections = append(p.Sections, s)
	return s
}

// add appends a panel if the section has room, and only then draws its plot, which may be nil.
func (p *page) add(s *section, content panel, plot func() []byte) {
	if len(s.Panels) == mostPanels {
		s.Omitted++
		return
	}
	if plot != nil {
		svg := plot()
		if content.File = "plots/" + s.ID + ".svg"; s.Panels != nil {
			content.File = fmt.Sprintf("plots/%s-%d.svg", s.ID, len(s.Panels)+1)
		}
		p.files[content.File], content.Plot = svg, template.HTML(svg) // the canvas escapes its text
	}
	content.Table = content.Table.Trimmed()
	s.Panels = append(s.Panels, content)
}

// save adds a table's files, unless it is empty.
func (p *page) save(name string, t sheet.Table) {
	if t = t.Trimmed(); len(t.Rows) > 0 {
		name = "tables/" + name
		p.files[name+".csv"], p.files[name+".md"], p.files[name+".tex"] = t.CSV(), t.Markdown(), t.LaTeX()
	}
}

// Scope says how much the run tested.
func (p *page) Scope() string {
	sizes := distinct(p.Policies, func(s results.Summary) []string { return []string{s.Test.Size()} })
	if len(sizes) > 1 {
		return "The size of each test set is under Further statistics."
	}
	return "Tested on " + sizes[0] + "."
}
