// Package report builds a run's report.html, with its plots as SVG and PDF files
// and its tables as CSV, Markdown and LaTeX.
package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// File is the name of the page.
const File = "report.html"

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styleSheet string
	//go:embed page.js
	script string
)

// A page is a report in the making.
type page struct {
	*run
	Answers  []answer
	Sections []*section
	groups   [][]results.Summary // each one ranked
	byName   map[string]results.Summary
	styles   map[string]chart.Style // by policy
	files    map[string][]byte      // by path in the run's folder
	err      error                  // the first in drawing a plot
}

// Options change a report, and leave the run's results as they are.
type Options struct {
	// Baseline replaces the run's own. See [results.Results.SetBaseline].
	Baseline string
	// NoText leaves out the text of messages and questions, and the ids of episodes.
	NoText bool
}

// Build writes the report of the finished run in dir, from the files there. It
// writes nothing if one of them is damaged.
func Build(dir string) error { return BuildWith(dir, Options{}) }

// BuildWith is [Build] with options.
func BuildWith(dir string, o Options) error {
	r, err := readRun(dir, o)
	if err != nil {
		return err
	}
	p := &page{run: r, files: map[string][]byte{}, byName: map[string]results.Summary{}}
	for _, s := range r.Policies {
		p.byName[s.Name] = s
	}
	for _, group := range r.Groups() {
		p.groups = append(p.groups, results.Ranked(group))
	}
	p.styles = policyStyles(p.groups)
	for _, add := range []func(){
		p.addAnswers, p.addBaseline, p.addSweeps, p.addContinual, p.addLeaderboard, p.addContestants, p.addCaveats,
		p.addCategories, p.addLoss, p.addQuestions, p.addTimelines, p.addCurves, p.addTokens, p.addAlong, p.addExtras,
		p.addActions, p.addComparisons, p.addUsage, p.addSpending, p.addReproduction,
	} {
		add()
	}
	return p.write(dir)
}

func (p *page) write(dir string) error {
	p.Sections = slices.DeleteFunc(p.Sections, func(s *section) bool { return s.Panels == nil && s.Content == nil })
	for _, s := range p.Sections {
		p.offerWhole(s)
	}
	var b bytes.Buffer
	if err := cmp.Or(p.err, template.Must(template.New(File).Parse(pageSource)).Execute(&b, p)); err != nil {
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

func (*page) Style() template.CSS { return template.CSS(styleSheet) }
func (*page) Script() template.JS { return template.JS(script) }

// Policy lets the browser run the page's own script, and load nothing.
func (*page) Policy() string {
	sum := sha256.Sum256([]byte(script))
	return "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
