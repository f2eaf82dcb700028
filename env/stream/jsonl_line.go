package stream

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
	"github.com/mempolicy/mempolicy/internal/base/dates"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// A jsonlLine is one event, as it is read and written. The tag "want" finishes
// the error for a value of the wrong type.
type jsonlLine struct {
	Episode jsonfile.Scalar `json:"episode,omitempty" want:"a string or a number"`
	Part    string          `json:"part,omitempty" want:"train, validation or test, in quotes"`
	jsonlMessage

	Question     *string         `json:"question,omitempty" want:"the question's text, in quotes"`
	Evidence     jsonlList       `json:"evidence,omitempty" want:"a list of ids"`
	Stale        jsonlList       `json:"stale,omitempty" want:"a list of ids"`
	Answer       jsonfile.Scalar `json:"answer,omitempty" want:"a string or a number"`
	Category     jsonfile.Scalar `json:"category,omitempty" want:"a string or a number"`
	Rubric       jsonlList       `json:"rubric,omitempty" want:"a list of strings"`
	Unanswerable bool            `json:"unanswerable,omitempty" want:"true or false, without quotes"`
	Feedback     bool            `json:"feedback,omitempty" want:"true or false, without quotes"`

	Task *jsonlTask `json:"task,omitempty" want:"an object with the keys steps, input, output, also, match, family and difficulty"`

	Meta any `json:"meta,omitempty"` // the user's own fields
}

// A jsonlMessage holds the keys that a line shares with a message of OpenAI's format.
type jsonlMessage struct {
	ID      jsonfile.Scalar `json:"id,omitempty" want:"a string or a number"`
	Role    string          `json:"role,omitempty" want:"user, assistant, system or tool, in quotes"`
	Time    jsonfile.Scalar `json:"time,omitempty" want:"a date in quotes, or Unix seconds"`
	Session jsonfile.Scalar `json:"session,omitempty" want:"a string or a number"`
	Text    *string         `json:"text,omitempty" want:"a string"`
	Content *chatContent    `json:"content,omitempty" want:"a string, or a list of parts with a type and a text"`
}

// A jsonlList is a list of strings and numbers, or one of them alone.
type jsonlList []jsonfile.Scalar

func (l *jsonlList) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]jsonfile.Scalar)(l))
	}
	var only jsonfile.Scalar
	err := json.Unmarshal(data, &only)
	if only != "" {
		*l = jsonlList{only}
	}
	return err
}

// jsonlFields are the values of an object by lower-case key.
type jsonlFields map[string]json.RawMessage

func parseFields(text []byte) (jsonlFields, error) {
	var written map[string]json.RawMessage
	err := json.Unmarshal(text, &written)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("not valid JSON at byte %d of %s (%w); put one whole object on each line", syntax.Offset, excerpt(text), err)
	}
	if err != nil || written == nil {
		return nil, fmt.Errorf(`%s is not a JSON object; write each event like {"role": "user", "text": "..."}, with no list around the lines`, excerpt(text))
	}
	fields := jsonlFields{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		name := strings.ToLower(strings.TrimSpace(key))
		if _, taken := fields[name]; taken {
			return nil, fmt.Errorf("the key %q is there twice; remove one", name)
		}
		fields[name] = written[key]
	}
	// Exports of tables write null in the columns that a row lacks.
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return fields, nil
}

// decode moves the fields into the struct at dst, and hands other keys to unknown.
func (f jsonlFields) decode(dst any, unknown func(key string) error) error {
	target := reflect.ValueOf(dst).Elem()
	for _, field := range reflect.VisibleFields(target.Type()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value, ok := f[key]
		if !ok || key == "" {
			continue
		}
		if json.Unmarshal(value, target.FieldByIndex(field.Index).Addr().Interface()) != nil {
			return fmt.Errorf("%s is %s; use %s", key, excerpt(value), field.Tag.Get("want"))
		}
		delete(f, key)
	}
	for _, key := range slices.Sorted(maps.Keys(f)) {
		if err := unknown(key); err != nil {
			return err
		}
	}
	return nil
}

// unknownKey can pass over a key that a log gains as it grows.
func (r *jsonlReader) unknownKey(key string) error {
	if r.options.AllowNewKeys && r.lines > 1 && !isChatKey(key) {
		r.tally.add(fmt.Sprintf("values of the key %q passed over", key))
		return nil
	}
	return fmt.Errorf(`%w Keys of your own go under "meta"`, options.Unknown("key", key, append(options.Keys(&jsonlLine{}), "messages")))
}

// excerpt shortens JSON for an error, and keeps control characters off the terminal.
func excerpt(text []byte) string {
	const most = 60
	if len(text) > most {
		text = append(text[:most:most], "..."...)
	}
	return strings.Map(func(r rune) rune { return max(r, ' ') }, string(text))
}

var roleAliases = map[string]string{"": "user", "developer": "system", "function": "tool"}

// event converts the line, but for its session and citations, which depend on other lines.
func (l *jsonlLine) event(tally *noteTally) (Event, error) {
	role := strings.ToLower(strings.TrimSpace(l.Role))
	event := Event{ID: string(l.ID), Role: cmp.Or(roleAliases[role], role)}
	if !slices.Contains(eventRoles, event.Role) {
		return event, options.Unknown("role", l.Role, eventRoles)
	}
	if l.Content != nil && l.Content.isToolResult() {
		event.Role = "tool"
	}
	var err error
	if event.Text, err = l.text(tally); err != nil {
		return event, err
	}
	if l.Time != "" {
		if event.Time, err = dates.Parse(string(l.Time)); err != nil {
			return event, fmt.Errorf("time %w", err)
		}
	}
	if event.Question, err = l.labels(); err == nil && l.Task != nil {
		event.Task, err = l.Task.task()
	}
	return event, err
}

func (l *jsonlLine) text(tally *noteTally) (string, error) {
	var content *string
	if l.Content != nil {
		content = new(l.Content.text(tally))
	}
	given := slices.DeleteFunc([]*string{l.Text, content, l.Question}, func(s *string) bool { return s == nil })
	if len(given) == 0 && l.Task != nil {
		return "", nil
	}
	if len(given) != 1 {
		return "", fmt.Errorf(`there are %d of the keys "text", "content" and "question"; give exactly one`, len(given))
	}
	return *given[0], nil
}

// labels returns nil for a message.
func (l *jsonlLine) labels() (*Question, error) {
	asks := l.Question != nil || l.Evidence != nil || l.Answer != "" || l.Unanswerable
	if !asks {
		if len(l.Stale) > 0 || len(l.Rubric) > 0 || l.Category != "" || l.Feedback {
			return nil, errors.New(`stale, rubric, category and feedback belong to questions; give this one its "evidence", or move them under "meta"`)
		}
		return nil, nil
	}
	if l.Unanswerable && len(l.Evidence) > 0 {
		return nil, errors.New("the question is unanswerable, yet has evidence; remove one of the two")
	}
	q := &Question{Answer: string(l.Answer), Category: string(l.Category), Unanswerable: l.Unanswerable, Feedback: l.Feedback}
	for _, point := range l.Rubric {
		q.Rubric = append(q.Rubric, string(point))
	}
	return q, nil
}
