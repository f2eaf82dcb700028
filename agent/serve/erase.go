package serve

import (
	"cmp"
	"context"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
)

// Forget erases a message, and every other in the scope with the same text, from
// the entries, their history, the transcript, the log and the file's bytes. A part that another
// message said too stays, in that one's words, and a writer's note that draws on
// it goes whole.
func (m *Memory) Forget(ctx context.Context, name, id string) error {
	defer m.metrics.time("forget")()
	_, err := withScope(ctx, m, name, func(s *scope) (any, error) {
		line, part, err := s.find(id)
		if err != nil {
			return nil, err
		}
		if part != nil {
			return nil, refuse(ErrInvalid, "%q is one part, and only a whole message can be erased; give its id, %q, or drop the part as stale in feedback",
				id, s.idOf(part.Event()))
		}
		erasure := &database.Erasure{Text: line.Text}
		switch {
		case line.Erased: // only wait for the file to be swept, in case that failed
		case line.Role == database.TaskRole:
			erasure.Events, err = s.eraseTask(line)
		default:
			erasure.Events, err = s.erase(ctx, line.Text)
		}
		if err != nil {
			return nil, err
		}
		s.transcriptShrank()
		s.expectExpiry(s.now) // an entry may be left with only messages that have expired
		return nil, s.save(&database.Change{Erasure: erasure, Counts: s.agent.Counts()})
	})
	return err
}

// erase takes a text out of the agent, and returns the events at which it arrived.
func (s *scope) erase(ctx context.Context, text string) (events []int, err error) {
	repeats, err := s.db.Repeats(s.Name, text)
	if err != nil {
		return nil, err
	}
	for _, repeat := range repeats {
		events = append(events, repeat.Event)
	}
	var unread error
	err = s.controls.EraseOnly(memory.Analyse(text), events, func(event int) *memory.Doc {
		line, err := s.db.MessageAt(s.Name, event)
		if unread = cmp.Or(unread, err); line == nil || line.Erased {
			return nil
		}
		doc, err := s.policy.embedMessage(ctx, line.Role, memory.Analyse(line.Text))
		unread = cmp.Or(unread, err)
		return doc
	})
	if err = cmp.Or(err, unread); err == nil {
		_, err = s.decide(ctx)
	}
	return events, err
}

// ForgetScope erases everything of a scope, as Forget does a message.
func (m *Memory) ForgetScope(ctx context.Context, name string) error {
	defer m.metrics.time("forget")()
	return m.withSlot(ctx, name, func(slot *slot) error {
		slot.scope = nil
		return m.db.EraseScope(name)
	})
}
