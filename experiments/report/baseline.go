package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func (p *page) addBaseline() {
	const mostRows = 60
	s := p.section("baseline", "Against the baseline", "Paired differences from the baseline that was named, "+p.Baseline+".")
	t := sheet.Table{Head: []string{"policy", "condition", "baseline", "return vs baseline", "verdict", "success vs baseline", "verdict on success", "detectable"}}
	var rows []chart.Key
	columns := []chart.Column{{Name: "return less the baseline's", Zero: true}, {Name: "success less the baseline's", Zero: true}}
	for _, summary := range slices.Concat(p.groups...) {
		v := summary.VersusBaseline
		if v == nil {
			continue
		}
		row := []sheet.Cell{p.policyCell(&summary), {Text: p.title(summary.Group)}, {Text: p.baselineName(summary)}, {}, {}, {}, {}, detectable(v)}
		p.definePolicies(s, []results.Summary{summary, p.byName[v.Against]})
		row[3], row[4] = differenceCells(v.Return)
		row[5], row[6] = differenceCells(v.Success)
		if t.Rows = append(t.Rows, row); len(rows) < mostRows {
			rows = append(rows, chart.Key{Name: shortName(summary), Style: p.styles[summary.Policy]})
			columns[0].Values = append(columns[0].Values, value(v.Return.Value, v.Return.Interval))
			columns[1].Values = append(columns[1].Values, value(v.Success.Value, v.Success.Interval))
		}
	}
	if p.save(s.ID, t); rows != nil {
		content := cutPanel(t, mostRows)
		content.TableFirst = true
		p.add(s, content, func() chart.Figure { return chart.Intervals(rows, columns...) })
	}
}

// shortName is a result's name with the values of its point but not their keys, to fit a plot.
func shortName(s results.Summary) string {
	name := results.Group{Stream: s.Stream, Stage: s.Stage}.Extend(s.Policy)
	for _, setting := range s.Point {
		name += ", " + setting.Value
	}
	return name
}

// baselineName says how a result's baseline differs from it.
func (p *page) baselineName(s results.Summary) string {
	other := p.byName[s.VersusBaseline.Against]
	differs := results.Group{Point: slices.DeleteFunc(slices.Clone(other.Point), func(v results.Setting) bool { return slices.Contains(s.Point, v) })}
	if other.Stage != s.Stage {
		differs.Stage, differs.Trained = other.Stage, other.Trained
	}
	return strings.TrimSuffix(other.Policy+" at "+differs.Title(), " at ")
}

// baselineTally counts the verdicts against the baseline on a stream, as a sentence.
func (p *page) baselineTally(stream string) string {
	var counts []string
	for _, verdict := range []results.Verdict{results.Better, results.Worse, results.WithinNoise} {
		n := 0
		for _, s := range p.Policies {
			if v := s.VersusBaseline; v != nil && s.Competes() && v.Return.Verdict == verdict && p.streamName(s.Group) == stream {
				n++
			}
		}
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", verdict))
		}
	}
	if counts == nil {
		return ""
	}
	return " Against the baseline, " + p.Baseline + ": " + strings.Join(counts, ", ") + "."
}
