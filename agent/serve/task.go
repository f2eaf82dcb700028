package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/agent/tasks"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Task is one job for the caller to do. It needs a Request, Examples or both.
type Task struct {
	// ID names the task, and the tools and lessons that it leaves. A repeated ID changes nothing.
	ID       string          `json:"id"`
	Request  string          `json:"request,omitempty"`
	Examples []agent.Example `json:"examples,omitempty"`
}

// A Plan is how the policy would have a task done.
type Plan struct {
	TaskID    string          `json:"task_id" jsonschema:"names the task in its outcome"`
	Action    string          `json:"action" jsonschema:"reuse the tool, create a tool, or solve without one; after a failure, repair or replace the tool"`
	Tool      *OfferedTool    `json:"tool,omitempty"`
	Lessons   []Lesson        `json:"lessons" jsonschema:"in the order that the policy chose them"`
	Tests     []agent.Example `json:"tests,omitempty" jsonschema:"what a repaired or replaced tool must get right"`
	Duplicate bool            `json:"duplicate,omitempty" jsonschema:"its id was seen before, so nothing has changed"`
}

// An OfferedTool is one that the policy holds. RunTool loads its code.
type OfferedTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Source      string `json:"source,omitempty" jsonschema:"given only for a repair"`
}

// A Lesson is what an earlier task taught.
type Lesson struct {
	Part  string   `json:"part" jsonschema:"names its entry, in pins"`
	Text  string   `json:"text"`
	Hints []string `json:"hints,omitempty" jsonschema:"approaches to try first or, after the word avoid, last"`
}

var planActions = map[policy.Action]string{policy.Retrieve: "reuse", policy.Create: "create", policy.Skip: "solve"}

const (
	mostExamples  = 64
	mostTaskBytes = 64 << 10
	// mendSuffix after a task's id names the mending of the tool that failed on it.
	mendSuffix = "~mend"
	// These are the roles under which a task's entries are listed.
	toolRole, lessonRole = "task-tool", "task-lesson"
)

// A taskState is what the database holds of a task. It names entries and copies
// none, so that erasing one task leaves nothing of it in another.
type taskState struct {
	tasks.Assignment
	Success *bool `json:"success,omitempty"` // nil until its outcome comes
	Mended  bool  `json:"mended,omitempty"`  // its mending has had an outcome

	id string
}

// BeginTask returns the tool and the lessons that the policy picks for a task. They
// are credited only by FinishTask. Any number of a scope's tasks may be open at once.
func (m *Memory) BeginTask(ctx context.Context, name string, t Task) (Plan, error) {
	defer m.metrics.time("begin_task")()
	if err := m.cleanTask(&t); err != nil {
		return Plan{}, err
	}
	return withScope(ctx, m, name, func(s *scope) (Plan, error) {
		earlier, err := s.nameTask(&t)
		if err != nil {
			return Plan{}, err
		}
		if earlier != nil {
			plan := s.planOf(earlier)
			plan.Duplicate = true
			return plan, nil
		}
		state, line, err := s.assign(ctx, m, t)
		if err != nil {
			return Plan{}, err
		}
		return s.planOf(state), s.save(&database.Change{Tasks: []database.Task{state.row(&line)}})
	})
}

// assign has the policy choose for a new task, and returns the message that stands for it.
func (s *scope) assign(ctx context.Context, m *Memory, t Task) (state *taskState, line database.Message, err error) {
	state = &taskState{Assignment: tasks.Assignment{Request: t.Request, Examples: t.Examples}, id: t.ID}
	s.agent.Equip(agent.Workshop{Runner: m.newRunner()})
	if err := s.controls.Desk.Assign(ctx, &state.Assignment); err != nil {
		return nil, line, err
	}
	line = database.Message{Event: state.Event, ID: t.ID, Role: database.TaskRole, Text: t.text(), Time: s.now, Session: s.Session, Arrived: s.now}
	s.Events, s.ids[line.Event] = line.Event, line.ID
	line.Decisions, err = s.decide(ctx)
	return state, line, err
}

func (m *Memory) cleanTask(t *Task) (err error) {
	if t.Request, err = m.cleanText("request", strings.TrimSpace(t.Request)); err != nil {
		return err
	}
	switch {
	case t.Request == "" && len(t.Examples) == 0:
		return refuse(ErrInvalid, "the task has no request and no examples; give either")
	case strings.HasSuffix(t.ID, mendSuffix):
		return refuse(ErrInvalid, "id ends in %s, which names the mending of a tool; choose another", mendSuffix)
	}
	if t.Examples, err = m.cleanExamples("examples", t.Examples, mostExamples, len(t.Request)); err != nil || t.ID == "" {
		return err
	}
	return checkName("id", t.ID)
}

