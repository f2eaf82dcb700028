package writer

import (
	"context"
	"errors"
	"slices"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/memory"
)

// A summariser keeps one running summary, which is in every context.
type summariser struct {
	scribe
	limit int // of the summary, in tokens
}

func summaryIn(store *memory.Store) *memory.Entry {
	if at := slices.IndexFunc(store.Entries(), func(e *memory.Entry) bool { return e.Pinned && e.Form == memory.Written }); at >= 0 {
		return store.Entries()[at]
	}
	return nil
}

func (s *summariser) Resident(_ *memory.Doc, store *memory.Store) []*memory.Entry {
	if summary := summaryIn(store); summary != nil {
		return []*memory.Entry{summary}
	}
	return nil
}

func (s *summariser) Write(ctx context.Context, store *memory.Store) ([]agent.Edit, int, error) {
	return s.finish(s.fold(ctx, store, s.takeBatch()))
}

// fold rewrites the summary to cover a batch. A reply that is too long is cut,
// and after one that is empty the summary stays as it was.
func (s *summariser) fold(ctx context.Context, store *memory.Store, batch []Turn) ([]agent.Edit, error) {
	old, before := summaryIn(store), ""
	if old != nil {
		before = old.Doc.Text
	}
	req := llm.Request{MaxTokens: s.limit*3/2 + 64, Placeholder: before}
	for _, t := range batch {
		req.Placeholder = t.Text + " " + req.Placeholder
	}
	values := map[string]any{"Summary": before, "Turns": batch, "Words": max(s.limit*2/3, 1)}
	reply, err := s.ask(ctx, "summary", values, req, nil)
	text := cut(reply.Text, s.limit)
	if failure, ok := errors.AsType[*llm.ReplyError](err); text == "" || ok && failure.Fault != llm.Truncated {
		return nil, err
	}
	edit := s.draft(text, old, batch)
	edit.Pinned = true
	return []agent.Edit{edit}, err
}

// memGPT keeps the turns in a queue that fills the memory. When it is full, its
// older half goes into the summary.
type memGPT struct{ summariser }

func (m *memGPT) Verbatim() bool { return true }

func (m *memGPT) capacity() int { return m.settings.Memory - m.limit }

func (m *memGPT) Due(bool) bool { return m.waiting > m.capacity() }

func (m *memGPT) Write(ctx context.Context, store *memory.Store) (edits []agent.Edit, spent int, err error) {
	flushed := m.take(func(_ Turn, taken int) bool { return m.waiting-taken > m.capacity()/2 })
	for _, e := range store.Entries() {
		if !e.Pinned && e.Event() <= flushed[len(flushed)-1].Number {
			edits = append(edits, agent.Edit{Remove: e.ID})
		}
	}
	summary, err := m.fold(ctx, store, flushed)
	return m.finish(append(edits, summary...), err)
}

// fullContext shows the latest turns that fit a window, whatever the context budget.
type fullContext struct{ window int }

func (fullContext) Verbatim() bool          { return true }
func (fullContext) Hear(int, agent.Message) {}
func (fullContext) Due(bool) bool           { return false }

func (fullContext) Write(context.Context, *memory.Store) ([]agent.Edit, int, error) {
	return nil, 0, nil
}

func (f fullContext) Resident(_ *memory.Doc, store *memory.Store) []*memory.Entry {
	entries := store.Entries()
	first := len(entries)
	for room := f.window; first > 0 && entries[first-1].Size <= room; first-- {
		room -= entries[first-1].Size
	}
	return slices.Clone(entries[first:])
}
