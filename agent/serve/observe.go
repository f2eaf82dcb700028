package serve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Message is one turn of a conversation. Only Text is needed.
type Message struct {
	// ID names the message, and its entries. A repeated ID changes nothing.
	ID   string `json:"id"`
	Text string `json:"text"`
	// Role is "user", which is the default, "assistant", "system" or "tool".
	Role string `json:"role"`
	// Time is when it was said, by default now.
	Time time.Time `json:"time"`
	// Session names the sitting. By default a new one starts where a message is
	// more than 30 minutes from the one before.
	Session string `json:"session"`
}

// sessionGap is the longest pause within a session.
const sessionGap = 30 * time.Minute

// mostTextBytes is the limit on a message or a query.
const mostTextBytes = 1 << 20

// An Observation says what became of a message. The transcript has it in any case.
type Observation struct {
	ID        string `json:"id"`
	Action    string `json:"action" jsonschema:"update if any of it replaced an entry, else write if any was written, else skip"`
	Stored    bool   `json:"stored" jsonschema:"whether an entry now holds any of it"`
	Duplicate bool   `json:"duplicate,omitempty" jsonschema:"its id was seen before, so nothing has changed"`
	// Differs is set for a duplicate whose text is not that of the first.
	Differs bool   `json:"differs,omitempty" jsonschema:"a duplicate, but with other text than the first"`
	Note    string `json:"note,omitempty"`
}

// Observe gives a scope a message, which the policy may write, skip, or put in
// the place of an entry: whole, or part by part.
func (m *Memory) Observe(ctx context.Context, scope string, message Message) (Observation, error) {
	observations, err := m.ObserveAll(ctx, scope, []Message{message})
	if err != nil {
		return Observation{}, err
	}
	return observations[0], nil
}

// ObserveAll is Observe for several messages in order, which are stored all or none.
func (m *Memory) ObserveAll(ctx context.Context, name string, messages []Message) ([]Observation, error) {
	defer m.metrics.time("observe")()
	messages = slices.Clone(messages)
	for i := range messages {
		if err := messages[i].normalise(); err != nil {
			return nil, err
		}
	}
	return withScope(ctx, m, name, func(s *scope) ([]Observation, error) {
		b := batch{scope: s, texts: map[string]string{}, change: database.Change{ForWriter: s.policy.hasWriter()}}
		observations := make([]Observation, len(messages))
		for i, message := range messages {
			var err error
			if observations[i], err = b.observe(ctx, message); err != nil {
				return nil, err
			}
		}
		return observations, b.save()
	})
}

var (
	roles       = []string{"user", "assistant", "system", "tool"}
	roleAliases = map[string]string{"": "user", "developer": "system", "function": "tool"}
)

func (m *Message) normalise() (err error) {
	role := strings.ToLower(strings.TrimSpace(m.Role))
	if role = cmp.Or(roleAliases[role], role); !slices.Contains(roles, role) {
		return refuse(ErrInvalid, "%w", options.Unknown("role", fmt.Sprintf("%.40s", m.Role), roles))
	}
	m.Role, m.Time = role, m.Time.UTC()
	if year := m.Time.Year(); year < 1 || year > 9999 {
		return refuse(ErrInvalid, "time is in the year %d; use one from 1 to 9999", year)
	}
	if m.Text, err = cleanText("text", m.Text); err != nil || m.ID == "" {
		return err
	}
	return checkName("id", m.ID)
}

// cleanText returns text as it will be read back from the database.
func cleanText(what, text string) (string, error) {
	if len(text) > mostTextBytes {
		return "", refuse(ErrInvalid, "%s has %d bytes, and the limit is %d; split it", what, len(text), mostTextBytes)
	}
	return strings.ToValidUTF8(text, "\uFFFD"), nil
}

// A batch is messages on their way into one commit.
type batch struct {
	*scope
	change database.Change
	texts  map[string]string // of the batch's messages, by id
}

