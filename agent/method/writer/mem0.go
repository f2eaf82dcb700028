package writer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/base/schema"
	"github.com/mempolicy/mempolicy/memory"
)

// mem0 is classic Mem0: one call extracts facts, and a second sets them against
// their neighbours and picks add, update, delete or nothing.
type mem0 struct{ scribe }

const mem0Neighbours = 5

type facts struct {
	Facts []string `json:"facts"`
}

type operations struct {
	Operations []operation `json:"operations"`
}

type operation struct {
	Op   string `json:"op"`
	ID   int    `json:"id"`
	Text string `json:"text"`
}

var (
	factsSchema      = json.RawMessage(schema.Object(schema.List(schema.String).As("facts")))
	operationsSchema = json.RawMessage(schema.Object(schema.List(schema.Object(
		schema.OneOf("add", "update", "delete", "none").As("op"), schema.Integer.As("id"), schema.String.As("text"),
	)).As("operations")))
)

func encode(v any) string {
	b, _ := json.Marshal(v) // only strings and numbers
	return string(b)
}

func (m *mem0) Write(ctx context.Context, store *memory.Store) ([]agent.Edit, int, error) {
	batch := m.takeBatch()
	found, err := m.extract(ctx, batch)
	if err != nil || len(found) == 0 {
		return m.finish(nil, err)
	}
	var neighbours []*memory.Entry
	var chosen operations
	for _, fact := range found {
		chosen.Operations = append(chosen.Operations, operation{Op: "add", Text: fact})
		for _, hit := range search(store, memory.Analyse(fact), mem0Neighbours) {
			if !slices.Contains(neighbours, hit.Entry) {
				neighbours = append(neighbours, hit.Entry)
			}
		}
	}
	if len(neighbours) > 0 {
		var notes []Note
		for i, e := range neighbours {
			notes = append(notes, Note{uint64(i + 1), date(e.Time), e.Doc.Text})
		}
		req := llm.Request{MaxTokens: 768, Schema: operationsSchema, Placeholder: encode(chosen)}
		chosen = operations{}
		if _, err := m.ask(ctx, "mem0-update", map[string]any{"Facts": found, "Notes": notes}, req, &chosen); err != nil {
			return m.finish(nil, err)
		}
	}
	return m.finish(m.apply(chosen.Operations, neighbours, batch))
}

func (m *mem0) extract(ctx context.Context, batch []Turn) (found []string, err error) {
	var reply, typical facts
	for i := 0; i < len(batch) && m.client.DryRun(); i += 4 {
		typical.Facts = append(typical.Facts, cut(batch[i].Text, 20))
	}
	req := llm.Request{Schema: factsSchema, Placeholder: encode(typical)}
	_, err = m.ask(ctx, "mem0-extract", map[string]any{"Turns": batch}, req, &reply)
	for _, fact := range reply.Facts {
		if fact = strings.TrimSpace(fact); fact != "" && !slices.Contains(found, fact) {
			found = append(found, fact)
		}
	}
	return found, err
}

// apply keeps the operations that make sense, and counts the reply as invalid if any does not.
func (m *mem0) apply(chosen []operation, neighbours []*memory.Entry, batch []Turn) (edits []agent.Edit, err error) {
	var senseless string
	for _, o := range chosen {
		var target *memory.Entry
		if 1 <= o.ID && o.ID <= len(neighbours) {
			target = neighbours[o.ID-1]
		}
		switch op, text := strings.ToLower(o.Op), strings.TrimSpace(o.Text); {
		case op == "none":
		case op == "add" && text != "":
			edits = append(edits, m.draft(text, nil, batch))
		case op == "update" && text != "" && target != nil:
			edits = append(edits, m.draft(text, target, batch))
		case op == "delete" && target != nil:
			edits = append(edits, agent.Edit{Remove: target.ID})
		default:
			senseless = fmt.Sprintf("%.20q of note %d has no such note, or no text", o.Op, o.ID)
		}
	}
	if senseless != "" {
		err = m.client.Reject(Role, senseless)
	}
	return edits, err
}
