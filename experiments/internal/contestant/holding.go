package contestant

import (
	"context"
	"errors"
	"slices"

	"github.com/mempolicy/mempolicy/internal/text"
)

// A holding is what a contestant is known to hold since its latest message.
type holding struct {
	tokens int
	stems  map[uint32]bool // of the entries counted in tokens
}

func (h *holding) add(doc *text.Doc) {
	h.tokens += doc.Tokens
	for _, term := range doc.Content() {
		h.stems[term.ID] = true
	}
}

// lacks reports whether a recalled text cannot have come from the holding: most
// of the words that it takes from its sources are in no entry. Words of its own,
// such as a date in front, count for nothing.
func (h *holding) lacks(recalled *text.Doc, sources []*text.Doc) bool {
	taken, missing := 0, 0
	for _, term := range recalled.Content() {
		if slices.ContainsFunc(sources, func(source *text.Doc) bool { return source.Has(term.ID) }) {
			if taken++; !h.stems[term.ID] {
				missing++
			}
		}
	}
	return 2*missing > taken
}

// audit asks the contestant what it holds, if it has heard anything since it was last asked.
func (g *game) audit(ctx context.Context) error {
	if g.unaudited == 0 || g.tally.Unlisted {
		return nil
	}
	g.unaudited = 0
	return g.within(ctx, "listing its entries", func(ctx context.Context) error {
		answer, err := g.system.call(ctx, entriesRoute, nil)
		if g.tally.Unlisted = errors.Is(err, errNoRoute); g.tally.Unlisted {
			return nil
		} else if err != nil {
			return err
		}
		entries, err := readEntries(answer)
		g.holding = holding{stems: map[uint32]bool{}}
		for _, e := range entries {
			g.holding.add(g.analyse(*e.Text))
		}
		g.tally.Held = max(g.tally.Held, g.holding.tokens)
		return err
	})
}

// dueForAudit keeps a contestant from holding more between questions than it shows at them.
// One that is over the budget already is a reference, and is spared the long listings.
func (g *game) dueForAudit() bool {
	return g.unaudited > g.terms.Memory/4 && g.tally.Held <= g.terms.Memory
}

// noteRecalled counts a recalled text as held if the listing left it out.
func (g *game) noteRecalled(doc *text.Doc, sources []*text.Doc) {
	if !g.tally.Unlisted && g.holding.lacks(doc, sources) {
		g.holding.add(doc)
		g.tally.Held = max(g.tally.Held, g.holding.tokens)
	}
}
