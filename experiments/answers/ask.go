package answers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/internal/prompt"
	"github.com/mempolicy/mempolicy/internal/reader"
)

// An examiner has contexts answered and marked.
type examiner struct {
	reader *reader.Reader
	judge  *reader.Judge
}

// ask fills in every item's answer and scores.
func (r *run) ask(ctx context.Context, client *llm.Client) error {
	x, err := r.newExaminer(ctx, client)
	if err != nil {
		return err
	}
	items, done := r.items(), 0
	var mu sync.Mutex
	err = parallel.Each(parallel.With(ctx, client.Concurrency()), len(items), func(ctx context.Context, i int) error {
		if err := cmp.Or(ctx.Err(), x.mark(ctx, items[i])); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		if done++; r.options.Progress != nil {
			r.options.Progress(done, len(items))
		}
		return nil
	})
	if errors.Is(err, context.Canceled) {
		err = interrupted{err}
	}
	if err != nil {
		return fmt.Errorf("%w\n%d of %d contexts are answered, and the same command resumes from the cache", err, done, len(items))
	}
	r.Usage = client.Usage()
	return nil
}

type interrupted struct{ error }

func (interrupted) Error() string   { return "interrupted" }
func (i interrupted) Unwrap() error { return i.error }

// newExaminer also records the models and prompts, and tries the judge before the reader is paid.
func (r *run) newExaminer(ctx context.Context, client *llm.Client) (x examiner, err error) {
	if r.Prompts, err = prompt.Find(reader.ReaderRole).Changed(client.Prompts()); err != nil {
		return x, err
	}
	if x.reader, err = reader.New(client); err != nil {
		return x, err
	}
	if x.judge, err = reader.NewJudge(client); err != nil {
		return x, err
	}
	if r.Reader, err = client.Model(ctx, reader.ReaderRole); err != nil {
		return x, err
	}
	for _, name := range r.judgedMetrics() {
		if r.Judge, err = client.Model(ctx, reader.JudgeRole); err != nil {
			return x, err
		}
		if err := r.checkJudge(ctx, x.judge, name, client.DryRun()); err != nil {
			return x, err
		}
	}
	return x, nil
}

// judgedMetrics names the metrics in use that need the judge.
func (r *run) judgedMetrics() []string {
	used := map[string]bool{}
	for _, g := range r.Groups {
		for _, s := range g.Scores {
			for _, event := range g.questionsOf(s.Name) {
				if name := metricOf(s.Name, goldOf(event)); metrics[name].byJudge != nil {
					used[name] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}

// checkJudge puts a plainly right and two plainly wrong answers to a metric. A small model often accepts anything.
func (r *run) checkJudge(ctx context.Context, j *reader.Judge, metric string, dryRun bool) error {
	const right = "The bicycle is blue."
	gold, answers, misjudged := reader.Gold{Answer: "blue"}, []string{right, "The bicycle is red.", "Not mentioned"}, 0
	if !metrics[metric].applies(gold) {
		gold.Rubric = []string{"the bicycle is blue"}
	}
	for _, answer := range answers {
		score, err := metrics[metric].byJudge(j, ctx, "What colour is my bicycle?", answer, gold)
		if err != nil && !llm.Unusable(err) {
			return err
		}
		if err != nil || (score == 1) != (answer == right) {
			misjudged++
		}
	}
	if misjudged > 0 && !dryRun {
		r.note("Do not trust the score %s: the judge got %d of %d plain control answers wrong. Use a stronger one.", metric, misjudged, len(answers))
		fmt.Fprintln(r.options.Log, r.Notes[len(r.Notes)-1])
	}
	return nil
}

// mark leaves out a score for which a reply is unusable: that is the model's failure, not the policy's.
func (x examiner) mark(ctx context.Context, it *item) error {
	reply, err := x.reader.Answer(ctx, reader.Question{
		Text: it.event.Text, Time: it.event.Time, Context: it.notes, Seed: it.Seed, InFull: benchmarks[it.group.Kind].inFull,
	})
	// Benchmarks' authors score an answer that runs on as far as it got.
	fault, _ := errors.AsType[*llm.ReplyError](err)
	it.Answer, it.CutOff = reply.Text, fault != nil && fault.Fault == llm.Truncated && reply.Text != ""
	if err != nil && !it.CutOff {
		return it.excuse(err)
	}
	gold, byMetric, tried := goldOf(it.event), map[string]float64{}, map[string]bool{}
	for _, s := range it.group.Scores {
		name := metricOf(s.Name, gold)
		switch m := metrics[name]; {
		case tried[name] || !m.applies(gold):
		case m.byWords != nil:
			byMetric[name] = m.byWords(it.Answer, gold)
		default:
			if score, err := m.byJudge(x.judge, ctx, it.Question, it.Answer, gold); err == nil {
				byMetric[name] = score
			} else if err := it.excuse(err); err != nil {
				return err
			}
		}
		tried[name] = true
		if score, scored := byMetric[name]; scored {
			it.Scores[s.Name] = score
		}
	}
	return nil
}

// excuse records an unusable reply, and returns any other error.
func (it *item) excuse(err error) error {
	if !llm.Unusable(err) {
		return err
	}
	it.Unusable = err.Error()
	return nil
}
