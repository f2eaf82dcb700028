// Package writer holds the methods in which a model turns a conversation into
// entries: Mem0, MemGPT, SelfMem and a running summary. A writer only proposes
// edits. The agent's policy and budgets decide what stays.
package writer

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/prompt"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// The purposes of this package's requests, which are also their roles in a config.
const (
	Role          = "writer"
	OptimiserRole = "optimiser"
)

//go:embed prompts
var prompts embed.FS

func init() {
	prompt.Register(prompt.Use{Name: Role, Files: prompts, Roles: []string{Role}})
	prompt.Register(prompt.Use{Name: OptimiserRole, Files: prompts, Roles: []string{OptimiserRole}})
}

// A Writer follows one conversation. It is for one goroutine at a time.
type Writer = agent.Writer

// New returns the writer that spec describes, or nil for the verbatim one.
func New(client *llm.Client, spec policy.WriterSpec, settings policy.Settings) (Writer, error) {
	if err := spec.Check(&settings); err != nil || spec.Kind == "" {
		return nil, err
	}
	if !spec.UsesLLM() {
		return fullContext{window: cmp.Or(spec.Tokens, 100_000)}, nil
	}
	if client == nil {
		return nil, fmt.Errorf("the writer %s needs a language model", spec.Kind)
	}
	set, err := prompt.Load(prompts, client.Prompts())
	if err != nil {
		return nil, err
	}
	s := scribe{client: client, prompts: set, settings: settings, batch: cmp.Or(spec.Batch, 1024)}
	room := min(settings.Memory, settings.Context)
	switch spec.Kind {
	case policy.Mem0:
		return &mem0{s}, nil
	case policy.RunningSummary:
		return &summariser{scribe: s, limit: min(room, cmp.Or(spec.Tokens, room))}, nil
	case policy.MemGPT:
		return &memGPT{summariser{scribe: s, limit: min(room, cmp.Or(spec.Tokens, max(room/4, 1)))}}, nil
	}
	return newSelfMem(s, spec)
}

// A Turn is a message as prompts see it.
type Turn struct {
	Number           int
	Role, Date, Text string

	message agent.Message
}

// A scribe is what the writers share: the turns so far, and the model.
type scribe struct {
	client   *llm.Client
	prompts  *prompt.Set
	settings policy.Settings
	batch    int

	turns   []Turn
	read    int // turns already taken
	waiting int // tokens of the others
	spent   int // since the last Write
}

func (s *scribe) Verbatim() bool { return false }

func (s *scribe) Resident(*memory.Doc, *memory.Store) []*memory.Entry { return nil }

func (s *scribe) Hear(event int, m agent.Message) {
	if strings.TrimSpace(m.Doc.Text) != "" {
		s.turns = append(s.turns, Turn{event, cmp.Or(m.Role, "user"), date(m.Time), m.Doc.Text, m})
		s.waiting += m.Doc.Tokens
	}
}

// A bookmark is what a writer needs, beside the turns, to carry on after a restore.
type bookmark struct {
	Taken   int      `json:"taken"` // the event number of the last turn taken
	Sourced []uint64 `json:"sourced,omitempty"`
}

func (s *scribe) bookmark() (b bookmark) {
	if s.read > 0 {
		b.Taken = s.turns[s.read-1].Number
	}
	return b
}

func (s *scribe) resume(encoded []byte) (b bookmark, err error) {
	err = json.Unmarshal(encoded, &b)
	if len(s.turns) > s.read && s.turns[s.read].Number <= b.Taken {
		s.take(func(next Turn, _ int) bool { return next.Number <= b.Taken })
	}
	return b, err
}

func (s *scribe) MarshalJSON() ([]byte, error) { return json.Marshal(s.bookmark()) }

func (s *scribe) UnmarshalJSON(encoded []byte) error {
	_, err := s.resume(encoded)
	return err
}

// Due waits for a full batch, the end of a session, or a question.
func (s *scribe) Due(asked bool) bool {
	left := s.turns[s.read:]
	return len(left) > 0 && (asked || s.waiting >= s.batch || left[0].message.Session != left[len(left)-1].message.Session)
}