func (b *batch) observe(ctx context.Context, m Message) (Observation, error) {
	var err error
	if m.ID == "" {
		if m.ID, err = b.newID(); err != nil {
			return Observation{}, err
		}
	} else if o, err := b.findDuplicate(m); o.Duplicate || err != nil {
		return o, err
	}
	if b.policy.settings.Lookup {
		if err := b.loadTranscript(ctx); err != nil {
			return Observation{}, err
		}
	}
	line := database.Message{ID: m.ID, Role: m.Role, Text: m.Text, Arrived: time.Now().UTC()}
	line.Time = cmp.Or(m.Time, line.Arrived)
	line.Session = b.sessionOf(m.Session, line.Time)
	message := messageOf(&line)
	if message.Doc, err = b.policy.embedMessage(ctx, m.Role, message.Doc); err != nil {
		return Observation{}, err
	}
	doc := message.Doc
	if line.Event, err = b.agent.Observe(message); err != nil {
		return Observation{}, err
	}
	if b.ids[line.Event], b.action = line.ID, policy.Skip; b.policy.hasWriter() {
		b.heard += doc.Tokens
	}
	b.transcript.complete(&line, doc)
	if line.Decisions, err = b.settle(ctx); err != nil {
		return Observation{}, err
	}
	b.Events, b.Session, b.LastTime, b.texts[m.ID] = line.Event, line.Session, line.Time, m.Text
	b.change.Messages, b.change.Docs = append(b.change.Messages, line), append(b.change.Docs, doc)
	b.metrics.tokens.WithLabelValues("observed").Add(float64(doc.Tokens))
	return b.describe(&line, doc), nil
}

func (b *batch) describe(line *database.Message, doc *memory.Doc) Observation {
	o := Observation{ID: line.ID, Action: b.action.String()}
	o.Stored = b.action != policy.Skip && b.holders(line.Event) != nil
	switch {
	case b.policy.writer.UsesLLM() && b.action == policy.Skip:
		o.Note = "a writer reads messages in batches, and may still make a note of this one"
	case b.policy.writer.UsesLLM(), b.policy.settings.Parts && !b.policy.hasWriter(): // it need not fit whole
	case doc.Tokens > b.policy.Memory:
		o.Note = fmt.Sprintf("the text has %d tokens, over the memory budget of %d, so only the transcript has it; send it in shorter pieces",
			doc.Tokens, b.policy.Memory)
	case o.Stored && doc.Tokens > b.policy.Context:
		o.Note = fmt.Sprintf("the text has %d tokens, over the context budget of %d, so only a recall with a larger max_tokens can show it",
			doc.Tokens, b.policy.Context)
	}
	return o
}

func (b *batch) findDuplicate(m Message) (Observation, error) {
	o := Observation{ID: m.ID, Action: "skip"}
	text, seen := b.texts[m.ID]
	if !seen {
		earlier, err := b.db.Message(b.Name, m.ID)
		if earlier == nil {
			return o, err
		}
		if text, o.Stored = earlier.Text, b.holders(earlier.Event) != nil; earlier.Erased {
			text, o.Note = m.Text, "the message with this id was erased; give it a new id to store it again"
		}
	}
	if o.Duplicate, o.Differs = true, text != m.Text; o.Differs {
		o.Note = "this id already names another text, which stays; give each message its own id"
	}
	return o, nil
}

func (b *batch) newID() (string, error) {
	for id := "auto-" + strconv.Itoa(b.Events+1); ; id += "x" {
		if o, err := b.findDuplicate(Message{ID: id}); !o.Duplicate {
			return id, err
		}
	}
}

func (s *scope) sessionOf(name string, when time.Time) int {
	if n, err := strconv.ParseInt(name, 10, 32); err == nil {
		return int(n)
	}
	switch {
	case name != "":
		return int(hash.String(name) >> 34)
	case s.Events > 0 && when.Sub(s.LastTime).Abs() > sessionGap:
		return s.Session + 1
	}
	return s.Session
}

func (b *batch) save() error {
	const eventsPerCheckpoint = 128
	added := len(b.change.Messages)
	if added == 0 {
		return nil
	}
	if b.Events/eventsPerCheckpoint != (b.Events-added)/eventsPerCheckpoint {
		b.change.Counts = b.agent.Counts()
	}
	err := b.scope.save(&b.change)
	b.metrics.budgetUse.Observe(float64(b.agent.Store().Used()) / float64(b.policy.Memory))
	return err
}
