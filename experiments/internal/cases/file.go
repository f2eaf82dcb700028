// Package cases keeps a sample of test questions, with what each policy made of
// them, so that a report can say why one failed.
package cases

import (
	"github.com/mempolicy/mempolicy/experiments/results"
)

// File holds a run's samples.
const File = "questions.json"

// A Sample is some questions of one group, as played under one seed.
type Sample struct {
	results.Group
	Seed      uint64     `json:"seed"`
	Questions []Question `json:"questions"`
}

// A Question is one question or task. Positions are those of its episode's events.
type Question struct {
	Episode  string `json:"episode"`
	Position int    `json:"position"`
	Category string `json:"category,omitempty"`
	Text     string `json:"text,omitempty"`
	Answer   string `json:"answer,omitempty"`
	Evidence []int  `json:"evidence,omitempty"`
	Outdated []int  `json:"outdated,omitempty"`
	// Messages holds the beginning of each piece of evidence, and of what replaced it.
	Messages map[int]string  `json:"messages,omitempty"`
	Plays    map[string]Play `json:"plays"` // by policy
}

// A Play is what one policy made of one question.
type Play struct {
	Position int     `json:"position"`
	Success  float64 `json:"success"`
	Stale    bool    `json:"stale,omitempty"`
	Output   string  `json:"output,omitempty"` // a model's
	Evidence []Fate  `json:"evidence,omitempty"`
	Shown    []Entry `json:"shown,omitempty"`
	// Omitted counts the entries that were shown too.
	Omitted int `json:"omitted,omitempty"`
}

// A Fate is what became of one piece of evidence.
type Fate struct {
	Position int     `json:"position"`
	Credit   float64 `json:"credit"`
	// Cause is why most of the rest was missed: skipped, updated, forgotten, not retrieved, or
	// only missed, where the memory is not the simulator's.
	Cause string `json:"cause,omitempty"`
	// At is when it left the memory, and By the message that replaced it. Either may be -1.
	At int `json:"at"`
	By int `json:"by"`
}

// An Entry is the beginning of an entry in a context.
type Entry struct {
	Sources []int  `json:"sources"`
	Text    string `json:"text,omitempty"`
}

// DropText removes all that the data or a model said.
func (q *Question) DropText() {
	q.Text, q.Answer, q.Messages = "", "", nil
	for name, play := range q.Plays {
		for i := range play.Shown {
			play.Shown[i].Text = ""
		}
		play.Output = ""
		q.Plays[name] = play
	}
}
