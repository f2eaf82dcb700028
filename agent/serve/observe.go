package serve

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/base/hash"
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
	// Metadata is for filters. The policy never replaces an entry by a message that has another value under the same key.
	Metadata Metadata `json:"metadata,omitzero"`
	// Expires is when its entries leave the memory, by the server's clock. The transcript keeps it.
	Expires time.Time `json:"expires,omitzero"`
	// Always makes it a standing fact: it is kept whole, pinned, and shown in every recall.
	Always bool `json:"always,omitempty"`
	// Replaces is a message's id or an entry's Part. This message is kept whole in the place of those entries.
	Replaces string `json:"replaces,omitempty"`
}

// sessionGap is the longest pause within a session.
const sessionGap = 30 * time.Minute

// An Observation says what became of a message. The transcript has it in any case.
type Observation struct {
	ID        string `json:"id"`
	Action    string `json:"action" jsonschema:"update if any of it replaced an entry, else write if any was written, else skip"`
	Stored    bool   `json:"stored" jsonschema:"whether an entry now holds any of it"`
	Duplicate bool   `json:"duplicate,omitempty" jsonschema:"its id was seen before, so nothing has changed"`
	// Differs is set for a duplicate whose text is not that of the first.
	Differs  bool     `json:"differs,omitempty" jsonschema:"a duplicate, but with other text than the first"`
	Note     string   `json:"note,omitempty"`
	Removed  Removals `json:"removed,omitzero" jsonschema:"the entries that it replaced, and those dropped to make room"`
	Redacted bool     `json:"redacted,omitempty" jsonschema:"a key or password was taken out of it"`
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
	clean, err := m.cleanMessages(messages)
	if err != nil {
		return nil, err
	}
	return withScope(ctx, m, name, func(s *scope) ([]Observation, error) {
		b := s.startBatch()
		defer b.end()
		observations := make([]Observation, len(clean))
		for i, message := range clean {
			if observations[i], err = b.observe(ctx, message.Message); err != nil {
				s.spoilt = s.spoilt || s.agent.Clock() != b.began
				return nil, inBatch(err, i, len(clean))
			}
			observations[i].Redacted = message.redacted
		}
		return observations, b.save()
	})
}

// A batch is messages on their way into one commit.
type batch struct {
	*scope
	change database.Change
	began  int // the agent's clock before it
	// undrafted keeps the messages from the policy.
	undrafted bool
}

func (s *scope) startBatch() *batch {
	s.unsaved = map[string]*database.Message{}
	return &batch{scope: s, began: s.agent.Clock(), change: database.Change{ForWriter: s.policy.hasWriter()}}
}

func (b *batch) end() { b.unsaved, b.arriving = nil, "" }

// message returns the message with an id, or nil.
func (s *scope) message(id string) (*database.Message, error) {
	if line := s.unsaved[id]; line != nil {
		return line, nil
	}
	return s.db.Message(s.Name, id)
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
	line := &database.Message{Event: b.agent.Clock() + 1, ID: m.ID, Role: m.Role, Text: m.Text, Arrived: time.Now().UTC(),
		Labels: database.Labels{Metadata: m.Metadata.object, Expires: m.Expires}}
	line.Time = cmp.Or(m.Time, line.Arrived)
	line.Session = b.sessionOf(m.Session, line.Time)
	message := messageOf(line)
	if message.Doc, err = b.policy.embedMessage(ctx, m.Role, message.Doc); err != nil {
		return Observation{}, err
	}
	doc, earlier := message.Doc, len(b.departures)
	b.arriving, b.action = m.ID, policy.Skip
	if err := b.deliver(ctx, m, line, message); err != nil {
		return Observation{}, err
	}
	if b.policy.hasWriter() {
		b.heard += doc.Tokens
	}
	b.transcript.complete(line, doc)
	more, err := b.settle(ctx)
	if err != nil {
		return Observation{}, err
	}
	line.Decisions = append(line.Decisions, more...)
	b.Events, b.Session, b.LastTime, b.unsaved[m.ID] = line.Event, line.Session, line.Time, line
	b.change.Messages, b.change.Docs = append(b.change.Messages, *line), append(b.change.Docs, doc)
	b.metrics.tokens.WithLabelValues("observed").Add(float64(doc.Tokens))
	o := b.describe(line, doc, m.Always || m.Replaces != "")
	o.Removed = removalsOf(b.departures[earlier:])
	return o, nil
}

