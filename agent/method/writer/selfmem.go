package writer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/base/schema"
	"github.com/mempolicy/mempolicy/internal/prompt"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// selfMem lets a model tend a workspace, which is the agent's memory, over a
// transcript that it can only read. For each batch it calls tools in rounds.
type selfMem struct {
	scribe
	strategy string
	rounds   int

	transcript memory.Store
	sourced    map[uint64]bool // by the hash of a note's text: it cites a turn

	current []Turn // the batch being worked on, or nil
	round   int
	reading []call // to be run once the last round's edits are in place
	log     []Result
}

// A call is one use of a tool.
type call struct {
	Tool  string `json:"tool"`
	Text  string `json:"text"`
	ID    uint64 `json:"id"`
	Turns []int  `json:"turns"`
}

type calls struct {
	Calls []call `json:"calls"`
	Done  bool   `json:"done"`
}

// A Result is what a tool gave back, as prompts see it.
type Result struct{ Tool, Text string }

var callsSchema = json.RawMessage(schema.Object(schema.List(schema.Object(
	schema.OneOf("read_transcript", "read_memory", "write", "forget", "review", "self_test").As("tool"),
	schema.String.As("text"), schema.Integer.As("id"), schema.List(schema.Integer).As("turns"),
)).As("calls"), schema.Boolean.As("done")))

// mostReads bounds the reading calls of a round, and so the next prompt.
const mostReads = 4

func newSelfMem(s scribe, spec policy.WriterSpec) (Writer, error) {
	strategy, err := strategyOf(s.prompts, spec)
	return &selfMem{scribe: s, strategy: strategy, rounds: cmp.Or(spec.Rounds, 4), sourced: map[uint64]bool{}}, err
}

func strategyOf(set *prompt.Set, spec policy.WriterSpec) (string, error) {
	if spec.Strategy != "" {
		return spec.Strategy, nil
	}
	messages, err := set.Render("selfmem-strategy", nil)
	if err != nil {
		return "", err
	}
	return messages[len(messages)-1].Content, nil
}

func (s *selfMem) Hear(event int, m agent.Message) {
	s.scribe.Hear(event, m)
	s.transcript.Add(&memory.Entry{ID: uint64(event), Doc: m.Doc, Size: m.Doc.Tokens, Sources: []int{event}})
}

func (s *selfMem) MarshalJSON() ([]byte, error) {
	b := s.bookmark()
	b.Sourced = slices.DeleteFunc(slices.Sorted(maps.Keys(s.sourced)), func(hash uint64) bool { return !s.sourced[hash] })
	return json.Marshal(b)
}

func (s *selfMem) UnmarshalJSON(encoded []byte) error {
	b, err := s.resume(encoded)
	for _, hash := range b.Sourced {
		s.sourced[hash] = true
	}
	return err
}

func (s *selfMem) Due(asked bool) bool { return s.current != nil || s.scribe.Due(asked) }

// Resident keeps half the context for the workspace, where the transcript competes for it.
func (s *selfMem) Resident(question *memory.Doc, store *memory.Store) (notes []*memory.Entry) {
	if !s.settings.Lookup {
		return nil
	}
	room := s.settings.Context / 2
	for _, hit := range search(store, question, s.settings.Hits) {
		if hit.Entry.Size <= room {
			notes, room = append(notes, hit.Entry), room-hit.Entry.Size
		}
	}
	return notes
}

// Write plays one round.
func (s *selfMem) Write(ctx context.Context, store *memory.Store) ([]agent.Edit, int, error) {
	if s.current == nil {
		s.current, s.round, s.reading, s.log = s.takeBatch(), 0, nil, nil
		held := map[uint64]bool{}
		for _, e := range store.Entries() {
			held[e.Doc.Hash] = s.sourced[e.Doc.Hash]
		}
		s.sourced = held
	}
	for _, c := range s.reading {
		s.log = append(s.log, Result{c.Tool, cmp.Or(s.run(c, store), "Nothing.")})
	}
	s.round, s.reading = s.round+1, nil
	var reply calls
	_, err := s.ask(ctx, "selfmem", map[string]any{
		"Strategy": s.strategy, "Turns": s.current, "Results": s.log, "Round": s.round, "Rounds": s.rounds,
		"Notes": len(store.Entries()), "Used": store.Used(), "Budget": s.settings.Memory,
	}, llm.Request{MaxTokens: 1024, Schema: callsSchema, Placeholder: s.placeholder()}, &reply)
	var edits []agent.Edit
	if err == nil {
		edits, err = s.act(reply.Calls, store)
	}
	if len(reply.Calls) == 0 || reply.Done && len(s.reading) == 0 || s.round == s.rounds {
		s.current = nil
	}
	return s.finish(edits, err)
}

// placeholder has a dry run write a note and use every round.
func (s *selfMem) placeholder() string {
	if !s.client.DryRun() {
		return ""
	}
	t := s.current[s.round%len(s.current)]
	return encode(calls{Calls: []call{{Tool: "write", Text: cut(t.Text, 40), Turns: []int{t.Number}}, {Tool: "read_memory", Text: t.Text}}})
}

// act turns writing calls into edits and puts off the reading ones. A call that
// makes no sense is told to the model, and counts the reply as invalid.
func (s *selfMem) act(all []call, store *memory.Store) (edits []agent.Edit, err error) {
	var senseless string
	for _, c := range all {
		c.Text = strings.TrimSpace(c.Text)
		switch old := store.Get(c.ID); {
		case slices.Contains([]string{"read_transcript", "read_memory", "review", "self_test"}, c.Tool):
			if len(s.reading) < mostReads {
				s.reading = append(s.reading, c)
			}
		case c.Tool == "write" && c.Text != "" && (c.ID == 0 || old != nil):
			cited := slices.DeleteFunc(c.Turns, func(n int) bool { _, known := s.turn(n); return !known })
			edit := s.draft(c.Text, old, s.current, cited...)
			edits, s.sourced[edit.Doc.Hash] = append(edits, edit), len(cited) > 0
			s.log = append(s.log, Result{c.Tool, cut(c.Text, shownTokens)})
		case c.Tool == "forget" && old != nil:
			edits = append(edits, agent.Edit{Remove: old.ID})
			s.log = append(s.log, Result{c.Tool, fmt.Sprint("note ", c.ID)})
		default:
			senseless = fmt.Sprintf("%.20q with id %d was not run: there is no such tool or note, or no text", c.Tool, c.ID)
			s.log = append(s.log, Result{"error", senseless})
		}
	}
	if senseless != "" {
		err = s.client.Reject(Role, senseless)
	}
	return edits, err
}
