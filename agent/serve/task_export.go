package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mempolicy/mempolicy/internal/agent/tasks"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/sandbox"
)

// A LoggedTask is a task, what the policy chose for it, and what has come of it.
type LoggedTask struct {
	Task
	Time    time.Time `json:"time"`
	Action  string    `json:"action"`
	Success *bool     `json:"success,omitempty"`
	// Lesson came with the outcome, and waits for the outcome of a tool's mending.
	Lesson string      `json:"lesson,omitempty"`
	Left   []TaskEntry `json:"left,omitempty"`
}

// A TaskEntry is a tool or a lesson that the memory holds.
type TaskEntry struct {
	Text      string          `json:"text"`
	Sort      string          `json:"sort" jsonschema:"tool, or for a lesson record, reflection or tool-lesson"`
	Pinned    bool            `json:"pinned,omitempty"`
	Successes int             `json:"successes,omitempty"`
	Failures  int             `json:"failures,omitempty"`
	Details   json.RawMessage `json:"details" jsonschema:"what it keeps beside its text, such as examples and a tool's code in base64"`
}

const toolSort = "tool"

func (s *scope) loggedTasks() (logged []LoggedTask, err error) {
	left := map[int][]TaskEntry{}
	for _, e := range s.agent.Store().Entries() {
		if e.Kind != memory.Fact {
			left[e.Event()] = append(left[e.Event()],
				TaskEntry{e.Doc.Text, cmp.Or(e.Role, toolSort), e.Pinned, int(e.Usage.Successes), int(e.Usage.Failures), slices.Clone(e.Payload)})
		}
	}
	rows, err := s.db.Tasks(s.Name)
	for i := range rows {
		state, err := stateOf(&rows[i])
		if err != nil {
			return nil, err
		}
		t := LoggedTask{Task{state.id, state.Request, state.Examples}, rows[i].Begun, planActions[state.Action], state.Success, "", left[state.Event]}
		if state.Mending != nil {
			t.Lesson = state.Mending.Lesson
		}
		logged = append(logged, t)
	}
	return logged, err
}

// isOfTask reports whether an entry is a tool or a lesson, which an export lists under its task.
func isOfTask(e Entry) bool { return e.Role == toolRole || e.Role == lessonRole }

// adoptTasks comes after an import's messages. An open task stays open, with no tool or lessons to credit.
func (b *batch) adoptTasks(ctx context.Context, m *Memory, logged []LoggedTask) error {
	var entries []*memory.Entry
	for i, t := range logged {
		if err := cmp.Or(m.cleanTask(&t.Task), checkName("id", t.ID)); err != nil {
			return fmt.Errorf("task %d: %w", i+1, err)
		} else if b.unsaved[t.ID] != nil {
			return refuse(ErrInvalid, "the export has the id %q twice", t.ID)
		}
		state, line, err := b.assign(ctx, m, t.Task)
		if err != nil {
			return err
		}
		state.Assignment, state.Success = tasks.Assignment{Request: t.Request, Examples: t.Examples, Event: state.Event}, t.Success
		b.unsaved[t.ID], b.change.Tasks = &line, append(b.change.Tasks, state.row(&line))
		for _, x := range t.Left {
			e, err := m.entryFromTask(x, state.Event)
			if err != nil {
				return refuse(ErrInvalid, "an entry of task %q cannot be used: %w", t.ID, err)
			}
			entries = append(entries, e)
		}
	}
	if err := b.putExported(entries); err != nil {
		return err
	}
	_, err := b.decide(ctx)
	return err
}

func (m *Memory) entryFromTask(x TaskEntry, event int) (*memory.Entry, error) {
	text, err := m.cleanText("text", x.Text)
	if err != nil {
		return nil, err
	}
	successes, failures := max(0, x.Successes), max(0, x.Failures)
	e := &memory.Entry{Kind: memory.Experience, Role: x.Sort, Doc: memory.Analyse(text), Sources: []int{event}, Payload: x.Details, Pinned: x.Pinned,
		Usage: memory.Usage{Uses: successes + failures, Successes: float32(successes), Failures: float32(failures)}}
	if e.Size = e.Doc.Tokens; x.Sort == toolSort {
		e.Kind, e.Role = memory.Tool, ""
	} else if !slices.Contains([]string{task.Record, task.Reflection, task.ToolLesson}, x.Sort) {
		return nil, fmt.Errorf("its sort is %.40q", x.Sort)
	}
	asset, err := tasks.ReadAsset(e)
	switch {
	case err != nil:
	case m.options.Redact && hasSecret(string(x.Details)):
		err = errors.New("it seems to hold a secret, which this server does not store")
	case asset.Tool != nil:
		t := asset.Tool
		_, err = m.checkTool(&NewTool{Tool{t.Name, sandbox.Language(t.Language), t.Description, t.Code}, t.Source, t.Tests})
	}
	return e, err
}
