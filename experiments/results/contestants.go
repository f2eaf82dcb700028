package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/policy"
)

// ContestantRole is the role of an outside system that kept to the memory budget.
const ContestantRole policy.Role = "contestant"

// ContestantsFile lists a run's [Contestant] values. Times differ from run to run, so it is apart from results.json.
const ContestantsFile = "contestants.json"

// A Contestant is what an outside system held, spent and took in one group.
type Contestant struct {
	Name string `json:"name"` // as in results.json
	// Held is the most tokens that it was seen to hold, and nil if it would not say.
	Held   *int `json:"held_tokens"`
	Budget int  `json:"memory_budget"`
	// Spent is the tokens that it said it spent, for each question.
	Spent float64 `json:"spent_tokens"`
	// Cut is the share of its contexts that were over the context budget, and lost entries.
	Cut float64 `json:"contexts_cut"`
	// Observe and Recall are the mean milliseconds of a call, and Seconds is the sum of all those calls.
	Observe float64 `json:"observe_ms"`
	Recall  float64 `json:"recall_ms"`
	Seconds float64 `json:"seconds"`
}

// ReadContestants returns the contestants of the run in a folder, which may have none.
func ReadContestants(dir string) (all []Contestant, err error) {
	path := filepath.Join(dir, ContestantsFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, byteOrderMark), &all); err != nil {
		return nil, fmt.Errorf("%s: not valid JSON in UTF-8 (%w); %s", path, err, rerun)
	}
	return all, nil
}

// ContestantsTable lays out contestants for a terminal.
func ContestantsTable(all []Contestant) string {
	rows := [][]string{{"contestant", "most held", "budget", "spent", "contexts cut", "observe ms", "recall ms", "seconds", ""}}
	for _, c := range all {
		held := "-"
		if c.Held != nil {
			held = fmt.Sprint(*c.Held)
		}
		rows = append(rows, []string{
			label.Shorten(c.Name, 2*nameWidth), held, fmt.Sprint(c.Budget), label.Number(c.Spent, 0), label.Number(c.Cut, 2),
			label.Number(c.Observe, 1), label.Number(c.Recall, 1), label.Number(c.Seconds, 1), "",
		})
	}
	return label.Align(rows, 1)
}

// MarkSourceless says that the contexts named no sources, so that only a reader can have scored them.
func (r *Record) MarkSourceless() {
	r.Unmeasured, r.Score.CanBeStale, r.Score.Fresh = !r.Prices.Success.NeedsReader(), 0, 0
	for _, name := range []string{recallExtra, withEvidence, withoutEvidence} {
		delete(r.Extras, name)
	}
	if r.Unmeasured {
		r.Categories, r.Along = nil, nil
	}
}

// MarshalJSON writes null for the figures that were not measured, so that no program takes them for zeros.
func (t Test) MarshalJSON() ([]byte, error) {
	type plain Test
	if !t.Unmeasured {
		return json.Marshal(plain(t))
	}
	t.Intervals = Intervals{Tokens: t.Intervals.Tokens}
	return json.Marshal(struct {
		plain
		Return  *float64  `json:"return"`
		Success *float64  `json:"success"`
		Stale   *float64  `json:"stale"`
		IQM     *Estimate `json:"iqm"`
	}{plain: plain(t)})
}
