package report

import (
	"errors"
	"image/color"
	"io/fs"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// curves holds the learning curves of the groups that the page has room for.
type curves struct {
	titles  []string
	fits    map[string][]results.Curve // by title
	omitted map[string]bool
}

func readCurves(path string) (*curves, error) {
	c := &curves{fits: map[string][]results.Curve{}, omitted: map[string]bool{}}
	for curve, err := range results.ReadLines[results.Curve](path) {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		switch title := curve.Title(); {
		case len(curve.Points) < 2:
		case c.fits[title] == nil && len(c.titles) == mostPanels:
			c.omitted[title] = true
		default:
			if c.fits[title] == nil {
				c.titles = append(c.titles, title)
			}
			c.fits[title] = append(c.fits[title], curve)
		}
	}
	return c, nil
}

func (p *page) addCurves() {
	s := p.section("curves", "Learning curves",
		"Lines are means over seeds and folds, and bands run from the lowest to the highest. The dashed line is the best rule on the same validation episodes. "+
			"A fit that has stopped holds its last values. No test episode is in them.")
	s.Omitted = len(p.curves.omitted)
	for _, title := range p.curves.titles {
		fits := p.curves.fits[title]
		var lines []line
		for _, name := range distinct(fits, func(c results.Curve) []string { return []string{c.Policy} }) {
			lines = append(lines, meanCurve(slices.DeleteFunc(slices.Clone(fits), func(c results.Curve) bool { return c.Policy != name })))
		}
		p.add(s, panel{Title: p.title(fits[0].Group)}, func() chart.Figure {
			series := p.styled(lines)
			return chart.Lines(
				chart.Panel{X: "training episodes", Y: "validation return", Series: append(series[0], p.bestRuleLevel(fits[0].Group)...), Bands: true},
				chart.Panel{X: "training episodes", Y: "training return, while exploring", Series: series[1], Bands: true})
		})
		s.define("Axes", p.columnTerms(s.ID, []string{"return"})...)
	}
}

// bestRuleLevel returns the validation return of the rule that was fitted like a group's
// learners and did best in their tests, if there is one.
func (p *page) bestRuleLevel(g results.Group) (best []chart.Series) {
	for _, name := range distinct(p.Policies, func(s results.Summary) []string {
		if s.BestRule && s.Stage == g.Stage && (g.Stage == 0 || s.Stream == g.Trained) && slices.Equal(s.Point, g.Point) {
			return []string{s.Policy}
		}
		return nil
	}) {
		var returns []float64
		for _, fit := range p.fits {
			if fit.Name != (results.Group{Stream: g.Stream, Point: g.Point}).Extend(name) {
				continue
			}
			if g.Stage == 0 {
				returns = append(returns, fit.Validation)
			} else if g.Stage <= len(fit.Stages) {
				returns = append(returns, fit.Stages[g.Stage-1])
			}
		}
		if level := stat.Mean(returns, nil); returns != nil && (best == nil || level > *best[0].Level) {
			best = []chart.Series{{Key: chart.Key{Name: name + ", the best rule", Style: chart.Style{Colour: p.styles[name].Colour, Dashed: true}}, Level: &level}}
		}
	}
	return best
}

// meanCurve averages fits step by step, as far as the longest goes. A fit
// that has stopped holds its last values, so that its leaving does not bend the line.
func meanCurve(fits []results.Curve) line {
	l := line{policy: fits[0].Policy, role: fits[0].Role, points: make([][]chart.Point, 2)}
	steps := len(slices.MaxFunc(fits, func(a, b results.Curve) int { return len(a.Points) - len(b.Points) }).Points)
	x := 0.0
	for step := range steps {
		var episodes, validation, train []float64
		for _, fit := range fits {
			point := fit.Points[min(step, len(fit.Points)-1)]
			validation, train = append(validation, point.Validation), append(train, point.Train)
			if step < len(fit.Points) {
				episodes = append(episodes, float64(point.Episodes))
			}
		}
		x = max(x, spread(episodes).Mean)
		l.points[0], l.score = append(l.points[0], chart.Point{X: x, Value: spread(validation)}), spread(validation).Mean
		if x > 0 { // before any training there is no training return
			l.points[1] = append(l.points[1], chart.Point{X: x, Value: spread(train)})
		}
	}
	return l
}

func spread(values []float64) chart.Value {
	return chart.Value{Mean: stat.Mean(values, nil), Range: &[2]float64{slices.Min(values), slices.Max(values)}}
}

func (p *page) addContinual() {
	s := p.section("continual", "Transfer and forgetting",
		"Test return on each stream after each stage of training, in bold for the stream just trained on. Transfer is the return on a stream just before training on it, less the best rule's. "+
			"Forgetting is its fall from just after that training to the end.")
	all := sheet.Table{Head: []string{"policy", "row"}}
	streams := distinct(p.Continual, func(m results.Matrix) []string { return m.Streams })
	all.Head = append(all.Head, streams...)
	for _, m := range p.Continual {
		table := matrixTable(m, streams)
		for _, row := range table.Rows {
			all.Rows = append(all.Rows, append([]sheet.Cell{{Text: m.Name}}, row...))
		}
		p.add(s, panel{Title: m.Name, Table: table}, func() chart.Figure { return matrixPlot(m) })
		s.define("Figures", p.columnTerms(s.ID, []string{"return"})...)
	}
	p.save(s.ID, all)
}

func matrixTable(m results.Matrix, streams []string) sheet.Table {
	t := sheet.Table{Head: append([]string{"stage"}, streams...)}
	add := func(name string, values []*float64, trained *string) {
		row := make([]sheet.Cell, len(t.Head))
		row[0].Text = name
		for i, v := range values {
			cell := sheet.Cell{Value: v, Decimals: 3, Signed: trained == nil}
			if v != nil && trained != nil {
				cell.Shade, cell.Strong = min(max(*v, 0), 1), *trained == m.Streams[i]
			}
			row[1+slices.Index(streams, m.Streams[i])] = cell
		}
		t.Rows = append(t.Rows, row)
	}
	for i, stage := range m.Stages {
		add("after "+stage, m.Return[i], &stage)
	}
	add("transfer", m.Transfer, nil)
	add("forgetting", m.Forgetting, nil)
	return t
}

// greys tell streams apart, since colours stand for policies.
var greys = []color.NRGBA{chart.Ink, chart.Ink, chart.Grey, chart.Grey}

func matrixPlot(m results.Matrix) chart.Figure {
	series := make([]chart.Series, len(m.Streams))
	for column, stream := range m.Streams {
		var points []chart.Point
		for stage, row := range m.Return {
			if row[column] != nil {
				points = append(points, chart.Point{X: float64(stage), Value: chart.Value{Mean: *row[column]}})
			}
		}
		style := chart.Style{Colour: greys[column%len(greys)], Shape: chart.Nth(column).Shape, Dashed: column%2 == 1}
		series[column] = chart.Series{Key: chart.Key{Name: "tested on " + stream, Style: style}, Points: points}
	}
	return chart.Lines(chart.Panel{X: "after training on", Y: "test return", Series: series, Names: m.Stages})
}
