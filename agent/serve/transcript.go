package serve

import (
	"context"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// mostSearched is how many of a scope's latest messages can be searched.
const mostSearched = 50_000

// A transcript is an index of one scope's messages, built when it is first
// searched. The file has no index of texts, so ranks never depend on another
// scope's words, and there is none to erase.
type transcript struct {
	store  *memory.Store // nil until loaded
	ids    map[int]string
	labels map[int]database.Labels
	draft  *memory.Entry // what the agent has just added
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
		if docs, err = s.policy.embed(ctx, text.WholeVector, docs...); err != nil {
			return err
		}
	}
	t.store, t.ids, t.labels = new(memory.Store), map[int]string{}, map[int]database.Labels{}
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
		delete(t.labels, entries[0].Event())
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
	if t.ids[line.Event] = line.ID; line.Labels != (database.Labels{}) {
		t.labels[line.Event] = line.Labels
	}
}

// Search returns up to limit of a scope's messages that match a query, best
// first, whether or not an entry holds them. A limit of 0 means 20.
func (m *Memory) Search(ctx context.Context, name, query string, limit int) ([]Message, error) {
	defer m.metrics.time("search")()
	limit, err := settleLimit(limit, usuallyListed)
	if err != nil {
		return nil, err
	}
	if query, err = m.cleanText("query", query); err != nil {
		return nil, err
	}
	return readScope(ctx, m, name, func(s *scope) ([]Message, error) {
		if err := s.loadTranscript(ctx); err != nil {
			return nil, err
		}
		found := []Message{}
		for _, h := range s.transcript.Search(memory.Query{Doc: memory.Analyse(query), Limit: limit, FunctionWords: 0.1, Pieces: true}, nil) {
			e := h.Entry
			found = append(found, publicMessage(&database.Message{ID: s.transcript.ids[e.Event()], Text: e.Doc.Text, Role: e.Role,
				Time: e.Time, Session: e.Arrival.Session, Labels: s.transcript.labels[e.Event()]}))
		}
		return found, nil
	})
}

const usuallyListed = 20

// Latest returns a scope's last messages in order of arrival, whether or not an entry holds them. A limit of 0 means 20.
func (m *Memory) Latest(ctx context.Context, name string, limit int) (found []Message, err error) {
	if limit, err = settleLimit(limit, usuallyListed); err != nil {
		return nil, err
	}
	err = m.useSlot(ctx, toRead, name, func(*slot) error {
		lines, err := m.db.Latest(name, limit)
		found = publicMessages(lines)
		return err
	})
	return found, err
}

func publicMessage(l *database.Message) Message {
	return Message{ID: l.ID, Text: l.Text, Role: l.Role, Time: l.Time, Session: strconv.Itoa(l.Session), Metadata: Metadata{l.Metadata}, Expires: l.Expires}
}

// publicMessages leaves out the erased ones.
func publicMessages(lines []database.Message) []Message {
	messages := []Message{}
	for i := range lines {
		if !lines[i].Erased {
			messages = append(messages, publicMessage(&lines[i]))
		}
	}
	return messages
}
