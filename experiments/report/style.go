package report

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/report/internal/chart"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

// Each action has one colour, which is also that of what it leads to.
var (
	retrieveColour = chart.RGB(0x3d8c84)
	writeColour    = chart.RGB(0x9ab8d6)
	updateColour   = chart.RGB(0x9b5b8f)
	forgetColour   = chart.RGB(0xd9b36c)
	createColour   = chart.RGB(0x55659a)
	skipColour     = chart.Pale
)

// policyStyles gives each policy one style for the whole page. The best of each role
// on each stream choose first, since the first colours are the easiest to tell apart.
func policyStyles(groups [][]results.Summary) map[string]chart.Style {
	turns := map[string]int{}
	var names []string
	for _, group := range groups {
		seen := map[policy.Role]int{policy.ReferenceRole: len(group)}
		for _, s := range group {
			if _, known := turns[s.Policy]; !known {
				turns[s.Policy], names = seen[s.Role], append(names, s.Policy)
			}
			seen[s.Role]++
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return turns[a] - turns[b] })
	styles := map[string]chart.Style{}
	for n, name := range names {
		styles[name] = chart.Nth(n)
	}
	return styles
}

func hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func (p *page) policyKeys(group []results.Summary) (keys []chart.Key) {
	for _, s := range group {
		keys = append(keys, chart.Key{Name: s.Policy, Style: p.styles[s.Policy]})
	}
	return keys
}

func (p *page) policyCell(s *results.Summary) sheet.Cell {
	return sheet.Cell{Text: s.Policy, Colour: hex(p.styles[s.Policy].Colour), Hint: p.describe(s)}
}

// A line is a policy's series before it has a style.
type line struct {
	policy string
	// variant tells apart the lines of one policy.
	variant results.Point
	role    policy.Role
	score   float64 // decides which lines stand out
	points  [][]chart.Point
}

// styled returns a series for each line in each of its panels. Where there are too
// many to tell apart, the best of each role in turn keep their colour, and the rest are grey.
func (p *page) styled(lines []line) (panels [][]chart.Series) {
	name := func(l line) string { return results.Group{Point: l.variant}.Extend(l.policy) }
	variants := distinct(lines, func(l line) []string { return []string{l.variant.String()} })
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(b.score, a.score) })
	turn, seen := map[string]int{}, map[policy.Role]int{}
	for _, l := range lines {
		if turn[name(l)] = seen[l.role]; l.role == policy.ReferenceRole {
			turn[name(l)] = len(lines)
		}
		seen[l.role]++
	}
	slices.SortStableFunc(lines, func(a, b line) int { return turn[name(a)] - turn[name(b)] })
	named := min(len(lines), chart.MostNamed)
	panels = make([][]chart.Series, len(lines[0].points))
	for i, l := range lines {
		key := chart.Key{Name: label.Count(len(lines)-named, "other"), Style: chart.Style{Colour: chart.Pale}}
		if i < named {
			key = chart.Key{Name: name(l), Style: cmp.Or(p.styles[l.policy], chart.Nth(i))}
			if key.Dashed = l.role == policy.RuleRole; len(variants) > 1 {
				key.Shape = chart.Nth(slices.Index(variants, l.variant.String())).Shape
			}
		}
		for panel, points := range l.points {
			panels[panel] = append(panels[panel], chart.Series{Key: key, Points: points})
		}
	}
	return panels
}
