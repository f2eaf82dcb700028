package rule

import (
	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
)

// A taskRule is the shape of the rules for tasks. On facts it is fifo.
type taskRule struct {
	heuristic
	weights likenessWeights
	creates bool
	// reuse is the least likeness at which a tool is reused, and 0 if none is kept.
	reuse   float32
	experts bool
	// onFailure is what becomes of a tool that fails.
	onFailure contract.Action

	// writes says which lessons are kept. merges replaces a repeat instead of adding to it.
	writes func(draft *memory.Entry, failed bool) bool
	merges bool
	// lessons is the most that are read. They are the latest if recent, else the
	// most alike, down to a likeness of advice.
	lessons float32
	recent  bool
	advice  float32
}

type likenessWeights struct{ request, input, output, origin float32 }

// of weighs the parts of a match. The result of a trial overrules them.
func (w likenessWeights) of(m *feature.MatchFeatures) float32 {
	switch {
	case m.TrialPassed == 1:
		return 2
	case m.TrialFailed+m.Warned > 0:
		return -1
	case w == likenessWeights{}:
		return m.Overall
	}
	return feature.Ratio(w.request*m.Request+w.input*m.Input+w.output*m.Output+w.origin*m.Origin, w.request*m.Worded+w.input+w.output+w.origin)
}

func (t *taskRule) Score(d *contract.Decision, out []float32) {
	if !contract.OnTasks(d.Kind) {
		t.heuristic.Score(d, out)
		return
	}
	for i, c := range d.Candidates {
		switch row := d.Row(c.Row); d.Kind {
		case contract.Subtask:
			out[i] = t.scoreApproach(c, feature.As[feature.OfferRow](row))
		case contract.Advice:
			out[i] = t.scoreLesson(c, feature.As[feature.AdviceRow](row))
		case contract.Keep:
			out[i] = t.scoreDraft(c, d.Draft, feature.As[feature.KeepRow](row))
		default:
			out[i] = t.scoreRemedy(c)
		}
	}
}

func (t *taskRule) scoreApproach(c contract.Candidate, r *feature.OfferRow) float32 {
	switch like := t.weights.of(&r.Match); {
	case c.Action == contract.Skip:
		return 0
	case c.Action == contract.Create:
		return 2*feature.Flag(t.creates) - 1
	case t.reuse == 0 || like < t.reuse || r.Asset.Expert == 1 && !t.experts:
		return -1
	default:
		return 2 + like + 2*r.Asset.Expert
	}
}

func (t *taskRule) scoreLesson(c contract.Candidate, r *feature.AdviceRow) float32 {
	switch like := t.weights.of(&r.Match); {
	case c.Action == contract.Skip:
		return 0
	case r.Context.Lessons+1 > t.lessons || like < t.advice || t.merges && r.Context.Adds == 0:
		return -1
	case t.recent:
		return 1 / (1 + r.Match.Newer)
	default:
		return 1 + like
	}
}

func (t *taskRule) scoreDraft(c contract.Candidate, draft *memory.Entry, r *feature.KeepRow) float32 {
	var wanted bool
	switch failed := r.Draft.Failed == 1; draft.Kind {
	case memory.Tool:
		wanted = t.reuse > 0 && !failed
	case memory.Expert:
		wanted = t.experts
	default:
		wanted = t.writes != nil && t.writes(draft, failed)
	}
	// A lesson from a failure also gives way to a success on a like subtask, or to the next of its sort.
	outdated := r.Asset.Lesson*r.Asset.Failed == 1 && (r.Draft.Failed == 0 || r.Draft.Reflection == r.Asset.Reflection)
	supersedes := r.Repeat.Same == 1 || outdated && r.Match.Overall >= t.advice
	switch {
	case c.Action == contract.Skip:
		return 0
	case wanted && c.Action == contract.Write:
		return 1
	case wanted && t.merges && supersedes:
		return 2 + r.Match.Overall
	}
	return -1
}

func (t *taskRule) scoreRemedy(c contract.Candidate) float32 {
	if c.Action == contract.Create && t.onFailure == contract.Update {
		return 0.5 // where it cannot be repaired
	}
	return feature.Flag(c.Action == t.onFailure)
}

func everything(*memory.Entry, bool) bool { return true }

func records(draft *memory.Entry, _ bool) bool { return draft.Role == task.Record }

func reflections(draft *memory.Entry, _ bool) bool { return draft.Role == task.Reflection }

// refined keeps what a success did, and what to do instead of a failure.
func refined(draft *memory.Entry, failed bool) bool { return draft.Role != task.Record || !failed }