// deliver gives the agent a message, which is the policy's to keep unless the caller has decided.
func (b *batch) deliver(ctx context.Context, m Message, line *database.Message, message agent.Message) (err error) {
	if message.NoDraft = b.undrafted || b.isPast(m.Expires) || isRecollection(m); message.NoDraft || !m.Always && m.Replaces == "" {
		b.note(line)
		_, err = b.agent.Observe(message)
		return err
	}
	old, spared, err := b.replacedBy(m)
	if err != nil {
		return err
	}
	b.note(line)
	message.NoDraft = true
	if _, err := b.agent.Observe(message); err != nil {
		return err
	}
	whole := new(memory.Entry)
	whole.CopyFrom(&b.controls.Draft)
	if whole.Doc.Vector == nil { // only its clauses may have one
		if err := b.embedEntry(ctx, whole); err != nil {
			return err
		}
	}
	f := b.heirOf(whole, old)
	f.always = f.always || m.Always
	line.Decisions, err = b.keep(ctx, append([]fact{f}, spared...), idsOfEntries(old), corrected)
	return err
}

func (b *batch) replacedBy(m Message) (old []*memory.Entry, spared []fact, err error) {
	if m.Replaces == "" {
		return nil, nil, nil
	}
	t, err := b.findSubject(m.Replaces)
	if err == nil {
		old, err = b.changeable(t, m.Replaces)
	}
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(old, func(e *memory.Entry) bool { return b.outlasts(e, m.Expires) }) {
		return nil, nil, refuse(ErrConflict, "this message expires before %q does, and would take it along; leave out replaces or expires", m.Replaces)
	}
	spared, err = b.spare(old, t.line.Event)
	return old, spared, err
}

var recallID = regexp.MustCompile(`recall_id\W{1,8}\d+-[A-Z2-7]{12}\b`)

// isRecollection reports whether a tool or an assistant passes on a recall's answer, which is nothing new.
func isRecollection(m Message) bool {
	return m.Role != "user" && !m.Always && m.Replaces == "" && recallID.MatchString(m.Text)
}

func (b *batch) describe(line *database.Message, doc *memory.Doc, isWhole bool) Observation {
	o := Observation{ID: line.ID, Action: b.action.String()}
	o.Stored = b.action != policy.Skip && b.holders(line.Event) != nil
	switch {
	case b.isPast(line.Expires):
		o.Note = "it has expired already, so only the transcript has it"
	case b.policy.writer.UsesLLM() && b.action == policy.Skip:
		o.Note = "a writer reads messages in batches, and may still make a note of this one"
	case !isWhole && (b.policy.writer.UsesLLM() || b.policy.settings.Parts && !b.policy.hasWriter()): // it need not fit whole
	case doc.Tokens > b.policy.Memory:
		o.Note = fmt.Sprintf("the text has %d tokens, over the memory budget of %d, so only the transcript has it; send it in shorter pieces",
			doc.Tokens, b.policy.Memory)
	case o.Stored && doc.Tokens > b.policy.Context:
		o.Note = fmt.Sprintf("the text has %d tokens, over the context budget of %d, so only a recall with a larger max_tokens can show it",
			doc.Tokens, b.policy.Context)
	}
	return o
}

// findDuplicate names again what the first removed, since its answer may have been lost.
func (b *batch) findDuplicate(m Message) (Observation, error) {
	earlier, err := b.message(m.ID)
	if earlier == nil {
		return Observation{}, err
	}
	o := Observation{ID: m.ID, Action: "skip", Duplicate: true, Stored: b.holders(earlier.Event) != nil}
	if earlier.Erased {
		o.Note = "the message with this id was erased; give it a new id to store it again"
	} else if o.Differs = earlier.Text != m.Text; o.Differs {
		o.Note = "this id already names another text, which stays; give each message its own id"
	}
	removed, err := b.db.RemovedBy(b.Name, m.ID)
	o.Removed = removalsOf(removed)
	return o, err
}

func (s *scope) newID() (string, error) {
	for id := "auto-" + strconv.Itoa(s.Events+1); ; id += "x" {
		if taken, err := s.message(id); taken == nil {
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
	b.arriving = ""
	err := b.scope.save(&b.change)
	b.metrics.budgetUse.Observe(float64(b.agent.Store().Used()) / float64(b.policy.Memory))
	return err
}
