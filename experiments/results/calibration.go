package results

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
	"github.com/mempolicy/mempolicy/internal/reader"
)

// CalibrationFile holds a run's Calibration.
const CalibrationFile = "calibration.json"

// FewestCalibrated is the fewest policies whose ranks are worth correlating.
const FewestCalibrated = 6

// A Calibration sets evidence recall beside a reader's score on the same questions.
type Calibration struct {
	Reader    string       `json:"reader"`
	Measure   env.Measure  `json:"measure"`
	Questions int          `json:"questions"`
	Episodes  int          `json:"episodes"`
	Policies  []Calibrated `json:"policies"`
	// Spearman is the rank correlation over the policies. It is nil if they all tie on one side.
	Spearman *Estimate `json:"spearman"`
	Warnings []string  `json:"warnings,omitempty"`
}

// Calibrated is one policy's part of a Calibration.
type Calibrated struct {
	Name     string   `json:"name"`
	Recall   Estimate `json:"evidence_recall"`
	Score    Estimate `json:"reader_score"`
	Unscored int      `json:"unscored"`
}

// Calibrate reads the finished run in dir, which must have asked a reader the
// questions with evidence of one stream. Each point of a sweep counts as a policy.
func Calibrate(dir string) (*Calibration, error) {
	r, err := Read(dir)
	if err != nil {
		return nil, err
	}
	first := r.Policies[0]
	c := &Calibration{Measure: first.Measure, Questions: first.Test.Questions, Episodes: first.Test.Episodes, Warnings: r.Warnings}
	for _, u := range r.Usage {
		if u.Purpose == reader.ReaderRole {
			c.Reader = u.Model
		}
	}
	for _, s := range r.Policies {
		score := Estimate{s.Test.Success, s.Test.Intervals.Success}
		c.Policies = append(c.Policies, Calibrated{s.Name, s.Test.Extras[recallExtra], score, s.Test.Unscored})
	}
	slices.SortStableFunc(c.Policies, func(a, b Calibrated) int { return cmp.Compare(b.Recall.Value, a.Recall.Value) })
	sums, err := c.sumByEpisode(filepath.Join(dir, RecordsFile))
	if err != nil {
		return nil, err
	}
	if rho, interval := stats.RankCorrelation(sums); !math.IsNaN(rho) {
		c.Spearman = &Estimate{rho, (*Interval)(interval)}
	}
	return c, nil
}

// sumByEpisode returns each policy's sums in each episode.
func (c *Calibration) sumByEpisode(path string) (sums [][]stats.Pair, err error) {
	episodes := map[string]int{}
	for r, err := range ReadLines[Record](path) {
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(c.Policies, func(p Calibrated) bool { return p.Name == r.Name() })
		recall := r.Extras[recallExtra]
		if at < 0 || recall.Count != float64(r.Score.Questions) {
			return nil, errors.New("a calibration needs questions that have both evidence and a reader's score; set reward.success and reward.needs_evidence")
		}
		if _, known := episodes[r.Episode]; !known {
			episodes[r.Episode], sums = len(sums), append(sums, make([]stats.Pair, len(c.Policies)))
		}
		sums[episodes[r.Episode]][at].Add(stats.Pair{X: recall.Sum, XCount: recall.Count, Y: r.Score.Success, YCount: recall.Count})
	}
	return sums, nil
}

// WriteTable prints the calibration for a terminal.
func (c *Calibration) WriteTable(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "Reader: %s, on %s in %s\n", label.Line(c.Reader), label.Count(c.Questions, "question"), label.Count(c.Episodes, "episode"))
	rows := [][]string{{"policy", recallExtra, "reader's " + string(c.Measure), "unscored", ""}}
	for _, p := range c.Policies {
		rows = append(rows, []string{
			label.Shorten(p.Name, 2*nameWidth), label.Number(p.Recall.Value, 3) + margin(p.Recall),
			label.Number(p.Score.Value, 3) + margin(p.Score), fmt.Sprint(p.Unscored), "",
		})
	}
	b.WriteString(label.Align(rows, 1) + "\nSpearman's rank correlation: ")
	switch rho := c.Spearman; {
	case rho == nil:
		b.WriteString("none, since every policy has the same score on one side.\n")
	case rho.Interval == nil:
		fmt.Fprintf(&b, "%.2f. An interval takes at least %d episodes.\n", rho.Value, stats.FewestEpisodes)
	default:
		fmt.Fprintf(&b, "%.2f, with a 95%% interval of %.2f to %.2f over episodes.\n", rho.Value, rho.Interval[0], rho.Interval[1])
	}
	for _, warning := range c.Warnings {
		b.WriteString(warning + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}
