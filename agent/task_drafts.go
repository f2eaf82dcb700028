package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/memo"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A draftAsset is a tool, lesson or expert that a step of a task may leave.
type draftAsset struct {
	kind       memory.Kind
	role, text string
	asset      *task.Asset
	links      []uint64
	result     *Result
	at         int
	// write, if set, puts the draft in a model's words. It is paid for only if the draft is kept.
	write func(context.Context) (text string, tokens int, err error)
}

// analysed spares tokenising the same drafts each time that a stream is replayed.
var analysed = memo.New[string, *memory.Doc](1 << 14)

func toolDraft(subtask *task.Subtask, work *Work) draftAsset {
	return draftAsset{
		kind: memory.Tool, text: work.Tool.Description + "\n" + work.Tool.Source,
		asset: &task.Asset{For: []*task.Subtask{subtask.Brief()}, Tool: work.Tool, Hints: work.Approach, Effort: work.Bill.Total()},
	}
}

// planDrafts plans to offer the tool and the lessons that a step leaves.
func (a *Agent) planDrafts(r *Result, at int, failed bool) {
	step, subtask, settings := &r.Steps[at], r.task.steps[at], &a.state.Settings.Tasks
	var read []uint64
	for _, lesson := range step.Job.Lessons {
		read = append(read, lesson.Entry)
	}
	offer := func(d draftAsset) {
		d.result, d.at, d.links = r, at, read
		a.plan(func() { a.offerDraft(d) })
	}
	lesson := func(role, verdict string, hints []string) {
		if len(hints) == 0 || failed && !settings.Has(policy.Failures) {
			return
		}
		example := subtask.Examples[0]
		text := fmt.Sprintf("%.120s %.60q → %.60q: %s %s.", subtask.Request, strings.Join(example.Input, ", "), example.Output, verdict, strings.Join(hints, ", "))
		offer(draftAsset{kind: memory.Experience, role: role, text: strings.TrimSpace(text), asset: &task.Asset{
			For: []*task.Subtask{subtask.Brief()}, Hints: hints, Failed: failed, Unaided: step.Action == policy.Skip, Effort: step.Bill.Total(),
		}})
	}
	if step.Passed {
		d := toolDraft(subtask, &step.Work)
		d.asset.Failed = failed
		offer(d)
	}
	if a.workshop.Thinker != nil {
		for _, d := range a.proseLessons(r, at, failed) {
			offer(d)
		}
		return
	}
	switch built := step.Action == policy.Create; {
	case built && !settings.Has(policy.ToolLessons), !built && !settings.Has(policy.TaskLessons):
	case built && !failed:
		lesson(task.ToolLesson, "build with", step.Approach)
	case built && step.Tool == nil && hasHint(step.Job, task.GiveUp): // a short search proves nothing new
	case built && (step.Tool == nil || !step.Passed && step.Rounds > 0):
		lesson(task.ToolLesson, "no tool passed, so", []string{task.GiveUp})
	case built:
		lesson(task.ToolLesson, "the tool overfitted, so", reflect(step))
	case !failed:
		lesson(task.Record, "right with", step.Approach)
	default:
		lesson(task.Record, "wrong with", step.Approach)
		if step.Action == policy.Skip {
			lesson(task.Reflection, "next time", reflect(step))
		}
	}
}

func hasHint(job Job, hint string) bool {
	return slices.ContainsFunc(job.Lessons, func(l Lesson) bool { return slices.Contains(l.Hints, hint) })
}

