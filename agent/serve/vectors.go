package serve

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/mempolicy/mempolicy/internal/base/progress"
	"github.com/mempolicy/mempolicy/internal/encoder"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// openEncoder gives next the encoder that it names, which is the current policy's if that
// names the same. It has no cache, so that a vector is nowhere but beside its text.
func (m *Memory) openEncoder(next *activePolicy) (err error) {
	m.mu.RLock()
	current := m.policy
	m.mu.RUnlock()
	switch name := next.settings.Embedding; {
	case name == "":
	case current != nil && current.settings.Embedding == name:
		next.encoder = current.encoder
	default:
		next.encoder, err = encoder.Open(progress.To(context.Background(), os.Stderr), name, encoder.Options{})
	}
	return err
}

// embed returns docs with the vectors that the policy needs, if it needs any.
func (p *activePolicy) embed(ctx context.Context, need text.Need, docs ...*memory.Doc) ([]*memory.Doc, error) {
	if p.encoder == nil || len(docs) == 0 {
		return docs, nil
	}
	docs, err := text.Embed(ctx, docs, func(*memory.Doc) text.Need { return need }, p.encoder.Encode)
	if err != nil {
		return nil, fmt.Errorf("the encoder failed, so nothing has changed: %w", err)
	}
	return docs, nil
}

// embedMessage is embed for what a role said.
func (p *activePolicy) embedMessage(ctx context.Context, role string, doc *memory.Doc) (*memory.Doc, error) {
	need, s := text.WholeVector, &p.settings
	if s.Parts && s.ComparesMeaning() {
		if need = text.NeedOfParts(role, doc); s.Lookup {
			need |= text.WholeVector
		}
	}
	docs, err := p.embed(ctx, need, doc)
	if err != nil {
		return nil, err
	}
	return docs[0], nil
}

// renewVectors embeds stored entries again, each from its own text, if they were stored under
// another encoder or none. Under a policy without one they lose their vectors. It comes before Resume.
func (s *scope) renewVectors(ctx context.Context, entries []*memory.Entry) error {
	var stored, wanted struct{ Vectors string }
	fresh, err := s.agent.Bookmark()
	if err != nil {
		return err
	}
	// Resume reports a damaged bookmark.
	if _, _ = json.Unmarshal(s.Bookmark, &stored), json.Unmarshal(fresh, &wanted); stored == wanted {
		return nil
	}
	docs := make([]*memory.Doc, len(entries))
	for i, e := range entries {
		if e == nil || e.Doc == nil {
			return fmt.Errorf("entry %d is damaged", i)
		}
		docs[i] = memory.Analyse(e.Doc.Text)
	}
	if docs, err = s.policy.embed(ctx, text.WholeVector, docs...); err != nil {
		return err
	}
	for i, e := range entries {
		e.Doc, s.edited[e.ID] = docs[i], true
	}
	return nil
}
