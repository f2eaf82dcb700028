package stream

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

func init() {
	Register(Kind{Name: "tasks", Summary: "your own prompts and answers, such as GSM8K's, for a language model to solve", Load: loadProblems})
}

type problemOptions struct {
	// Prompt is the key of the problem. Empty means "prompt", "question" or "problem".
	Prompt string `json:"prompt"`
	// Context is the key of any material that goes with it. Empty means "context".
	Context string `json:"context"`
	// Answer is the key of the answer, or of a list of right ones.
	Answer string `json:"answer"`
	// Category is the key of a name to break results down by. Empty means "category".
	Category string `json:"category"`
	// Choices is the key of the choices of a multiple-choice task. Empty means "options" or "choices".
	Choices string `json:"choices"`

	// AnswerIs is how an answer names its choice: "letter", "text", "from-0" or "from-1". Empty means whichever fits every task.
	AnswerIs string `json:"answer_is"`
	// AnswerAfter is a marker. Where an answer holds it, only what follows counts.
	AnswerAfter string `json:"answer_after"`
	// Match is how an output is checked: "number", "words", "exact" or "choice". Empty means whichever fits the answers.
	Match Match `json:"match"`
	// Tasks is the number of tasks in an episode.
	Tasks int `json:"tasks"`
	// Limit is the most tasks used, after any shuffle. Zero means all.
	Limit int `json:"limit"`
	// Shuffle orders the tasks by the stream's seed, and not as in the file.
	Shuffle bool `json:"shuffle"`
}

func (o *problemOptions) check() error {
	if o.Match != "" && !slices.Contains(matches, string(o.Match)) {
		return options.Unknown("stream.options.match", string(o.Match), matches)
	}
	if readings := slices.Sorted(maps.Keys(answerReadings)); o.AnswerIs != "" && !slices.Contains(readings, o.AnswerIs) {
		return options.Unknown("stream.options.answer_is", o.AnswerIs, readings)
	}
	for _, shown := range []string{o.Prompt, o.Context, o.Choices} {
		if strings.EqualFold(shown, o.Answer) || strings.HasPrefix(strings.ToLower(o.Answer), strings.ToLower(shown)+".") {
			return fmt.Errorf("stream.options: %q holds the answer, and would be shown to the agent; name another key", shown)
		}
	}
	return cmp.Or(options.InRange("stream.options.tasks", o.Tasks, 1, mostTasks), options.InRange("stream.options.limit", o.Limit, 0, mostTasks))
}

// A problemReader gathers the tasks of a file.
type problemReader struct {
	problemOptions
	events   []Event
	choosing []choiceTask
	contexts int
	unread   map[string]int // how many tasks have a value under each key that is not read
}

func loadProblems(spec Spec) (*Data, error) {
	o := problemReader{problemOptions: problemOptions{Answer: "answer", AnswerAfter: "####", Tasks: 50}, unread: map[string]int{}}
	if err := cmp.Or(readOptions(spec, &o.problemOptions), o.check()); err != nil {
		return nil, err
	}
	if err := eachRecord(spec, []string{o.Answer}, o.add); err != nil {
		return nil, err
	}
	match, err := o.finish()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Path, err)
	}
	data, events := &Data{Notes: o.notes(match)}, o.events
	if o.Shuffle {
		namedRand(spec.Seed, "tasks").Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	}
	events = events[:min(len(events), cmp.Or(o.Limit, len(events)))]
	for run := range slices.Chunk(events, o.Tasks) {
		data.Episodes = append(data.Episodes, &Episode{ID: strconv.Itoa(len(data.Episodes)), Events: run})
	}
	return data, nil
}

