package results

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
	"github.com/mempolicy/mempolicy/policy"
)

const (
	lineWidth  = 109
	nameWidth  = 24
	mostGroups = 24 // printed; a longer sweep would only scroll away
)

// Ranked returns a group's policies by falling return, then references, then those with no return.
func Ranked(group []Summary) []Summary {
	tier := func(s Summary) (tier int) {
		if s.Test.Unmeasured {
			tier += 2
		}
		if s.Role == policy.ReferenceRole {
			tier++
		}
		return tier
	}
	return slices.SortedStableFunc(slices.Values(group), func(a, b Summary) int {
		return cmp.Or(tier(a)-tier(b), cmp.Compare(b.Test.Return, a.Test.Return))
	})
}

// Size says how much was tested, such as "193 questions in 11 episodes, 5 seeds".
func (t *Test) Size() string {
	return label.Count(t.Questions, "question") + " in " + label.Count(t.Episodes, "episode") + ", " + label.Count(t.Seeds, "seed")
}

// WriteTable prints the results for a terminal.
func (r *Results) WriteTable(w io.Writer) error {
	var b strings.Builder
	groups := r.Groups()
	for _, group := range groups[:min(len(groups), mostGroups)] {
		writeGroup(&b, Ranked(group))
	}
	if len(groups) > mostGroups {
		fmt.Fprintf(&b, "The other %d tables are in %s and the report.\n\n", len(groups)-mostGroups, ResultsFile)
	}
	r.writeBaseline(&b)
	for _, m := range r.Continual[:min(len(r.Continual), mostGroups)] {
		writeMatrix(&b, m)
	}
	b.WriteString("± is the distance to the farther end of an interval; the report gives both ends.\n")
	for _, note := range r.Notes() {
		b.WriteString(note + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Notes returns what a reader of the results must know, a line each.
func (r *Results) Notes() []string {
	notes := append(r.modelNotes(),
		"Intervals are 95%, over episodes and seeds. Stale is a rate among the questions that can be stale.")
	note := func(applies func(Summary) bool, text string) {
		if slices.ContainsFunc(r.Policies, applies) {
			notes = append(notes, text)
		}
	}
	note(func(s Summary) bool { return s.Versus != nil },
		"Differences in return are paired by episode; verdicts are corrected for the number of policies.")
	note(func(s Summary) bool { return s.Versus != nil && s.Versus.Return.lostToCorrection() },
		"A difference can be within noise although its own interval, which is not corrected, leaves out zero.")
	note(func(s Summary) bool { return s.Role == policy.ReferenceRole },
		"A reference sees the labels or has no memory budget, so it is not a competitor.")
	note(func(s Summary) bool { return s.Test.Intervals.Return == nil },
		fmt.Sprintf("No interval: that takes at least %d test episodes.", stats.FewestEpisodes))
	note(func(s Summary) bool { return s.Test.Seeds == 1 && s.Role == policy.LearnedRole },
		"With one seed, intervals leave out how much training varies. Add seeds before quoting a learner.")
	note(func(s Summary) bool {
		return s.Test.Seeds > 1 && s.Test.Seeds < stats.PlentyOfSeeds && s.Role == policy.LearnedRole
	},
		fmt.Sprintf("With under %d seeds, a learner's interval is wide unless its seeds agree closely.", stats.PlentyOfSeeds))
	return notes
}

func (d Difference) lostToCorrection() bool {
	return d.Verdict == WithinNoise && d.Interval != nil && d.Interval[0]*d.Interval[1] > 0
}

// detectableNote gives the range of what some comparisons could detect, as a line or nothing.
// One figure would mislead, since a learner's can be many times a rule's.
func detectableNote(comparisons []*Comparison) string {
	var leads []float64
	for _, c := range comparisons {
		if c != nil && c.Return.Detectable > 0 {
			leads = append(leads, c.Return.Detectable)
		}
	}
	if leads == nil {
		return ""
	}
	return "This test could detect a lead in return of about " + label.Span(leads, stats.Decimals(slices.Min(leads))) + ", in four runs of five.\n"
}

func writeGroup(b *strings.Builder, group []Summary) {
	heading := "Test: " + group[0].Test.Size()
	if title := group[0].Title(); title != "" {
		heading = label.Shorten(title, lineWidth) + "\n" + heading
	}
	rows := [][]string{{"policy", "role", "return", "success", "tokens", "stale", "vs best rule", ""}}
	extras := map[string]bool{}
	for _, s := range group {
		t := &s.Test
		stale, difference, verdict := "-", "", ""
		if t.CanBeStale > 0 {
			stale = label.Number(t.Stale, 2)
		}
		if s.BestRule {
			verdict = "best rule"
		} else if s.Versus != nil {
			difference, verdict = s.Versus.Return.figure(), string(s.Versus.Return.Verdict)
		}
		rows = append(rows, []string{
			label.Shorten(s.Policy, nameWidth), string(s.Role), label.Number(t.Return, 3) + margin(Estimate{t.Return, t.Intervals.Return}),
			label.Number(t.Success, 3) + margin(Estimate{t.Success, t.Intervals.Success}), label.Number(t.Tokens, 0), stale, difference, verdict,
		})
		if row := rows[len(rows)-1]; t.Unmeasured {
			row[2], row[3] = "-", "-"
		}
		for name := range t.Extras {
			extras[name] = true
		}
	}
	if !slices.ContainsFunc(group, func(s Summary) bool { return s.Versus != nil }) {
		for i := range rows {
			rows[i] = append(rows[i][:6], "")
		}
	}
	b.WriteString(heading + "\n" + label.Align(rows, 2))
	var comparisons []*Comparison
	for _, s := range group {
		comparisons = append(comparisons, s.Versus)
	}
	b.WriteString(detectableNote(comparisons) + "\n")
	if slices.ContainsFunc(group, func(s Summary) bool { return s.Test.Actions[policy.Create.String()] > 0 }) {
		writeActions(b, group)
	}
	for names := range slices.Chunk(slices.Sorted(maps.Keys(extras)), 3) {
		writeExtras(b, group, names)
	}
}

func writeActions(b *strings.Builder, group []Summary) {
	actions := slices.Sorted(maps.Keys(group[0].Test.Actions))
	rows := [][]string{slices.Concat([]string{"actions in an episode"}, actions, []string{""})}
	for _, s := range group {
		row := []string{label.Shorten(s.Policy, nameWidth)}
		for _, action := range actions {
			row = append(row, label.Number(s.Test.Actions[action], 1))
		}
		rows = append(rows, append(row, ""))
	}
	b.WriteString(label.Align(rows, 1) + "\n")
}

// margin gives the distance to an interval's farther end.
func margin(e Estimate) string { return marginTo(e, 3) }

func marginTo(e Estimate, decimals int) string {
	if e.Interval == nil {
		return ""
	}
	return " ±" + label.Number(max(e.Interval[1]-e.Value, e.Value-e.Interval[0]), decimals)
}

// figure gives a difference with its sign and margin.
func (d Difference) figure() string {
	decimals := stats.Decimals(d.Value)
	return label.Signed(d.Value, decimals) + marginTo(d.Estimate, decimals)
}

func writeExtras(b *strings.Builder, group []Summary, names []string) {
	rows := [][]string{{"policy"}}
	for _, name := range names {
		rows[0] = append(rows[0], label.Shorten(name, nameWidth))
	}
	rows[0] = append(rows[0], "")
	for _, s := range group {
		row, shown := []string{label.Shorten(s.Policy, nameWidth)}, false
		for _, name := range names {
			cell := "-"
			if e, measured := s.Test.Extras[name]; measured {
				cell, shown = label.Number(e.Value, 3)+margin(e), true
			}
			row = append(row, cell)
		}
		if shown {
			rows = append(rows, row)
		}
	}
	b.WriteString(label.Align(rows, 1) + "\n")
}

func writeMatrix(b *strings.Builder, m Matrix) {
	const mostColumns = 5
	b.WriteString(label.Shorten("Return of "+m.Name+" on each stream", lineWidth) + "\n")
	for first := 0; first < len(m.Streams); first += mostColumns {
		end := min(first+mostColumns, len(m.Streams))
		rows := [][]string{{""}}
		for _, stream := range m.Streams[first:end] {
			rows[0] = append(rows[0], label.Shorten(stream, 14))
		}
		rows[0] = append(rows[0], "")
		add := func(name string, values []*float64) {
			row := []string{label.Shorten(name, nameWidth)}
			for _, v := range values[first:end] {
				row = append(row, label.Optional(v))
			}
			rows = append(rows, row)
		}
		for i, stage := range m.Stages {
			add("after "+stage, m.Return[i])
		}
		add("transfer", m.Transfer)
		add("forgetting", m.Forgetting)
		b.WriteString(label.Align(rows, 1) + "\n")
	}
}