// reflect advises against what a failed step tried, and what it was already warned of.
func reflect(step *Step) (hints []string) {
	for _, lesson := range step.Job.Lessons {
		for _, hint := range lesson.Hints {
			if task.Avoids(hint) && !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
		}
	}
	for _, approach := range step.Approach {
		if hint := task.Avoid(approach); !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	return hints
}

// offerExpert drafts an expert from a chain that worked, unless one was in charge and needs no change.
func (a *Agent) offerExpert(r *Result) {
	d := draftAsset{kind: memory.Expert, asset: new(task.Asset), result: r}
	var duties []string
	for at := range r.Steps {
		step, subtask := &r.Steps[at], r.task.steps[at]
		d.asset.For = append(d.asset.For, subtask.Brief())
		d.asset.Crew = append(d.asset.Crew, task.Member{Lineage: step.lineage, Hints: step.Approach})
		d.asset.Hints = append(d.asset.Hints, step.Approach...)
		d.asset.Effort += step.Bill.Total()
		if e := a.findTool(step.lineage); e != nil {
			d.links = append(d.links, e.ID)
		}
		duty := fmt.Sprintf("%.120s", strings.TrimRight(subtask.Request, "."))
		if a.workshop.Thinker == nil {
			duty += " (" + strings.Join(step.Approach, ", ") + ")"
		}
		duties = append(duties, duty)
	}
	if e := a.state.Store.Get(r.Expert); e != nil && slices.Equal(e.Links, d.links) {
		return
	}
	d.text = "Expert: " + strings.Join(duties, ", then ") + "."
	if thinker := a.writer(); thinker != nil {
		d.write = func(ctx context.Context) (string, int, error) { return thinker.Expert(ctx, r) }
	}
	a.offerDraft(d)
}

// stage makes d the agent's draft, and reports whether it could ever fit.
func (a *Agent) stage(d draftAsset) bool {
	doc, _ := analysed.Get(d.text, func() (*memory.Doc, error) { return memory.Analyse(d.text), nil })
	e := a.newDraft(d.kind, doc)
	e.Role, e.Links, e.Sources[0] = d.role, append(e.Links, d.links...), d.result.event
	policy.DescribeAsset(e, d.asset)
	a.desk.draft = d
	return e.Size <= a.state.Settings.Memory
}

func (a *Agent) offerDraft(d draftAsset) {
	if !a.stage(d) {
		return
	}
	s := a.recollect(d.result, d.at)
	nearest := a.rank(s.Tools, s, func(e *memory.Entry) bool {
		return e.Kind == d.kind && (e.Role == task.ToolLesson) == (d.role == task.ToolLesson)
	})
	a.pending = a.builder.Keep(&a.state, s, &policy.Offer{Entry: &a.draft, Asset: d.asset}, nearest[:min(len(nearest), a.state.Settings.Nearest)])
}

func (a *Agent) applyKeep(ctx context.Context, c policy.Candidate) (Effect, error) {
	if c.Action == policy.Skip {
		return Effect{}, nil
	}
	if write := a.desk.draft.write; write != nil {
		text, tokens, err := write(ctx)
		a.desk.bill.Write += tokens
		a.draft.Doc = memory.Analyse(text)
		if a.draft.Size = a.draft.Doc.Tokens; err != nil || text == "" || !a.draftFits(c.Target) {
			return Effect{}, err
		}
	}
	return a.storeDraft(c.Target), nil
}

// draftFits reports whether the memory can be brought within budget with the draft in place of old, which may be nil.
func (a *Agent) draftFits(old *memory.Entry) bool {
	needed := a.draft.Size
	if !a.state.Settings.Allows(policy.Forget) {
		if needed += a.state.Store.Used(); old != nil {
			needed -= old.Size
		}
	}
	return needed <= a.state.Settings.Memory
}

// storeDraft adds the draft in place of old, which may be nil. A tool becomes
// old's next version, and a mere repeat takes over its record.
func (a *Agent) storeDraft(old *memory.Entry) Effect {
	d, store := &a.desk.draft, &a.state.Store
	effect := Effect{Added: a.draft.ID, Step: d.at}
	if d.kind == memory.Tool {
		d.asset.Lineage, d.asset.Version = a.draft.ID, 1
	}
	if old != nil {
		previous := a.asset(old)
		if d.kind == memory.Tool {
			d.asset.Lineage, d.asset.Version = previous.Lineage, previous.Version+1
		}
		if d.asset.Repeats(previous) {
			inherit(&a.draft, old)
		}
		effect.Removed = old.ID
		store.Remove(old.ID)
	}
	if d.kind == memory.Tool {
		d.result.Steps[d.at].lineage = d.asset.Lineage
	}
	a.setAsset(store.Add(&a.draft), d.asset)
	a.offerEviction()
	return effect
}
