package database

import "time"

// TaskRole is the role of the message that stands for a task. A transcript leaves those out.
const TaskRole = "task"

// A Task is what is kept of one beside its message.
type Task struct {
	Event int
	State string // JSON
	// Message is set to store a new task. ID and Begun are read from it.
	Message *Message
	ID      string
	Begun   time.Time
}

const selectTasks = "SELECT event, state, id, arrived_at FROM tasks JOIN messages USING (scope, event) WHERE scope = ?"

func (t *Task) columns() []any { return []any{&t.Event, &t.State, &t.ID, asMilliseconds{&t.Begun}} }

// Task returns the task with an id, or nil.
func (r *Reader) Task(scope, id string) (*Task, error) {
	return first(r, (*Task).columns, selectTasks+" AND id = ?", scope, id)
}

// Tasks returns a scope's tasks in order of arrival.
func (r *Reader) Tasks(scope string) ([]Task, error) {
	return all(r, (*Task).columns, selectTasks+" ORDER BY event", scope)
}

// addTo adds nothing if retention has pruned the task meanwhile.
func (t *Task) addTo(s *script, scope string) {
	if t.Message != nil {
		s.insert("INSERT INTO messages", messageColumns+", scope", append(t.Message.columns(), scope)...)
	}
	s.add("REPLACE INTO tasks SELECT scope, event, ? FROM messages WHERE scope = ? AND event = ?", t.State, scope, t.Event)
}
