package serve

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
)

// Import fills a scope that has no messages with the transcript, the entries and the tools of an export,
// all or none. The log and the history start afresh. It returns the entries dropped to fit the budget.
func (m *Memory) Import(ctx context.Context, name string, x *Export) ([]Removal, error) {
	defer m.metrics.time("import")()
	if x == nil || len(x.Transcript)+len(x.Tools)+len(x.Tasks) == 0 {
		return nil, refuse(ErrInvalid, "the export has no transcript and no tools; give all that exporting a scope returned")
	}
	messages, err := m.cleanMessages(x.Transcript)
	if err != nil {
		return nil, err
	}
	return withScope(ctx, m, name, func(s *scope) ([]Removal, error) {
		if s.Events > 0 {
			return nil, refuse(ErrConflict, "scope %q has messages already; import into a new scope, or erase this one first", name)
		}
		b := s.startBatch()
		defer b.end()
		if b.change.Tools, err = m.importableTools(name, x.Tools); err != nil {
			return nil, err
		}
		s.spoilt = true // until it is loaded again, with its writer
		if err := b.replay(ctx, messages); err != nil {
			return nil, err
		}
		if err := b.adopt(ctx, m, x.Entries); err != nil {
			return nil, err
		}
		if err := b.adoptTasks(ctx, m, x.Tasks); err != nil {
			return nil, err
		}
		b.change.Counts = s.agent.Counts()
		err := s.save(&b.change)
		return removalsOf(b.change.Departures).All(), err
	})
}

func (m *Memory) importableTools(scope string, tools []Tool) (stored []database.Tool, err error) {
	held, err := m.db.Tools(scope)
	if err != nil {
		return nil, err
	}
	if len(tools) > 0 && len(held)+len(tools) > mostTools {
		return nil, refuse(ErrConflict, "the scope would have %d tools, and the limit is %d", len(held)+len(tools), mostTools)
	}
	for _, t := range tools {
		if err := t.check(); err != nil {
			return nil, err
		}
		stored = append(stored, t.row())
	}
	return stored, nil
}

// replay passes a transcript through the policy, which gives the entries the statistics that an
// export lacks. A writer is not paid to read it again.
func (b *batch) replay(ctx context.Context, messages []cleanMessage) error {
	b.undrafted, b.change.ForWriter = b.policy.hasWriter(), false
	if err := b.agent.Employ(nil); err != nil {
		return err
	}
	for i, m := range messages {
		if o, err := b.observe(ctx, m.Message); err != nil {
			return inBatch(err, i, len(messages))
		} else if o.Duplicate {
			return refuse(ErrInvalid, "the transcript has the id %q twice", o.ID)
		}
	}
	b.arriving = ""
	return nil
}

// adopt makes the memory hold the exported entries, and no others.
func (b *batch) adopt(ctx context.Context, m *Memory, exported []Entry) error {
	type key struct {
		event int
		text  string
	}
	replayed := map[key]*memory.Entry{}
	for _, e := range b.agent.Store().Entries() {
		replayed[key{e.Event(), e.Doc.Text}] = e
	}
	var entries []*memory.Entry
	for i, x := range exported {
		e, err := b.entryFrom(ctx, m, x)
		if err != nil {
			return fmt.Errorf("entry %d: %w", i+1, err)
		}
		if same := replayed[key{e.Event(), e.Doc.Text}]; same != nil && slices.Equal(same.Sources, e.Sources) {
			e.CopyFrom(same)
			delete(replayed, key{e.Event(), e.Doc.Text})
		}
		e.Pinned, e.Usage.Uses = x.Pinned || x.Always, x.Uses
		entries = append(entries, e)
	}
	if err := b.controls.Put(nil, idsOfEntries(b.agent.Store().Entries())); err != nil {
		return err
	}
	b.departures = nil
	if err := b.putExported(entries); err != nil {
		return err
	}
	for i, e := range entries {
		if exported[i].Always {
			b.always[b.agent.Store().Twin(e).ID] = true // itself, or a later one with its text
		}
	}
	_, err := b.decide(ctx)
	return err
}

func (b *batch) putExported(entries []*memory.Entry) error {
	if err := b.controls.Put(entries, nil); err != nil {
		return err
	}
	if pinned := b.pinnedTokens(); pinned > b.policy.Memory {
		return refuse(ErrConflict, "the export has %d tokens pinned, and the memory's budget is %d; use a larger one", pinned, b.policy.Memory)
	}
	return nil
}

func (b *batch) entryFrom(ctx context.Context, m *Memory, x Entry) (*memory.Entry, error) {
	clean, err := m.cleanMessage(Message{Text: x.Text, Role: x.Role, Time: x.Time})
	if err != nil {
		return nil, err
	} else if strings.TrimSpace(clean.Text) == "" {
		return nil, refuse(ErrInvalid, "its text is blank")
	}
	e := &memory.Entry{Doc: memory.Analyse(clean.Text), Role: clean.Role, Time: clean.Time, Form: memory.Part}
	e.Size = e.Doc.Tokens
	for _, id := range append(x.Sources.IDs(), x.ID) {
		line := b.unsaved[id]
		if line == nil {
			return nil, refuse(ErrInvalid, "it comes from message %.40q, which the transcript lacks", id)
		}
		if e.Sources = append(e.Sources, line.Event); line.Text == clean.Text {
			e.Form = memory.Whole
		}
	}
	slices.Sort(e.Sources)
	e.Sources = slices.Compact(e.Sources)
	return e, b.embedEntry(ctx, e)
}
