package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

// A jsonlTask is a Task as it is read and written.
type jsonlTask struct {
	Steps      []jsonlStep `json:"steps"`
	Input      []string    `json:"input,omitempty"`
	Output     string      `json:"output"`
	Also       []string    `json:"also,omitempty"`
	Match      Match       `json:"match,omitempty"`
	Family     string      `json:"family,omitempty"`
	Difficulty int         `json:"difficulty,omitempty"`
}

type jsonlStep struct {
	Examples []jsonlExample `json:"examples,omitempty"`
	Problem  string         `json:"problem,omitempty"`
	Context  string         `json:"context,omitempty"`
}

type jsonlExample struct {
	Input  []string `json:"input"`
	Output string   `json:"output"`
}

// UnmarshalJSON refuses an unknown key, as the rest of a line does.
func (t *jsonlTask) UnmarshalJSON(data []byte) error {
	type fields jsonlTask
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	return dec.Decode((*fields)(t))
}

func writtenTask(t *Task) *jsonlTask {
	if t == nil {
		return nil
	}
	written := &jsonlTask{Input: t.Input, Output: t.Output, Also: t.Also, Match: t.Match, Family: t.Family, Difficulty: t.Difficulty}
	for _, s := range t.Steps {
		step := jsonlStep{Problem: s.Problem, Context: s.Context}
		for _, example := range s.Examples {
			step.Examples = append(step.Examples, jsonlExample(example))
		}
		written.Steps = append(written.Steps, step)
	}
	return written
}

func (t *jsonlTask) task() (*Task, error) {
	if len(t.Steps) == 0 {
		return nil, errors.New("the task has no steps; give it one, with examples or a problem")
	}
	if t.Match != "" && !slices.Contains(matches, string(t.Match)) {
		return nil, options.Unknown("match", string(t.Match), matches)
	}
	task := &Task{Input: t.Input, Output: t.Output, Also: t.Also, Match: t.Match, Family: t.Family, Difficulty: t.Difficulty}
	columns := len(t.Input)
	for i, s := range t.Steps {
		if (s.Problem == "") == (len(s.Examples) == 0) || s.Problem != "" && len(t.Steps) > 1 {
			return nil, fmt.Errorf("step %d must have examples or, as the only step, a problem", i+1)
		}
		step := Step{Problem: s.Problem, Context: s.Context}
		for _, example := range s.Examples {
			if len(example.Input) != columns || columns == 0 {
				return nil, fmt.Errorf("step %d gets %d columns, and has an example with %d; give both the same number, and at least one", i+1, columns, len(example.Input))
			}
			step.Examples = append(step.Examples, Example(example))
		}
		task.Steps, columns = append(task.Steps, step), 1
	}
	return task, nil
}
