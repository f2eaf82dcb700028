package reader

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/base/overlap"
)

// The prompts here ask for replies in the form that each benchmark's authors
// do, so that theirs can take their place.

var longMemEvalPrompts = map[string]string{
	"temporal-reasoning":        "longmemeval-temporal",
	"knowledge-update":          "longmemeval-update",
	"single-session-preference": "longmemeval-preference",
}

// LongMemEval gives 1 or 0, by the standard of the question's type.
func (j *Judge) LongMemEval(ctx context.Context, question, answer string, gold Gold) (float64, error) {
	name := cmp.Or(longMemEvalPrompts[gold.Category], "longmemeval")
	if gold.Unanswerable {
		name = "longmemeval-abstention"
	}
	yes, err := j.agrees(ctx, name, question, answer, gold.Answer)
	if !yes {
		return 0, err
	}
	return 1, nil
}

// Rubric is BEAM's score: the mean over the criteria of 1, ½ or 0, one call each.
func (j *Judge) Rubric(ctx context.Context, question, answer string, gold Gold) (float64, error) {
	total, criteria := 0.0, gold.Criteria()
	for _, criterion := range criteria {
		messages, err := j.render("beam-rubric", question, answer, criterion)
		if err != nil {
			return 0, err
		}
		var got struct{ Score json.Number }
		if _, err := j.client.JSON(ctx, llm.Request{Purpose: JudgeRole, Messages: messages, Placeholder: `{"score":0}`}, &got); err != nil {
			return 0, err
		}
		score, err := got.Score.Float64()
		if err != nil || score != 0 && score != 0.5 && score != 1 {
			return 0, j.client.Reject(JudgeRole, fmt.Sprintf("the score %.60q is none of 1, 0.5 and 0", got.Score))
		}
		total += score
	}
	return total / float64(len(criteria)), nil
}

// Ordering is BEAM's score for events in order. Each line of the answer stands
// for the first criterion, of those not yet taken, that the judge finds the same.
// Any other line, even a blank one, is an event too many.
func (j *Judge) Ordering(ctx context.Context, question, answer string, gold Gold) (float64, error) {
	lines, left := strings.Split(answer, "\n"), gold.Criteria()
	for i, line := range lines {
		for at := 0; at < len(left) && !blank(line); at++ {
			same, err := j.agrees(ctx, "beam-event", question, line, left[at])
			if err != nil {
				return 0, err
			}
			if same {
				lines[i] = left[at]
				left = slices.Delete(left, at, at+1)
				break
			}
		}
	}
	return overlap.Order(lines, gold.Criteria()), nil
}

var yesOrNo = regexp.MustCompile(`(?i)\b(yes|no)\b`)

// agrees reads the first yes or no of a reply in plain text.
func (j *Judge) agrees(ctx context.Context, name, question, answer, reference string) (bool, error) {
	messages, err := j.render(name, question, answer, reference)
	if err != nil {
		return false, err
	}
	reply, err := j.client.Chat(ctx, llm.Request{Purpose: JudgeRole, Messages: messages, MaxTokens: 256, Placeholder: "no"})
	word := yesOrNo.FindString(reply.Text)
	if err == nil && word == "" {
		err = j.client.Reject(JudgeRole, fmt.Sprintf("the verdict %.60q is neither yes nor no", reply.Text))
	}
	return err == nil && strings.EqualFold(word, "yes"), err
}
