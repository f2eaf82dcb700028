package remote

import (
	"context"
	"time"

	"github.com/mempolicy/mempolicy/agent/serve"
)

type entryList struct {
	Entries []serve.Entry `json:"entries"`
	Tokens  int           `json:"tokens"`
	Budget  int           `json:"budget"`
}

func listEntries(ctx context.Context, m *serve.Memory, scope string, _ nothing) (list entryList, err error) {
	list.Entries, err = m.Entries(ctx, scope)
	for _, e := range list.Entries {
		list.Tokens += e.Tokens
	}
	list.Budget = m.Policy().Memory
	return list, err
}

func setPin(pinned bool) func(context.Context, *serve.Memory, string, entryID) (serve.Entry, error) {
	return func(ctx context.Context, m *serve.Memory, scope string, in entryID) (serve.Entry, error) {
		return m.Pin(ctx, scope, string(in.ID), pinned)
	}
}

func forget(ctx context.Context, m *serve.Memory, scope string, in messageID) (done, error) {
	return finished(m.Forget(ctx, scope, string(in.ID)))
}

func getEntry(ctx context.Context, m *serve.Memory, scope string, in entryID) (serve.Record, error) {
	return m.Get(ctx, scope, string(in.ID))
}

type updateInput struct {
	ID       label           `json:"id" jsonschema:"the id of an entry or a message, or an entry's part"`
	Text     *string         `json:"text,omitempty" jsonschema:"the corrected text, as a string"`
	Always   *bool           `json:"always,omitempty" jsonschema:"true to pin it and show it in every recall, or false to undo that"`
	Metadata *serve.Metadata `json:"metadata,omitempty" jsonschema:"an object to take the place of the message's metadata"`
	Expires  *expiry         `json:"expires,omitempty" jsonschema:"when the message leaves the memory, like 2024-03-15T09:30:00Z, or never"`
}

func updateEntry(ctx context.Context, m *serve.Memory, scope string, in updateInput) (serve.Record, error) {
	return m.Update(ctx, scope, string(in.ID), serve.Update{Text: in.Text, Always: in.Always, Metadata: in.Metadata, Expires: (*time.Time)(in.Expires)})
}

func restoreEntry(ctx context.Context, m *serve.Memory, scope string, in entryID) (serve.Record, error) {
	return m.Restore(ctx, scope, string(in.ID))
}