// cleanExamples returns a copy as it will be stored. It is told the size of the text that comes with them.
func (m *Memory) cleanExamples(what string, given []agent.Example, most, size int) (clean []agent.Example, err error) {
	if len(given) > most {
		return nil, refuse(ErrInvalid, "there are %d %s; give at most %d", len(given), what, most)
	}
	for i, e := range given {
		if len(e.Input) == 0 {
			return nil, refuse(ErrInvalid, "number %d of the %s has no input; give one or more columns of text", i+1, what)
		}
		texts := append(slices.Clone(e.Input), e.Output)
		for j := 0; j < len(texts) && size <= mostTaskBytes; j++ {
			size += len(texts[j]) + 1
			if texts[j], err = m.cleanText(what, texts[j]); err != nil {
				return nil, err
			}
		}
		clean = append(clean, agent.Example{Input: slices.Clip(texts[:len(e.Input)]), Output: texts[len(e.Input)]})
	}
	if size > mostTaskBytes {
		return nil, refuse(ErrInvalid, "the %s and the text beside them are too long; use at most %d bytes", what, mostTaskBytes)
	}
	return clean, nil
}

// text is equal for equal tasks only.
func (t *Task) text() string {
	text := "task " + strconv.Quote(t.Request)
	for _, e := range t.Examples {
		text += fmt.Sprintf("\n%q → %q", e.Input, e.Output)
	}
	return text
}

// nameTask gives a task an id if it has none, or else returns the same task as it was begun before, if it was.
func (s *scope) nameTask(t *Task) (_ *taskState, err error) {
	if t.ID == "" {
		t.ID, err = s.newID()
		return nil, err
	}
	switch line, err := s.db.Message(s.Name, t.ID); {
	case line == nil:
		return nil, err
	case line.Erased:
		return nil, refuse(ErrConflict, "what had the id %q was erased; give the task a new id", t.ID)
	case line.Role != database.TaskRole || line.Text != t.text():
		return nil, refuse(ErrConflict, "the id %q already names a message or another task; give each its own id", t.ID)
	}
	return s.findTask(t.ID)
}

func (s *scope) findTask(id string) (*taskState, error) {
	row, err := s.db.Task(s.Name, id)
	if err != nil {
		return nil, err
	}
	if row == nil {
		return nil, refuse(ErrNotFound, "this scope has no task %.40q; use a task_id that it gave, and that was neither erased nor pruned", id)
	}
	return stateOf(row)
}

func stateOf(row *database.Task) (*taskState, error) {
	state := &taskState{id: row.ID}
	if err := json.Unmarshal([]byte(row.State), state); err != nil {
		return nil, fmt.Errorf("task %q is damaged: %w", row.ID, err)
	}
	return state, nil
}

// row returns the state as it is stored, with the task's message if that is new.
func (state *taskState) row(line *database.Message) database.Task {
	encoded, _ := json.Marshal(state) // it holds only text and whole numbers
	return database.Task{Event: state.Event, State: string(encoded), Message: line}
}

// planOf leaves out the entries that have gone since the policy chose them.
func (s *scope) planOf(state *taskState) Plan {
	plan := Plan{TaskID: state.id, Action: planActions[state.Action], Lessons: []Lesson{}}
	if plan.Tool = offer(s.agent.Store().Get(state.Tool)); plan.Tool == nil && state.Action == policy.Retrieve {
		plan.Action = planActions[policy.Skip]
	}
	for _, id := range state.Lessons {
		if e := s.agent.Store().Get(id); e != nil {
			plan.Lessons = append(plan.Lessons, s.lessonOf(e))
		}
	}
	return plan
}

func (s *scope) lessonOf(e *memory.Entry) Lesson {
	return Lesson{partName(s.idOf(e.Event()), e.ID), e.Doc.Text, assetOf(e).Hints}
}

// eraseTask takes a task and its repeats out of the agent, and returns their events.
func (s *scope) eraseTask(line *database.Message) (events []int, err error) {
	state, err := s.findTask(line.ID)
	if err != nil {
		return nil, err
	}
	repeats, err := s.db.Repeats(s.Name, line.Text)
	if err != nil {
		return nil, err
	}
	for _, repeat := range slices.DeleteFunc(repeats, func(m database.Message) bool { return m.Role != database.TaskRole }) {
		events = append(events, repeat.Event)
	}
	return events, s.controls.Desk.Erase(&state.Assignment, events)
}