// take returns the next turns: one, and then more while the condition holds.
func (s *scribe) take(more func(next Turn, taken int) bool) []Turn {
	first, taken := s.read, 0
	for s.read < len(s.turns) && (s.read == first || more(s.turns[s.read], taken)) {
		taken += s.turns[s.read].message.Doc.Tokens
		s.read++
	}
	s.waiting -= taken
	return s.turns[first:s.read]
}

func (s *scribe) takeBatch() []Turn {
	session := s.turns[s.read].message.Session
	return s.take(func(next Turn, taken int) bool { return taken < s.batch && next.message.Session == session })
}

// turn returns the turn with an event number, if there is one.
func (s *scribe) turn(number int) (Turn, bool) {
	at, found := slices.BinarySearchFunc(s.turns, number, func(t Turn, n int) int { return t.Number - n })
	if !found {
		return Turn{}, false
	}
	return s.turns[at], true
}

// ask fills in a prompt and sends it. The reply goes into dst as JSON, unless dst is nil.
func (s *scribe) ask(ctx context.Context, name string, values map[string]any, req llm.Request, dst any) (reply llm.Reply, err error) {
	if req.Messages, err = s.prompts.Render(name, values); err != nil {
		return reply, err
	}
	if req.Purpose, req.Seed = Role, s.settings.Seed; dst == nil {
		reply, err = s.client.Chat(ctx, req)
	} else {
		reply, err = s.client.JSON(ctx, req, dst)
	}
	s.spent += reply.Total()
	return reply, err
}

// finish gives Write's results. An unusable reply is paid for, and has been counted.
func (s *scribe) finish(edits []agent.Edit, err error) ([]agent.Edit, int, error) {
	spent := s.spent
	if s.spent = 0; llm.Unusable(err) {
		err = nil
	}
	return edits, spent, err
}

// draft returns the edit that writes a note in place of old, which may be nil. Its sources
// are the turns cited or quoted, then the fewest of the batch's and of old's that account
// for its other words, or else the batch's last.
func (s *scribe) draft(note string, old *memory.Entry, batch []Turn, cited ...int) agent.Edit {
	edit := agent.Edit{Doc: memory.Analyse(note), Sources: slices.Clone(cited)}
	seen := slices.Clone(batch)
	slices.Reverse(seen) // the latest wins a tie
	if old != nil {
		edit.Remove = old.ID
		for _, source := range slices.Backward(old.Sources) {
			if t, ok := s.turn(source); ok {
				seen = append(seen, t)
			}
		}
	}
	words := slices.Clone(edit.Doc.Content())
	without := func(t Turn) []text.Term {
		return slices.DeleteFunc(slices.Clone(words), func(w text.Term) bool { return t.message.Doc.Has(w.ID) })
	}
	for _, t := range seen {
		if slices.Contains(cited, t.Number) || strings.Contains(note, strings.TrimSpace(t.Text)) {
			edit.Sources, words = append(edit.Sources, t.Number), without(t)
		}
	}
	for {
		best := slices.MinFunc(seen, func(a, b Turn) int { return len(without(a)) - len(without(b)) })
		if len(without(best)) == len(words) {
			break
		}
		edit.Sources, words = append(edit.Sources, best.Number), without(best)
	}
	if len(edit.Sources) == 0 {
		edit.Sources = []int{batch[len(batch)-1].Number}
	}
	slices.Sort(edit.Sources)
	edit.Sources = slices.Compact(edit.Sources)
	latest, _ := s.turn(edit.Sources[len(edit.Sources)-1])
	edit.Time = latest.message.Time
	return edit
}

// A Note is an entry as prompts see it.
type Note struct {
	ID         uint64
	Date, Text string
}

func search(store *memory.Store, query *memory.Doc, limit int) []memory.Hit {
	return store.Search(memory.Query{Doc: query, Limit: limit, FunctionWords: 0.1, Kinds: 1 << memory.Fact}, nil)
}

func date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("2 January 2006")
}

// cut returns the start of text, within a number of tokens.
func cut(text string, limit int) string {
	for tokens := memory.Analyse(text).Tokens; tokens > limit; tokens = memory.Analyse(text).Tokens {
		runes := []rune(text)
		text = strings.TrimSpace(string(runes[:min(len(runes)-1, len(runes)*limit/tokens)]))
	}
	return text
}