func (o *problemReader) add(_ string, r record) error {
	if len(o.events) == mostTasks {
		return fmt.Errorf("there are more than %d tasks; split the file", mostTasks)
	}
	event, err := o.event(r, len(o.events))
	if err != nil {
		return err
	}
	o.events = append(o.events, event)
	step := &event.Task.Steps[0]
	if step.Context != "" {
		o.contexts++
	}
	read := []string{o.Answer, r.firstKey(o.Prompt, promptKeys...), cmp.Or(o.Context, "context"), cmp.Or(o.Category, "category")}
	choicesKey := r.firstKey(o.Choices, "options", "choices")
	choices := choicesIn(r.get(choicesKey))
	if len(choices) == 0 && o.Choices == "" {
		choices = choiceColumns(r, event.Task.Output)
		for _, c := range choices {
			read = append(read, c.label)
		}
	}
	if len(choices) > len(choiceLetters) {
		return fmt.Errorf("there are %d choices, and only %d letters; write them into the prompt", len(choices), len(choiceLetters))
	} else if len(choices) > 0 {
		step.Problem, read = withChoices(step.Problem, choices), append(read, choicesKey)
		o.choosing = append(o.choosing, choiceTask{event.Task, len(o.events), choices})
	}
	for key, value := range r {
		isRead := func(name string) bool {
			outer, _, _ := strings.Cut(name, ".")
			return sameKey(name, key) || sameKey(outer, key)
		}
		if !slices.ContainsFunc(read, isRead) && plainText(value) != "" {
			o.unread[key]++
		}
	}
	return nil
}

// finish settles how answers are matched, and returns the match of the tasks without choices, if there are any.
func (o *problemReader) finish() (Match, error) {
	switch {
	case len(o.events) == 0:
		return o.Match, nil
	case o.Context != "" && o.contexts == 0:
		return "", fmt.Errorf("no task has the key %q; correct stream.options.context, or remove it", o.Context)
	case o.Choices != "" && len(o.choosing) == 0:
		return "", fmt.Errorf("no task has a list of choices under the key %q; correct stream.options.choices, or remove it", o.Choices)
	}
	if err := answerByLetter(o.choosing, o.AnswerIs); err != nil {
		return "", err
	}
	open := slices.DeleteFunc(slices.Clone(o.events), func(e Event) bool { return e.Task.Match == Choice })
	match, err := o.matchFor(open)
	for _, event := range open {
		event.Task.Match = match
	}
	return match, err
}

// matchFor matches by number or by choice if every answer is a number or a capital letter, unless the options say.
func (o *problemOptions) matchFor(events []Event) (Match, error) {
	notLetter := slices.IndexFunc(events, func(e Event) bool { return !onlyLetter.MatchString(e.Task.Output) })
	notNumber := slices.IndexFunc(events, func(e Event) bool { return !onlyNumber.MatchString(e.Task.Output) })
	switch {
	case len(events) == 0:
		return Choice, nil
	case o.Match == Number && notNumber >= 0:
		return "", misfit(events[notNumber], "a number")
	case o.Match == Choice && notLetter >= 0:
		return "", misfit(events[notLetter], "a capital letter")
	case notLetter < 0:
		return cmp.Or(o.Match, Choice), nil
	case notNumber < 0:
		return cmp.Or(o.Match, Number), nil
	}
	return cmp.Or(o.Match, Words), nil
}

func misfit(e Event, want string) error {
	position, _ := strconv.Atoi(e.ID)
	return fmt.Errorf("the answer of task %d, %.60q, is not %s; set stream.options.answer_after, or another match", position+1, e.Task.Output, want)
}

var (
	onlyLetter = regexp.MustCompile(`^\(?[A-Z]\)?$`)
	// materialKey matches the keys under which data sets keep what a task cannot be solved without.
	materialKey = regexp.MustCompile(`(?i)^(files?|images?|img|audio|video|attachments?|figures?|tables?|passages?|documents?|article|options|choices)([-_ ]?(name|path|url|\d+))?$`)
)

func (o *problemReader) notes(match Match) []string {
	notes := []string{fmt.Sprintf("tasks: %d read, %d with context; answers are matched by %q", len(o.events), o.contexts, match)}
	if len(o.choosing) > 0 {
		notes = append(notes, fmt.Sprintf("tasks: multiple choice, shown with letters and matched by %q: %d", Choice, len(o.choosing)))
	}
	var others []string
	for _, key := range slices.Sorted(maps.Keys(o.unread)) {
		if materialKey.MatchString(key) {
			notes = append(notes, fmt.Sprintf("tasks: %d have a value under %q, which the model is not given, so they may be unsolvable; "+
				"if it is text, name it as stream.options.context", o.unread[key], key))
		} else {
			others = append(others, key)
		}
	}
	if others != nil {
		notes = append(notes, fmt.Sprintf("tasks: keys that are not read: %.300q", strings.Join(others, ", ")))
	}
	return notes
}

var promptKeys = []string{"prompt", "question", "problem"}

func (o *problemOptions) event(r record, position int) (Event, error) {
	prompt := plainText(r.first(o.Prompt, promptKeys...))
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
