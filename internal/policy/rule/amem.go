package rule

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
)

func init() {
	registerHeuristic(Rule{
		Name: "a-mem-style", Summary: "link each note to its nearest, and follow the links of the best hits",
		Presets: importancePresets,
		Params: withKeepImportant(
			userOnly(0),
			Param{Name: "follow", Default: 0.5, Max: 1},                // the share of the way that a linked hit moves to its link's score
			Param{Name: "k", Default: 10, Min: 1, Max: 32, Scale: Log}, // how many of the best hits raise the hits linked with them
		),
	}, func(v values) heuristic {
		return heuristic{keep: keepImportant(v), relevance: links{v.count("k"), v.number("follow")}.relevance}
	})
}

type links struct {
	k      int
	follow float32
}

// relevance moves a hit's own the share follow of the way to that of the best
// of the k best hits that it is linked with, in either direction.
func (l links) relevance(d *contract.Decision, row int) float32 {
	note, best := &d.Hits[row], d.Hits[row].Score
	for i := range d.Hits {
		h := &d.Hits[i]
		if h.Score > best && (slices.Contains(h.Entry.Links, note.Entry.ID) || slices.Contains(note.Entry.Links, h.Entry.ID)) && amongBest(d, i, l.k) {
			best = h.Score
		}
	}
	return ofBest(d, row) * (1 + l.follow*(best/note.Score-1))
}
