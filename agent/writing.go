package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/memory"
)

// An Edit is a change that a writer asks for.
type Edit struct {
	// Remove is the ID of an entry that the writer has found obsolete, or 0.
	Remove uint64
	// Doc, unless nil, is drafted as a new entry, from the events in Sources, oldest first.
	Doc     *memory.Doc
	Sources []int
	Time    time.Time
	Pinned  bool
}

// A Writer follows one conversation, and turns it into entries in its own words. It is
// for one goroutine at a time. If it has a state beside the messages that it has heard,
// it implements json.Marshaler and json.Unmarshaler, and snapshots hold that state.
type Writer interface {
	// Verbatim reports whether turns are also drafted as they are.
	Verbatim() bool
	// Hear takes a message with its event number.
	Hear(event int, m Message)
	// Due reports whether Write has work to do, given whether a question is waiting.
	Due(asked bool) bool
	// Write returns edits, to be proposed before the next call, and the tokens
	// spent. An unusable reply is counted by the client, and is no error.
	Write(ctx context.Context, store *memory.Store) (edits []Edit, spent int, err error)
	// Resident returns the entries that are shown for a question before the policy retrieves any.
	Resident(question *memory.Doc, store *memory.Store) []*memory.Entry
}

type writing struct {
	writer Writer          // or nil
	edits  []Edit          // not proposed yet
	state  json.RawMessage // from a snapshot, until a writer takes it up
}

// Employ gives the agent a writer, until Reset or Restore. After Restore, the writer
// must first have heard the earlier messages, and then carries on where it was.
// An agent with a writer drafts no parts.
func (a *Agent) Employ(w Writer) error {
	state := a.writing.state
	a.writing = writing{writer: w}
	if resumer, ok := w.(json.Unmarshaler); ok && state != nil {
		return resumer.UnmarshalJSON(state)
	}
	return nil
}

func (w *writing) snapshot() (json.RawMessage, error) {
	if saver, ok := w.writer.(json.Marshaler); ok {
		return saver.MarshalJSON()
	}
	return w.state, nil
}

// Proceed lets the writer work until a decision is pending or the event is finished, and
// returns the tokens spent. Call it whenever nothing is pending. Without a writer it does nothing.
func (a *Agent) Proceed(ctx context.Context) (spent int, err error) {
	for w := &a.writing; w.writer != nil && a.core.Pending == nil && err == nil; {
		switch {
		case len(w.edits) > 0:
			_, err = a.Propose(w.edits[0])
			w.edits = w.edits[1:]
		case w.writer.Due(a.recall.deferred):
			var tokens int
			w.edits, tokens, err = w.writer.Write(ctx, &a.core.Store)
			spent += tokens
		case a.recall.deferred:
			a.recall.deferred = false
			a.search()
		default:
			return spent, nil
		}
	}
	return spent, err
}

// Propose carries out an edit's removal, and leaves its draft to the policy,
// under the same budget as any other.
func (a *Agent) Propose(edit Edit) (effect Effect, err error) {
	c := &a.core
	if c.Pending != nil {
		return effect, ErrPending
	}
	// A writer may revise what it has pinned itself, but not what a user has.
	if old := c.Store.Get(edit.Remove); old != nil && (!old.Pinned || old.Form == memory.Written) {
		cause := Rewritten
		if effect.Removed = old.ID; edit.Doc == nil {
			cause = Withdrawn
		}
		c.Remove(old, cause)
	}
	if edit.Doc == nil || edit.Doc.Tokens > c.Settings.Memory {
		return effect, nil
	}
	draft := c.Start(&c.Draft, memory.Fact, edit.Doc)
	draft.Form, draft.Time, draft.Pinned = memory.Written, edit.Time, edit.Pinned
	if len(edit.Sources) > 0 {
		draft.Sources = append(draft.Sources[:0], edit.Sources[max(0, len(edit.Sources)-core.MostSources):]...)
	}
	measureNovelty(draft.Doc, &c.Counts).Describe(&draft.Arrival)
	a.offerDraft(a.compare(draft))
	return effect, nil
}
