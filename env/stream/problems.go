package stream

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

func init() {
	Register(Kind{Name: "tasks", Summary: "your own prompts and answers, such as GSM8K's, for a language model to solve", Load: loadProblems})
}

type problemOptions struct {
	Prompt   string `json:"prompt"`
	Context  string `json:"context"`
	Answer   string `json:"answer"`
	Category string `json:"category"`

	AnswerAfter string `json:"answer_after"`
	Match       Match  `json:"match"`
	Tasks       int    `json:"tasks"`
	Limit       int    `json:"limit"`
	Shuffle     bool   `json:"shuffle"`
}

func (o *problemOptions) check() error {
	if o.Match != "" && !slices.Contains(matches, string(o.Match)) {
		return options.Unknown("stream.options.match", string(o.Match), matches)
	}
	for _, shown := range []string{o.Prompt, o.Context} {
		if strings.EqualFold(shown, o.Answer) || strings.HasPrefix(strings.ToLower(o.Answer), strings.ToLower(shown)+".") {
			return fmt.Errorf("stream.options: %q holds the answer, and would be shown to the agent; name another key", shown)
		}
	}
	return cmp.Or(options.InRange("stream.options.tasks", o.Tasks, 1, mostTasks), options.InRange("stream.options.limit", o.Limit, 0, mostTasks))
}

func loadProblems(spec Spec) (*Data, error) {
	o := problemOptions{Answer: "answer", AnswerAfter: "####", Tasks: 50}
	if err := cmp.Or(readOptions(spec, &o), o.check()); err != nil {
		return nil, err
	}
	var events []Event
	var contexts int
	err := eachRecord(spec, []string{o.Answer}, func(_ string, r record) error {
		if len(events) == mostTasks {
			return fmt.Errorf("there are more than %d tasks; split the file", mostTasks)
		}
		event, err := o.event(r, len(events))
		if events = append(events, event); err == nil && event.Task.Steps[0].Context != "" {
			contexts++
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if o.Context != "" && contexts == 0 && len(events) > 0 {
		return nil, fmt.Errorf("%s: no task has the key %q; correct stream.options.context, or remove it", spec.Path, o.Context)
	}
	match, err := o.matchFor(events)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Path, err)
	}
	data := &Data{Notes: []string{fmt.Sprintf("tasks: %d read, %d with context; answers are matched by %q", len(events), contexts, match)}}
	if o.Shuffle {
		namedRand(spec.Seed, "tasks").Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	}
	events = events[:min(len(events), cmp.Or(o.Limit, len(events)))]
	for _, event := range events {
		event.Task.Match = match
	}
	for run := range slices.Chunk(events, o.Tasks) {
		data.Episodes = append(data.Episodes, &Episode{ID: strconv.Itoa(len(data.Episodes)), Events: run})
	}
	return data, nil
}

// matchFor matches by number if every answer is one, unless the options say.
func (o *problemOptions) matchFor(events []Event) (Match, error) {
	at := slices.IndexFunc(events, func(e Event) bool { return !onlyNumber.MatchString(e.Task.Output) })
	switch {
	case o.Match == Number && at >= 0:
		return "", fmt.Errorf("the answer of task %d, %.60q, is not a number; set stream.options.answer_after, or another match", at+1, events[at].Task.Output)
	case at >= 0:
		return cmp.Or(o.Match, Words), nil
	}
	return cmp.Or(o.Match, Number), nil
}

func (o *problemOptions) event(r record, position int) (Event, error) {
	prompt := plainText(r.first(o.Prompt, "prompt", "question", "problem"))
	if prompt == "" {
		return Event{}, r.lacks(cmp.Or(o.Prompt, "prompt"), "prompt")
	}
	step := Step{Problem: prompt, Context: plainText(r.first(o.Context, "context"))}
	task := &Task{Steps: []Step{step}, Family: plainText(r.first(o.Category, "category"))}
	answers, several := r.first(o.Answer).([]any)
	if !several {
		answers = []any{r.first(o.Answer)}
	}
	for _, value := range answers {
		if _, nested := value.(map[string]any); nested {
			return Event{}, fmt.Errorf(`the answer is an object; set stream.options.answer to one of its keys, such as "%s.text"`, o.Answer)
		}
		answer := plainText(value)
		if at := strings.LastIndex(answer, o.AnswerAfter); at >= 0 && o.AnswerAfter != "" {
			answer = strings.TrimSpace(answer[at+len(o.AnswerAfter):])
		}
		if answer != "" {
			task.Also = append(task.Also, answer)
		}
	}
	if len(task.Also) == 0 {
		return Event{}, r.lacks(o.Answer, "answer")
	}
	task.Output, task.Also = task.Also[0], task.Also[1:]
	return Event{ID: strconv.Itoa(position), Text: prompt, Role: "user", Task: task}, nil
}
