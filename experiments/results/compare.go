package results

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
)

// Changes is how a second run differs from a first.
type Changes struct {
	First    string   `json:"first"`
	Second   string   `json:"second"`
	Policies []Change `json:"policies"`
	// Notes say what was left out, and what differs beside the policies.
	Notes []string `json:"notes,omitempty"`
}

// A Change is one policy's second run less its first.
type Change struct {
	Name         string  `json:"name"`
	FirstReturn  float64 `json:"first_return"`
	SecondReturn float64 `json:"second_return"`
	*Comparison
}

// Compare pairs the finished runs in two folders by policy and episode. Runs of
// one policy each are paired whatever their names.
func Compare(first, second string) (*Changes, error) {
	return CompareWithBaseline(first, second, "")
}

// CompareWithBaseline pairs every policy of the second run with one policy of
// the first, on each stream that has it. With no baseline it is [Compare].
func CompareWithBaseline(first, second, baseline string) (*Changes, error) {
	before, err := readPlays(first)
	if err != nil {
		return nil, err
	}
	after, err := readPlays(second)
	if err != nil {
		return nil, err
	}
	c := &Changes{First: first, Second: second}
	match := c.match
	if baseline != "" {
		match = func(before, after []*plays) [][2]*plays { return c.matchBaseline(before, after, baseline) }
	}
	pairs := match(before, after)
	if len(pairs) == 0 && baseline != "" {
		return nil, fmt.Errorf("%s has no result %q on a stream of %s; it has %s", first, baseline, second, names(before))
	} else if len(pairs) == 0 {
		return nil, fmt.Errorf("%s and %s have no policy in common (%s against %s); give the policies to compare the same name",
			first, second, names(before), names(after))
	}
	f := family{bootstrap: new(stats.Bootstrap)}
	for _, pair := range pairs {
		a, b := pair[0], pair[1]
		if err := checkSameTest(a, b); err != nil {
			return nil, fmt.Errorf("cannot pair %q in %s and %s: %w; run both on the same stream and test split", b.Name(), first, second, err)
		}
		if a.Prices.Success != b.Prices.Success || a.Prices.Sample != b.Prices.Sample || a.Prices.SampleSeed != b.Prices.SampleSeed {
			c.note("The runs measure success differently, or on different samples, so the differences are not the policies' alone.")
		} else if a.Prices != b.Prices {
			c.note("The runs price tokens or staleness differently, so compare their success, not their return.")
		}
		if len(a.seeds) == 1 || len(b.seeds) == 1 {
			c.note("With one seed, intervals leave out how much training varies.")
		}
		if len(a.episodes) < stats.FewestEpisodes {
			c.note(fmt.Sprintf("No interval: that takes at least %d test episodes.", stats.FewestEpisodes))
		}
		c.Policies = append(c.Policies, Change{b.Name(), a.grid(returnOf).Mean(), b.grid(returnOf).Mean(), f.add(b, a)})
	}
	f.settle(1)
	return c, nil
}

func (c *Changes) note(text string) {
	if !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

// match returns the pairs with one name, and notes the policies left over.
func (c *Changes) match(before, after []*plays) (pairs [][2]*plays) {
	if len(before) == 1 && len(after) == 1 {
		if before[0].Name() != after[0].Name() {
			c.note(fmt.Sprintf("The first run's policy is %s.", names(before)))
		}
		return [][2]*plays{{before[0], after[0]}}
	}
	var lone []*plays
	for _, same := range partition(slices.Concat(before, after), (*plays).Name) {
		if len(same) == 2 {
			pairs = append(pairs, [2]*plays(same))
		} else {
			lone = append(lone, same[0])
		}
	}
	if len(lone) > 0 {
		c.note("Left out, since only one run has them: " + names(lone) + ".")
	}
	return pairs
}

// matchBaseline pairs each policy with the baseline of its own group, or with a result that is named in full.
func (c *Changes) matchBaseline(before, after []*plays, baseline string) (pairs [][2]*plays) {
	for _, p := range after {
		if at := slices.IndexFunc(before, func(b *plays) bool {
			return b.Name() == p.Extend(baseline) || b.Name() == baseline && (b.Stream == p.Stream || len(after) == 1)
		}); at >= 0 {
			pairs = append(pairs, [2]*plays{before[at], p})
		} else {
			c.note(fmt.Sprintf("Policies on streams without %q are left out.", baseline))
		}
	}
	c.note(fmt.Sprintf("The first run's policy is %q.", baseline))
	return pairs
}

func names(all []*plays) string {
	const most = 4
	var quoted []string
	for _, p := range all[:min(most, len(all))] {
		quoted = append(quoted, fmt.Sprintf("%q", p.Name()))
	}
	if len(all) > most {
		quoted = append(quoted, fmt.Sprint(len(all)-most, " more"))
	}
	return strings.Join(quoted, ", ")
}

// readPlays reads the scores of a run's policies, but for those that have none.
func readPlays(dir string) ([]*plays, error) {
	r, err := Read(dir)
	if err != nil {
		return nil, err
	}
	all, err := r.readPlays(dir, scoresOnly)
	if all = slices.DeleteFunc(all, func(p *plays) bool { return p.records[0].Unmeasured }); err == nil && len(all) == 0 {
		err = fmt.Errorf("%s has no scores, since its contexts name no sources; set reward.success to have a reader score them", dir)
	}
	return all, err
}

// WriteTable prints the changes for a terminal.
func (c *Changes) WriteTable(w io.Writer) error {
	rows := [][]string{{"policy", "A", "B", "return B-A", "", "success B-A", ""}}
	var comparisons []*Comparison
	for _, p := range c.Policies {
		rows = append(rows, append([]string{label.Line(p.Name), label.Number(p.FirstReturn, 3), label.Number(p.SecondReturn, 3)}, p.cells()...))
		comparisons = append(comparisons, p.Comparison)
	}
	notes := append([]string{
		"Columns A and B are returns. Success is evidence recall (for a task, a right output).",
		"Differences are paired by episode, with 95% intervals; verdicts are corrected for the number of policies.",
	}, c.Notes...)
	if note := detectableNote(comparisons); note != "" {
		notes = append(notes, strings.TrimSpace(note))
	}
	_, err := fmt.Fprintf(w, "A: %s\nB: %s\n%s\n%s\n", label.Line(c.First), label.Line(c.Second), label.Align(rows, 1), strings.Join(notes, "\n"))
	return err
}
