package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func sweptKeys(all []results.Summary) []string {
	return distinct(all, func(s results.Summary) (keys []string) {
		for _, setting := range s.Point {
			keys = append(keys, setting.Key)
		}
		return keys
	})
}

// setting returns a key's value at a point, and the point without it.
func setting(point results.Point, key string) (value string, rest results.Point) {
	for _, s := range point {
		if s.Key == key {
			value = s.Value
		} else {
			rest = append(rest, s)
		}
	}
	return value, rest
}

func (p *page) addSweeps() {
	s := p.section("sweep", "Sweep", "Test scores at each swept value, with 95% intervals. Rules are dashed.")
	frontiers := p.section("frontier", "Frontier of the sweep", "Success against the tokens of a question or task, as the swept value changes.")
	sweepOf := func(s results.Summary) string {
		return p.title(results.Group{Stream: s.Stream, Stage: s.Stage, Trained: s.Trained})
	}
	for _, title := range distinct(p.Policies, func(s results.Summary) []string { return []string{sweepOf(s)} }) {
		sweep := slices.DeleteFunc(slices.Clone(p.Policies), func(s results.Summary) bool { return sweepOf(s) != title || unmeasured(s) })
		drawn := false
		for _, key := range sweptKeys(sweep) {
			axis := newSweptAxis(sweep, key)
			if axis.styled = p.styled; len(axis.values) < 2 {
				continue
			}
			p.add(s, panel{Title: strings.TrimPrefix(title+", along "+key, ", ")}, axis.scoresPlot)
			if !drawn {
				p.add(frontiers, panel{Title: title}, axis.frontierPlot)
				frontiers.define("Axes", p.columnTerms(frontiers.ID, []string{"success", "tokens"})...)
			}
			drawn = true
			s.define("Axes", p.columnTerms(s.ID, []string{"success", "return"})...)
		}
	}
}

// A sweptAxis is a sweep seen along one of its keys.
type sweptAxis struct {
	key     string
	values  []string
	places  map[string]float64
	numeric bool
	// loose says that the other keys vary too much for lines to mean anything.
	loose  bool
	sweep  []results.Summary // in order of place
	styled func([]line) [][]chart.Series
}

func newSweptAxis(sweep []results.Summary, key string) *sweptAxis {
	a := &sweptAxis{key: key, places: map[string]float64{}, numeric: true}
	a.sweep = slices.DeleteFunc(slices.Clone(sweep), func(s results.Summary) bool {
		return !slices.ContainsFunc(s.Point, func(s results.Setting) bool { return s.Key == key })
	})
	a.values = distinct(a.sweep, func(s results.Summary) []string { value, _ := setting(s.Point, key); return []string{value} })
	others := distinct(a.sweep, func(s results.Summary) []string { _, rest := setting(s.Point, key); return []string{rest.String()} })
	a.loose = len(others) > 4
	for _, text := range a.values {
		x, err := strconv.ParseFloat(text, 64)
		a.places[text], a.numeric = x, a.numeric && err == nil && math.Abs(x) < 1e100
	}
	if !a.numeric {
		for i, text := range a.values {
			a.places[text] = float64(i)
		}
	}
	slices.SortStableFunc(a.sweep, func(s, t results.Summary) int { return cmp.Compare(a.place(&s), a.place(&t)) })
	return a
}

func (a *sweptAxis) place(s *results.Summary) float64 {
	value, _ := setting(s.Point, a.key)
	return a.places[value]
}

// series returns the sweep's lines, in as many panels as points gives for a result.
func (a *sweptAxis) series(points func(*results.Summary) []chart.Point) [][]chart.Series {
	var lines []line
	places := map[string]int{}
	for _, s := range a.sweep {
		var variant results.Point
		if !a.loose {
			_, variant = setting(s.Point, a.key)
		}
		name, own := results.Group{Point: variant}.Extend(s.Policy), points(&s)
		if _, known := places[name]; !known {
			places[name], lines = len(lines), append(lines, line{policy: s.Policy, variant: variant, role: s.Role, points: make([][]chart.Point, len(own))})
		}
		l := &lines[places[name]]
		for panel, point := range own {
			l.points[panel] = append(l.points[panel], point)
		}
		l.score += (s.Test.Return - l.score) / float64(len(l.points[0])) // a running mean
	}
	return a.styled(lines)
}

func (a *sweptAxis) scoresPlot() chart.Figure {
	series := a.series(func(s *results.Summary) []chart.Point {
		t := &s.Test
		return []chart.Point{{X: a.place(s), Value: value(t.Success, t.Intervals.Success)}, {X: a.place(s), Value: value(t.Return, t.Intervals.Return)}}
	})
	success := chart.Panel{X: a.key, Y: "success", Series: series[0], Swept: true, Loose: a.loose}
	if !a.numeric {
		success.Names = a.values
	}
	reward := success
	reward.Y, reward.Series = "return", series[1]
	return chart.Lines(success, reward)
}

func (a *sweptAxis) frontierPlot() chart.Figure {
	series := a.series(func(s *results.Summary) []chart.Point {
		return []chart.Point{{X: s.Test.Tokens, Value: value(s.Test.Success, s.Test.Intervals.Success)}}
	})
	return chart.Lines(chart.Panel{X: "tokens", Y: "success", Series: series[0], Loose: a.loose || !a.numeric})
}
