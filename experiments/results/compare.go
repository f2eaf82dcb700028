package results

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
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
	before, err := readPlays(first)
	if err != nil {
		return nil, err
	}
	after, err := readPlays(second)
	if err != nil {
		return nil, err
	}
	c := &Changes{First: first, Second: second}
	pairs := c.match(before, after)
	if len(pairs) == 0 {
		return nil, fmt.Errorf("%s and %s have no policy in common (%s against %s); give the policies to compare the same name",
			first, second, names(before), names(after))
	}
	f := family{bootstrap: new(stats.Bootstrap)}
	for _, pair := range pairs {
		a, b := pair[0], pair[1]
		err := checkPaired(a, b)
		if err == nil && a.DataHash != b.DataHash && a.DataHash != "" && b.DataHash != "" {
			err = errors.New("their episodes have the same ids but come from different data")
		}
		if err != nil {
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

// readPlays reads the scores of a run, and checks that they are all there.
func readPlays(dir string) ([]*plays, error) {
	r, err := Read(dir)
	if err != nil {
		return nil, err
	}
	path, records := filepath.Join(dir, RecordsFile), map[string][]Record{}
	for record, err := range ReadLines[Record](path) {
		if err != nil {
			return nil, err
		}
		records[record.Name()] = append(records[record.Name()], Record{Trial: record.Trial, Episode: record.Episode, Score: record.Score})
	}
	all := make([]*plays, len(r.Policies))
	for i, s := range r.Policies {
		if s.Test.Unmeasured {
			continue
		}
		own := records[s.Name]
		if len(own) == 0 || len(own) != s.Test.Episodes*s.Test.Seeds {
			return nil, fmt.Errorf("%s has %d records of %q, where %s counts %d; %s", path, len(own), s.Name, ResultsFile, s.Test.Episodes*s.Test.Seeds, rerun)
		}
		if all[i], err = arrange(own); err != nil {
			return nil, fmt.Errorf("%s: %w; %s", path, err, rerun)
		}
	}
	if all = slices.DeleteFunc(all, func(p *plays) bool { return p == nil }); len(all) == 0 {
		return nil, fmt.Errorf("%s has no scores, since its contexts name no sources; set reward.success to have a reader score them", dir)
	}
	return all, nil
}

// WriteTable prints the changes for a terminal.
func (c *Changes) WriteTable(w io.Writer) error {
	rows := [][]string{{"policy", "A", "B", "return B-A", "", "success B-A", ""}}
	for _, p := range c.Policies {
		rows = append(rows, []string{
			label.Line(p.Name), label.Number(p.FirstReturn, 3), label.Number(p.SecondReturn, 3),
			label.Signed(p.Return.Value, 3) + margin(p.Return.Estimate), fmt.Sprintf("%-12s", p.Return.Verdict),
			label.Signed(p.Success.Value, 3) + margin(p.Success.Estimate), string(p.Success.Verdict),
		})
	}
	notes := append([]string{
		"Columns A and B are returns. Success is evidence recall (for a task, a right output).",
		"Differences are paired by episode, with 95% intervals; verdicts are corrected for the number of policies.",
	}, c.Notes...)
	_, err := fmt.Fprintf(w, "A: %s\nB: %s\n%s\n%s\n", label.Line(c.First), label.Line(c.Second), label.Align(rows, 1), strings.Join(notes, "\n"))
	return err
}
