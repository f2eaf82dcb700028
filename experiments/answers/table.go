package answers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
	"github.com/mempolicy/mempolicy/experiments/results"
)

const (
	nameWidth   = 24
	mostColumns = 4
	mostGroups  = 24 // printed; a longer sweep would only scroll away
)

func lines(texts []string) (joined string) {
	for _, text := range texts {
		joined += text + "\n"
	}
	return joined
}

// tables lays out the scores for a terminal.
func (r *run) tables() string {
	var b strings.Builder
	for _, g := range r.Groups[:min(len(r.Groups), mostGroups)] {
		g.write(&b)
	}
	if len(r.Groups) > mostGroups {
		fmt.Fprintf(&b, "The other %d groups are in %s.\n", len(r.Groups)-mostGroups, scoresFile)
	}
	fmt.Fprintf(&b, "The reader is %s.", label.Line(r.Reader))
	if r.Judge != "" {
		fmt.Fprintf(&b, " The judge is %s.", label.Line(r.Judge))
	}
	if len(r.Prompts) > 0 {
		fmt.Fprintf(&b, " Your prompts replace %s.", strings.Join(r.Prompts, ", "))
	}
	fmt.Fprintf(&b, "\nSuccess is the run's evidence recall, and a dash where that cannot be measured.\n"+
		"± is the distance to the farther end of a 95%% interval over episodes and seeds, which takes %d episodes.\n%s", stats.FewestEpisodes, lines(r.Notes))
	return b.String()
}

// A column is a heading, and each policy's cell.
type column struct {
	heading string
	cell    func(*entrant) string
}

func (g *group) write(b *strings.Builder) {
	if title := g.Title(); title != "" {
		b.WriteString(label.Line(title) + "\n")
	}
	means, differences := []column{{"success", func(p *entrant) string { return cell(p.Success, label.Number) }}}, []column(nil)
	for _, s := range g.Scores {
		b.WriteString(s.Name + ": " + label.Count(s.Questions, "question"))
		if s.Dropped > 0 {
			fmt.Fprintf(b, ", after dropping %d", s.Dropped)
		}
		b.WriteString("\n")
		if s.Questions > 0 {
			means = append(means, column{s.Name, func(p *entrant) string { return cell(new(p.Scores[s.Name].Estimate), label.Number) }})
			differences = append(differences, column{s.Name, func(p *entrant) string { return differenceCell(p.Scores[s.Name].Difference) }})
		}
	}
	if slices.ContainsFunc(g.Policies, func(p *entrant) bool { return p.Unusable > 0 }) {
		means = append(means, column{"unusable", func(p *entrant) string { return fmt.Sprint(p.Unusable) }})
	}
	first := g.Scores[0].Name
	ranked := slices.SortedStableFunc(slices.Values(g.Policies), func(a, b *entrant) int { return cmp.Compare(b.Scores[first].Value, a.Scores[first].Value) })
	writeTable(b, "policy", ranked, means, mostColumns+1)
	if at := slices.IndexFunc(ranked, func(p *entrant) bool { return p.Name == g.Baseline }); at >= 0 && len(ranked) > 1 {
		writeTable(b, "less "+ranked[at].summary.Policy, slices.Concat(ranked[:at], ranked[at+1:]), differences, mostColumns-1)
	}
	for _, s := range g.Scores {
		var columns []column
		for i, c := range ranked[0].Scores[s.Name].Categories { // every policy has the same
			columns = append(columns, column{fmt.Sprintf("%s (%d)", label.Shorten(c.Name, nameWidth+2), c.Questions), func(p *entrant) string {
				return cell(&p.Scores[s.Name].Categories[i].Estimate, label.Number)
			}})
		}
		if len(columns) > 1 {
			writeTable(b, s.Name, ranked, columns, mostColumns)
		}
	}
	g.writeAgreements(b)
}

func (g *group) writeAgreements(b *strings.Builder) {
	rows := [][]string{{"against success", "policies", "rank correlation", fmt.Sprintf("pairs within %v", closeSuccess), "in the same order", ""}}
	for _, s := range g.Scores {
		if a := s.Agreement; a != nil {
			rho := label.Number(a.Spearman.Value, 2)
			if ends := a.Spearman.Interval; ends != nil {
				rho += fmt.Sprintf(" [%s, %s]", label.Number(ends[0], 2), label.Number(ends[1], 2))
			}
			rows = append(rows, []string{s.Name, fmt.Sprint(a.Policies), rho, fmt.Sprint(a.ClosePairs), fmt.Sprint(a.SameOrder), ""})
		}
	}
	if len(rows) > 1 {
		b.WriteString(label.Align(rows, 1) + "\n")
	}
}

func writeTable(b *strings.Builder, corner string, policies []*entrant, columns []column, width int) {
	for some := range slices.Chunk(columns, width) {
		rows := [][]string{{label.Shorten(corner, nameWidth+5)}}
		for _, p := range policies {
			rows = append(rows, []string{label.Shorten(p.summary.Policy, nameWidth)})
		}
		for _, c := range some {
			rows[0] = append(rows[0], c.heading)
			for i, p := range policies {
				rows[i+1] = append(rows[i+1], c.cell(p))
			}
		}
		rows[0] = append(rows[0], "")
		b.WriteString(label.Align(rows, 1) + "\n")
	}
}

func cell(e *results.Estimate, format func(float64, int) string) string {
	switch {
	case e == nil:
		return "-"
	case e.Interval == nil:
		return format(e.Value, 3)
	}
	return format(e.Value, 3) + " ±" + label.Number(max(e.Interval[1]-e.Value, e.Value-e.Interval[0]), 3)
}

func differenceCell(d *results.Difference) string {
	if d.Verdict == results.NoInterval {
		return cell(&d.Estimate, label.Signed)
	}
	return fmt.Sprintf("%s %-12s", cell(&d.Estimate, label.Signed), d.Verdict)
}
