package stream

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

// A chatLine is a whole conversation in OpenAI's format.
type chatLine struct {
	Episode  jsonfile.Scalar   `json:"episode" want:"a string or a number"`
	ID       jsonfile.Scalar   `json:"id" want:"a string or a number"`
	Part     string            `json:"part" want:"train, validation or test, in quotes"`
	Messages []json.RawMessage `json:"messages" want:"a list of messages"`
}

type chatMessage struct {
	jsonlMessage
	Calls []struct {
		Function struct{ Name, Arguments string }
	} `json:"tool_calls" want:"a list of calls, each a function with a name and a string of arguments"`
}

type chatPart struct {
	Type, Text, Refusal string
	Content             any // of a tool's result
}

// A chatContent is a string or a list of parts.
type chatContent []chatPart

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]chatPart)(c))
	}
	*c = chatContent{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

// isToolResult holds for the message in which a client hands a tool's output back as the user.
func (c chatContent) isToolResult() bool {
	return len(c) > 0 && !slices.ContainsFunc(c, func(p chatPart) bool { return !isToolResult(p.Type) })
}

func (c chatContent) text(tally *noteTally) string {
	var texts []string
	onlyResults := c.isToolResult()
	for _, part := range c {
		if result := appendToolResult(nil, part.Content); onlyResults && result != nil {
			part.Text = result[0].text
		}
		if text := cmp.Or(part.Text, part.Refusal); text != "" {
			texts = append(texts, text)
		} else if part.Type != "text" {
			tally.add(fmt.Sprintf("content parts of type %q left out because they hold no text", part.Type))
		}
	}
	return strings.Join(texts, "\n")
}

func (r *jsonlReader) addConversation(number int, fields jsonlFields) error {
	var line chatLine
	if err := fields.decode(&line, r.passOverKey); err != nil {
		return err
	}
	if len(line.Messages) == 0 {
		return errors.New("messages is empty; add some, or remove the line")
	}
	id := cmp.Or(string(line.Episode), string(line.ID), fmt.Sprintf("%s:%d", r.fileName(), number))
	if _, taken := r.byID[id]; taken {
		return fmt.Errorf("episode %q has begun already; give each conversation its own id, and put its questions below it", id)
	}
	episode, err := r.episode(id, line.Part)
	if err != nil {
		return err
	}
	for i, text := range line.Messages {
		message, err := r.chatMessage(text)
		if err == nil {
			err = episode.add(number, &jsonlLine{jsonlMessage: message}, &r.tally)
		}
		if err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	return nil
}

// chatMessage reads one message, writing its tool calls out as name(arguments).
func (r *jsonlReader) chatMessage(text []byte) (jsonlMessage, error) {
	fields, err := parseFields(text)
	if err != nil {
		return jsonlMessage{}, err
	}
	var m chatMessage
	if err := fields.decode(&m, r.passOverKey); err != nil {
		return jsonlMessage{}, err
	}
	if m.Content == nil && m.Text == nil {
		if !strings.EqualFold(m.Role, "assistant") {
			return jsonlMessage{}, errors.New(`it has no "content"; add its text`)
		}
		m.Content = &chatContent{}
	}
	for _, call := range m.Calls {
		m.Content = new(append(*cmp.Or(m.Content, &chatContent{}), chatPart{Text: call.Function.Name + "(" + call.Function.Arguments + ")"}))
	}
	return m.jsonlMessage, nil
}

// passOverKey notes the many keys that other programs add to a conversation,
// but refuses one that looks like a label.
func (r *jsonlReader) passOverKey(key string) error {
	for label, slips := range map[string]int{"evidence": 2, "question": 2, "stale": 0} {
		if levenshtein.ComputeDistance(key, label) <= slips {
			return fmt.Errorf(`the key %q has no place in a line of "messages"; put each question on its own line below, with "episode", "question" and "evidence"`, key)
		}
	}
	if r.options.AllowNewKeys {
		return r.unknownKey(key)
	}
	r.tally.add(fmt.Sprintf("values of the key %q passed over in conversations", key))
	return nil
}
