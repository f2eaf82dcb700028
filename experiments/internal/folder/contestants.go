package folder

import (
	"fmt"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
)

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

// ContestantsTable lays out contestants for a terminal.
func ContestantsTable(all []Contestant) string {
	rows := [][]string{{"contestant", "most held", "budget", "spent", "contexts cut", "observe ms", "recall ms", "seconds", ""}}
	for _, c := range all {
		held := "-"
		if c.Held != nil {
			held = fmt.Sprint(*c.Held)
		}
		rows = append(rows, []string{
			label.Shorten(c.Name, 48), held, fmt.Sprint(c.Budget), label.Number(c.Spent, 0), label.Number(c.Cut, 2),
			label.Number(c.Observe, 1), label.Number(c.Recall, 1), label.Number(c.Seconds, 1), "",
		})
	}
	return label.Align(rows, 1)
}
