package env

import (
	"cmp"
	"context"
	"slices"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// Hindsight plays an episode greedily on its labels. It writes only evidence, forgets
// whatever has the least evidence still to come per token, and shows the evidence
// that it holds, the most per token first. With parts it takes each by itself, terse
// where that loses nothing. It keeps to both budgets, so it is feasible, but it is not
// an upper bound. On a task it uses no memory, and takes the best of giving each step
// a new tool or none.
func Hindsight(ep *Episode, config Config) *Outcome {
	h := hindsight{ep: ep, config: config, outcome: &Outcome{Episode: ep}}
	for at := range ep.Events {
		if q := ep.Events[at].Question; q != nil && len(q.Evidence) > 0 {
			h.answer(at)
		} else if ep.Events[at].Task != nil {
			h.doTask(at)
		} else if ep.namedBy[at] != nil {
			for _, doc := range ep.draftsOf(at, &config.Settings) {
				h.write(piece{doc, []int{at}})
			}
		}
	}
	return h.outcome
}

// draftsOf returns the texts that an agent would be offered for a turn.
func (ep *Episode) draftsOf(at int, s *policy.Settings) (docs []*memory.Doc) {
	if !s.Parts {
		return ep.docs[at : at+1]
	}
	for _, p := range text.Parts(ep.docs[at], text.GrainOf(ep.Events[at].Role)) {
		docs = append(docs, p.Doc)
	}
	return docs
}

type hindsight struct {
	ep      *Episode
	config  Config
	held    []*prospect
	used    int
	outcome *Outcome
}

// A prospect is a piece with its shares of the questions still to come.
type prospect struct {
	piece
	toCome float64
}

func (h *hindsight) prospectOf(p piece) *prospect {
	next := &prospect{piece: p}
	for _, question := range slices.Compact(slices.Clone(h.ep.namedBy[p.sources[0]])) {
		next.toCome += h.ep.schemes[question].worth(p)
	}
	return next
}

func (h *hindsight) write(p piece) {
	next := h.prospectOf(p)
	if s := &h.config.Settings; s.Parts && !s.Verbatim {
		if terse := h.prospectOf(piece{text.Terse(p.doc), p.sources}); terse.toCome >= next.toCome {
			next = terse
		}
	}
	if next.toCome == 0 || next.doc.Tokens > h.config.Settings.Memory {
		return
	}
	h.held, h.used = append(h.held, next), h.used+next.doc.Tokens
	for h.used > h.config.Settings.Memory {
		worst := slices.MinFunc(h.held, func(a, b *prospect) int {
			return cmp.Compare(a.toCome/float64(a.doc.Tokens), b.toCome/float64(b.doc.Tokens))
		})
		h.held = slices.DeleteFunc(h.held, func(p *prospect) bool { return p == worst })
		h.used -= worst.doc.Tokens
	}
}

func (h *hindsight) answer(at int) {
	scheme := h.ep.schemes[at]
	var useful, shown []piece
	for _, k := range scheme.evidence {
		for _, p := range h.held {
			if p.sources[0] == k.position && k.worth(p.doc) > 0 {
				useful, p.toCome = append(useful, p.piece), p.toCome-scheme.worth(p.piece)
			}
		}
	}
	slices.SortStableFunc(useful, func(a, b piece) int {
		return cmp.Compare(float64(a.doc.Tokens)/scheme.worth(a), float64(b.doc.Tokens)/scheme.worth(b))
	})
	room := h.config.Settings.Context
	for _, p := range useful {
		if p.doc.Tokens <= room {
			shown, room = append(shown, p), room-p.doc.Tokens
		}
	}
	var a Answer
	h.ep.mark(&a, at, shown)
	for i, k := range scheme.evidence {
		v, held := &a.Evidence[i], k.credit(k.from(nil, useful)...)
		v.Loss = Loss{Evicted: 1 - held, NotRetrieved: held - v.Credit}
		h.outcome.Loss.add(v.Loss, len(a.Evidence))
	}
	a.Reward = h.config.Reward.of(&a)
	h.outcome.Spent.Context += a.Tokens
	h.outcome.Answers = append(h.outcome.Answers, a)
}

func (h *hindsight) doTask(at int) {
	ep := *h.ep.Episode
	ep.Events = ep.Events[at : at+1]
	alone := &Episode{Episode: &ep, docs: h.ep.docs[at : at+1], tasks: map[int]*agent.Task{0: h.ep.tasks[at]}}
	best := &Outcome{Answers: []Answer{{}}}
	var e Env
	for plan := range 1 << min(len(ep.Events[0].Task.Steps), 8) {
		o, err := e.Play(context.Background(), alone, h.config, planned{&e, plan})
		if err == nil && (plan == 0 || o.Answers[0].Reward > best.Answers[0].Reward) {
			best = o
		}
	}
	best.Answers[0].Event, best.Answers[0].Sources = at, nil
	h.outcome.Answers = append(h.outcome.Answers, best.Answers[0])
	h.outcome.Spent.Create += best.Spent.Create
	h.outcome.Spent.Repair += best.Spent.Repair
	h.outcome.Spent.Solve += best.Spent.Solve
}

// planned creates a tool for the steps whose bits are set, and skips all else.
type planned struct {
	env   *Env
	steps int
}

func (p planned) Score(d *policy.Decision, out []float32) {
	wanted := policy.Skip
	if d.Kind == policy.Subtask && p.steps>>len(p.env.agent.Result().Steps)&1 == 1 {
		wanted = policy.Create
	}
	for i, c := range d.Candidates {
		if out[i] = 0; c.Action == wanted {
			out[i] = 1
		}
	}
}
