package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/agent/core"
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

func (r *Result) lessonDraft(at int, role, text string, hints []string, failed bool) draftAsset {
	step := &r.Steps[at]
	return draftAsset{kind: memory.Experience, role: role, text: text, asset: &task.Asset{
		For: []*task.Subtask{r.task.steps[at].Brief()}, Hints: hints, Failed: failed, Unaided: step.Action == policy.Skip, Effort: step.Bill.Total(),
	}}
}

// planDrafts plans to offer the tool and the lessons that a step leaves.
func (d *Desk) planDrafts(r *Result, at int, failed bool) {
	step, subtask, settings := &r.Steps[at], r.task.steps[at], &d.Settings.Tasks
	var read []uint64
	for _, lesson := range step.Job.Lessons {
		read = append(read, lesson.Entry)
	}
	offer := func(draft draftAsset) {
		draft.result, draft.at, draft.links = r, at, read
		d.plan(func() { d.offerDraft(draft) })
	}
	lesson := func(role, verdict string, hints []string) {
		if len(hints) == 0 || failed && !settings.Has(policy.Failures) {
			return
		}
		example := subtask.Examples[0]
		text := fmt.Sprintf("%.120s %.60q → %.60q: %s %s.", subtask.Request, strings.Join(example.Input, ", "), example.Output, verdict, strings.Join(hints, ", "))
		offer(r.lessonDraft(at, role, strings.TrimSpace(text), hints, failed))
	}
	if step.Passed {
		draft := toolDraft(subtask, &step.Work)
		draft.asset.Failed = failed
		offer(draft)
	}
	if d.workshop.Thinker != nil {
		for _, draft := range d.proseLessons(r, at, failed) {
			offer(draft)
		}
		return
	}
	switch built := step.Action == policy.Create; {
	case built && !settings.Has(policy.ToolLessons), !built && !settings.Has(policy.TaskLessons):
	case r.lesson != "":
		if !failed || settings.Has(policy.Failures) {
			offer(reportedLesson(r, failed))
		}
	case subtask.Stated(): // there is no example to word one from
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
func (d *Desk) offerExpert(r *Result) {
	draft := draftAsset{kind: memory.Expert, asset: new(task.Asset), result: r}
	var duties []string
	for at := range r.Steps {
		step, subtask := &r.Steps[at], r.task.steps[at]
		draft.asset.For = append(draft.asset.For, subtask.Brief())
		draft.asset.Crew = append(draft.asset.Crew, task.Member{Lineage: step.lineage, Hints: step.Approach})
		draft.asset.Hints = append(draft.asset.Hints, step.Approach...)
		draft.asset.Effort += step.Bill.Total()
		if e := d.findTool(step.lineage); e != nil {
			draft.links = append(draft.links, e.ID)
		}
		duty := fmt.Sprintf("%.120s", strings.TrimRight(subtask.Request, "."))
		if d.workshop.Thinker == nil {
			duty += " (" + strings.Join(step.Approach, ", ") + ")"
		}
		duties = append(duties, duty)
	}
	if e := d.Store.Get(r.Expert); e != nil && slices.Equal(e.Links, draft.links) {
		return
	}
	draft.text = "Expert: " + strings.Join(duties, ", then ") + "."
	if thinker := d.writer(); thinker != nil {
		draft.write = func(ctx context.Context) (string, int, error) { return thinker.Expert(ctx, r) }
	}
	d.offerDraft(draft)
}

// stage makes draft the agent's draft, and reports whether it could ever fit.
func (d *Desk) stage(draft draftAsset) bool {
	doc, _ := analysed.Get(draft.text, func() (*memory.Doc, error) { return memory.Analyse(draft.text), nil })
	e := d.Start(&d.Draft, draft.kind, doc)
	e.Role, e.Links, e.Sources[0] = draft.role, append(e.Links, draft.links...), draft.result.event
	policy.DescribeAsset(e, draft.asset)
	d.staged = draft
	return e.Size <= d.Settings.Memory
}

func (d *Desk) offerDraft(draft draftAsset) {
	if !d.stage(draft) {
		return
	}
	s := d.recollect(draft.result, draft.at)
	nearest := d.rank(s.Tools, s, func(e *memory.Entry) bool {
		return e.Kind == draft.kind && (e.Role == task.ToolLesson) == (draft.role == task.ToolLesson)
	})
	d.Pending = d.Builder.Keep(&d.State, s, &policy.Offer{Entry: &d.Draft, Asset: draft.asset}, nearest[:min(len(nearest), d.Settings.Nearest)])
}

func (d *Desk) applyKeep(ctx context.Context, c policy.Candidate) (core.Effect, error) {
	if c.Action == policy.Skip {
		return core.Effect{}, nil
	}
	if write := d.staged.write; write != nil {
		text, tokens, err := write(ctx)
		d.bill.Write += tokens
		d.Draft.Doc = memory.Analyse(text)
		if d.Draft.Size = d.Draft.Doc.Tokens; err != nil || text == "" || !d.draftFits(c.Target) {
			return core.Effect{}, err
		}
	}
	return d.storeDraft(c.Target), nil
}

// draftFits reports whether the memory can be brought within budget with the draft in place of old, which may be nil.
func (d *Desk) draftFits(old *memory.Entry) bool {
	needed := d.Draft.Size
	if !d.Settings.Allows(policy.Forget) {
		if needed += d.Store.Used(); old != nil {
			needed -= old.Size
		}
	}
	return needed <= d.Settings.Memory
}

// storeDraft adds the draft in place of old, which may be nil. A tool becomes
// old's next version, and a mere repeat takes over its record.
func (d *Desk) storeDraft(old *memory.Entry) core.Effect {
	draft := &d.staged
	var removed []core.Removal
	effect := core.Effect{Added: d.Draft.ID, Step: draft.at}
	if draft.kind == memory.Tool {
		draft.asset.Lineage, draft.asset.Version = d.Draft.ID, 1
	}
	if old != nil {
		previous := d.asset(old)
		if draft.kind == memory.Tool {
			draft.asset.Lineage, draft.asset.Version = previous.Lineage, previous.Version+1
		}
		if draft.asset.Repeats(previous) {
			core.Inherit(&d.Draft, old)
		}
		effect.Removed, removed = old.ID, []core.Removal{{Entry: old, Cause: core.Replaced}}
	}
	if draft.kind == memory.Tool {
		draft.result.Steps[draft.at].lineage = draft.asset.Lineage
	}
	d.setAsset(&d.Draft, draft.asset)
	d.Commit(&d.Draft, removed...)
	d.OfferEviction()
	return effect
}
