package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
)

// Baselines returns, for each trial's name, the name of the baseline that it is
// to be compared with. See [Results.SetBaseline] for the ways to name one.
func Baselines(trials []Trial, baseline string) (map[string]string, error) {
	known := map[string]bool{}
	var toward func(Trial) Trial
	for _, t := range trials {
		if known[t.Name()] = true; toward == nil {
			toward = t.namedBy(strings.TrimSpace(baseline))
		}
	}
	if toward == nil {
		forms := fmt.Sprintf("a policy, such as %q", trials[0].Policy)
		if point := trials[0].Point; point != nil {
			forms += fmt.Sprintf(", a swept value, such as %q, or both, as in %q", point[:1], Group{Point: point}.Extend(trials[0].Policy))
		}
		return nil, fmt.Errorf("the baseline %q is not among the results; name %s", baseline, forms)
	}
	pairs := map[string]string{}
	for _, t := range trials {
		if other := toward(t).Name(); known[other] && other != t.Name() {
			pairs[t.Name()] = other
		}
	}
	if len(pairs) == 0 {
		return nil, fmt.Errorf("the baseline %q has nothing to be compared with on its stream; add a policy, or leave the baseline out", baseline)
	}
	return pairs, nil
}

// namedBy returns the step from any trial to its baseline, if the name fits t, and else nil.
func (t Trial) namedBy(name string) func(Trial) Trial {
	points := []Point{nil, t.Point}
	for i := range t.Point {
		points = append(points, t.Point[i:i+1])
	}
	for _, point := range points {
		at := Group{Point: point}
		withPolicy := name == at.Extend(t.Policy)
		if withPolicy || point != nil && (name == at.Extend("") || name == point.String()) {
			return func(other Trial) Trial {
				if other.Point = other.Point.with(point); withPolicy {
					other.Policy = t.Policy
				}
				return other
			}
		}
	}
	if name != t.Name() {
		return nil
	}
	return func(other Trial) Trial {
		if other.Stream == t.Stream {
			return t
		}
		return other
	}
}

// with returns the point with some of its values replaced.
func (p Point) with(values Point) Point {
	p = slices.Clone(p)
	for i := range p {
		if at := slices.IndexFunc(values, func(s Setting) bool { return s.Key == p[i].Key }); at >= 0 {
			p[i] = values[at]
		}
	}
	return p
}

// SetBaseline compares r's policies with a baseline, from the episodes.jsonl in dir. The baseline is one of
//
//	neural                      that policy, within each group
//	budget.memory=1024          each policy's own result at that value of the sweep
//	neural[budget.memory=1024]  that policy at that value, for every point
//
// or any result's name in full. The comparisons with one group's baselines are a family.
func (r *Results) SetBaseline(dir, baseline string) error {
	all, err := r.readPlays(dir, scoresOnly)
	if err != nil {
		return err
	}
	trials, byName := make([]Trial, len(all)), map[string]*plays{}
	for i, p := range all {
		trials[i], byName[p.Name()] = p.Trial, p
	}
	pairs, err := Baselines(trials, baseline)
	if err != nil {
		return err
	}
	r.Baseline, r.Warnings = baseline, slices.DeleteFunc(r.Warnings, func(w string) bool { return strings.HasPrefix(w, baselineWarning) })
	families, bootstrap, warned := map[string]*family{}, new(stats.Bootstrap), map[bool]bool{}
	warn := func(unpaired bool, format string, args ...any) {
		if !warned[unpaired] {
			warned[unpaired], r.Warnings = true, append(r.Warnings, baselineWarning+fmt.Sprintf(format, args...))
		}
	}
	for i, p := range all {
		r.Policies[i].VersusBaseline = nil
		other := byName[pairs[p.Name()]]
		if other == nil || p.records[0].Unmeasured || other.records[0].Unmeasured {
			continue
		}
		if checkSameTest(p, other) != nil {
			warn(true, "%q and any like it cannot be paired with %q, since they were tested on different data or episodes.", p.Name(), other.Name())
			continue
		}
		if p.Prices != other.Prices {
			warn(false, "some results are priced or scored differently from it, so their returns differ for that reason too.")
		}
		group := other.Extend("")
		if families[group] == nil {
			families[group] = &family{bootstrap: bootstrap}
		}
		r.Policies[i].VersusBaseline = families[group].add(p, other)
	}
	for _, f := range families {
		f.settle(1)
	}
	return nil
}

const baselineWarning = "Against the baseline: "

func (r *Results) writeBaseline(b *strings.Builder) {
	const mostRows = 200
	rows := [][]string{{"against the baseline " + label.Shorten(r.Baseline, nameWidth), "return", "", "success", ""}}
	var comparisons []*Comparison
	for _, s := range r.Policies {
		if v := s.VersusBaseline; v != nil {
			comparisons = append(comparisons, v)
			rows = append(rows, append([]string{label.Shorten(s.Name, 2*nameWidth)}, v.cells()...))
		}
	}
	if comparisons == nil {
		return
	}
	b.WriteString(label.Align(rows[:min(len(rows), 1+mostRows)], 1))
	if len(comparisons) > mostRows {
		fmt.Fprintf(b, "The other %d rows are in %s and the report.\n", len(comparisons)-mostRows, ResultsFile)
	}
	b.WriteString(detectableNote(comparisons) + "\n")
}

// cells gives the differences in return and success for a terminal, each with its verdict.
func (c *Comparison) cells() []string {
	return []string{c.Return.figure(), fmt.Sprintf("%-12s", c.Return.Verdict), c.Success.figure(), string(c.Success.Verdict)}
}
