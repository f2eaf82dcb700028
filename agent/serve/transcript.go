package serve

import (
	"context"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// mostSearched is how many of a scope's latest messages can be searched.
const mostSearched = 50_000

// A transcript is an index of one scope's messages, built when it is first
// searched. The file has no index of texts, so ranks never depend on another
// scope's words, and there is none to erase.
type transcript struct {
	store *memory.Store // nil until loaded
	ids   map[int]string
	draft *memory.Entry // what the agent has just added
}

func (s *scope) loadTranscript(ctx context.Context) error {
	t := &s.transcript
	if t.store != nil {
		return nil
	}
	lines, err := s.db.Transcript(s.Name, s.Events-mostSearched)
	if err != nil {
		return err
	}
	docs := make([]*memory.Doc, len(lines))
	for i := range lines {
		docs[i] = memory.Analyse(lines[i].Text)
	}
	if s.policy.settings.Lookup { // nothing else searches it by meaning
		if docs, err = s.policy.embed(ctx, false, docs...); err != nil {
			return err
		}
	}
	t.store, t.ids = new(memory.Store), map[int]string{}
	for i := range lines {
		t.index(&lines[i], docs[i])
	}
	return nil
}

// Add implements agent.Transcript. complete finishes the work.
func (t *transcript) Add(draft *memory.Entry) *memory.Entry {
	t.draft = database.WithoutText(draft)
	return draft
}

// Search implements agent.Transcript.
func (t *transcript) Search(q memory.Query, hits []memory.Hit) []memory.Hit {
	return t.store.Search(q, hits)
}

// complete takes in the message that the agent has just observed.
func (t *transcript) complete(line *database.Message, doc *memory.Doc) {
	line.Draft, t.draft = t.draft, nil
	if t.store == nil {
		return
	}
	t.index(line, doc)
	if entries := t.store.Entries(); len(entries) > 0 && entries[0].Event() <= line.Event-mostSearched {
		delete(t.ids, entries[0].Event())
		t.store.Remove(entries[0].ID)
	}
}

func (t *transcript) index(line *database.Message, doc *memory.Doc) {
	if strings.TrimSpace(line.Text) == "" {
		return
	}
	const pastAnyEntry = 1 << 40 // for the ID of a message that the agent never gave the transcript
	e := memory.Entry{ID: pastAnyEntry + uint64(line.Event), Role: line.Role, Time: line.Time, Sources: []int{line.Event}, Size: doc.Tokens}
	e.Arrival.Session = line.Session
	if line.Draft != nil {
		e = *line.Draft
	}
	e.Doc, e.Traits = doc, nil
	policy.Describe(&e)
	t.store.Add(&e)
	t.ids[line.Event] = line.ID
}

// Search returns up to limit of a scope's messages that match a query, best
// first, whether or not an entry holds them. A limit of 0 means 20.
func (m *Memory) Search(ctx context.Context, name, query string, limit int) ([]Message, error) {
	defer m.metrics.time("search")()
	const usual, most = 20, 1000
	if limit < 0 || limit > most {
		return nil, refuse(ErrInvalid, "limit is %d; use a value from 1 to %d", limit, most)
	} else if limit == 0 {
		limit = usual
	}
	query, err := cleanText("query", query)
	if err != nil {
		return nil, err
	}
	return withScope(ctx, m, name, func(s *scope) ([]Message, error) {
		if err := s.loadTranscript(ctx); err != nil {
			return nil, err
		}
		found := []Message{}
		for _, h := range s.transcript.Search(memory.Query{Doc: memory.Analyse(query), Limit: limit, FunctionWords: 0.1, Pieces: true}, nil) {
			e := h.Entry
			found = append(found, Message{s.transcript.ids[e.Event()], e.Doc.Text, e.Role, e.Time, strconv.Itoa(e.Arrival.Session)})
		}
		return found, nil
	})
}
