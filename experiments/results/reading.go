package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/label"
)

// recallExtra names, among the extras of a run with a reader, the evidence
// recall of the questions that have evidence.
const recallExtra = label.Recall

// The extras that split a reader's success by whether it was shown all the evidence or none.
const (
	withEvidence    = "with all evidence"
	withoutEvidence = "with no evidence"
)

// addReadings adds every measure of a reader's answers, each over the questions that it applies to.
func (r *Record) addReadings(o *env.Outcome) {
	add := func(applies bool, name string, value float64) {
		if applies {
			r.addExtra(name, Ratio{value, 1})
		}
	}
	for _, a := range o.Answers {
		if a.Reading == nil {
			continue
		}
		q := o.Episode.Events[a.Event].Question
		labelled, referenced, half := len(q.Evidence) > 0, !q.Unanswerable && strings.TrimSpace(q.Answer) != "", 0.0
		if a.Success >= 0.5 {
			half = 1
		}
		add(labelled, recallExtra, a.Reading.Recall)
		add(labelled && a.Reading.Recall == 1, withEvidence, a.Success)
		add(labelled && a.Reading.Recall == 0, withoutEvidence, a.Success)
		add(referenced, "token F1", a.Reading.F1)
		add(referenced, "exact match", a.Reading.Exact)
		add(q.Unanswerable, "abstention", a.Success)
		add(true, "at least half", half)
	}
}

var measureNotes = map[env.Measure]string{
	"":         "Success is evidence recall: the share of gold evidence in the context (for a task, a right output).",
	env.F1:     "Success is the token F1 of a model's answer; for an unanswerable question, whether it abstains.",
	env.Exact:  "Success is an exact match of a model's answer; for an unanswerable question, whether it abstains.",
	env.Judged: "Success is a model's judgement of a model's answer.",
}

// modelNotes says what success is, which models were used, and how often they failed.
func (r *Results) modelNotes() (notes []string) {
	notes = slices.Clone(r.Warnings)
	add := func(note string) {
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	unscored, failures := 0, 0
	for _, s := range r.Policies {
		add(cmp.Or(measureNotes[s.Measure], measureNotes[""]))
		unscored += s.Test.Unscored
	}
	for _, u := range r.Usage {
		add(fmt.Sprintf("The %s model is %s.", u.Purpose, label.Line(u.Model)))
		failures += u.Unusable()
	}
	if failures > 0 {
		add(fmt.Sprintf("Unusable replies: %d, itemised in the report. Test questions that they left unscored, and out of the means: %d.",
			failures, unscored))
	}
	if unscored > 0 {
		add("Each policy is scored on the questions that it got an answer to, so a difference may partly come from which those were.")
	}
	return notes
}
