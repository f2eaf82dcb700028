package rule

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

func init() {
	registerHeuristic(Rule{
		Name: "memgpt-style", Summary: "a queue of recent turns, flushed by halves into an archive of the important ones",
		IgnoresNearest: true, Presets: importancePresets,
		Params: withKeepImportant(
			userOnly(0),
			Param{Name: "queue", Default: 16, Min: 2, Max: 512, Scale: Log},     // the length of the queue, in messages
			Param{Name: "longest", Default: 128, Min: 8, Max: 4096, Scale: Log}, // the most tokens of a message that is queued
			Param{Name: "resident", Default: 1, Max: 1},                         // the bonus for a hit in the queue or the core
		),
	}, func(v values) heuristic {
		m := &memGPT{newImportance(v), keepImportant(v), v.count("queue") / 2, v.count("longest"), v.number("resident")}
		return heuristic{keep: m.keep, rank: m.rank}
	})
}

type memGPT struct {
	importance *importance
	archive    func(*contract.Decision, *memory.Entry) float32
	half       int // of the queue
	longest    int
	resident   float32
}

// queued reports whether e is in the queue, whose older half goes each time it
// fills. A long turn is never in it, since a few would push out the whole archive.
func (m *memGPT) queued(d *contract.Decision, e *memory.Entry) bool {
	return e.Size <= m.longest && e.Event() > (d.Clock/m.half-1)*m.half
}

// keep spares the queue until the archive is empty, and then goes by age.
func (m *memGPT) keep(d *contract.Decision, e *memory.Entry) float32 {
	const aboveAnyImportance = 1000
	if m.queued(d, e) {
		return aboveAnyImportance
	}
	return m.archive(d, e)
}

// rank favours what would be in the context already: the queue and, standing
// for the core, the most important hit.
func (m *memGPT) rank(d *contract.Decision, out []float32) {
	var core *memory.Entry
	var most float32
	for _, h := range d.Hits {
		if importance := m.importance.of(h.Entry); importance > most {
			core, most = h.Entry, importance
		}
	}
	for i, c := range d.Candidates {
		if e := c.Target; e != nil {
			out[i] = ofBest(d, c.Row) + m.resident*feature.Flag(e == core || m.queued(d, e))
		}
	}
}
