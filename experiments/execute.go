package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
)

// Execute runs the trials that are not done yet, and writes the results and the report.
func (r *Run) Execute(ctx context.Context) (*results.Results, error) {
	return r.ExecuteShard(ctx, Shard{Count: 1})
}

// A Shard is one of Count shares of a run, for processes that see the same folder.
type Shard struct {
	Index, Count int // Index is from 0
	// Stage, if it is not 0, limits the work to the shard's share of that stage,
	// from 1. Nothing is gathered then.
	Stage int
}

// ExecuteShard runs a share of the first stage. If that completes the stage, it
// also runs the later ones and gathers the results, which are otherwise nil.
func (r *Run) ExecuteShard(ctx context.Context, s Shard) (*results.Results, error) {
	switch stages := len(r.plan.Stages); {
	case s.Index < 0 || s.Index >= s.Count:
		return nil, fmt.Errorf("shard %d/%d does not exist; use I/N with I from 0 to N-1, such as 0/4", s.Index, s.Count)
	case s.Stage < 0 || s.Stage > stages:
		return nil, fmt.Errorf("stage is %d; use 1 to %d", s.Stage, stages)
	case s.Stage > 1 && len(r.pending(r.plan.Stages[:s.Stage-1]...)) > 0:
		return nil, fmt.Errorf("stage %d needs the stages before it; finish those first", s.Stage)
	}
	return r.inFolder(ctx, func(ctx context.Context) (*results.Results, error) {
		var share []plan.Trial
		for i, t := range r.plan.Stages[max(s.Stage-1, 0)] {
			if i%s.Count == s.Index {
				share = append(share, t)
			}
		}
		rest := r.plan.Stages[1:]
		if s.Count == 1 && s.Stage == 0 {
			share, rest = nil, r.plan.Stages
		}
		if err := r.work(ctx, share); err != nil || s.Stage > 0 || s.Count > 1 && len(r.pending(r.plan.Stages[0])) > 0 {
			return nil, err
		}
		if err := r.work(ctx, rest...); err != nil {
			return nil, err
		}
		return r.gather(ctx)
	})
}

// inFolder claims the folder, does some work, and says how to resume if that is cut short.
func (r *Run) inFolder(ctx context.Context, do func(context.Context) (*results.Results, error)) (done *results.Results, err error) {
	if err = r.manifest.Claim(r.Dir(), r.config); err == nil {
		folder.Tidy(r.Dir())
		if err = r.prepareModels(ctx); err == nil {
			done, err = do(parallel.With(ctx, r.options.Workers))
		}
		err = cmp.Or(err, r.recordSpending())
	}
	if _, failed := errors.AsType[contestant.Failure](err); failed || stopsModel(err) {
		all, kept := r.Trials()
		return nil, fmt.Errorf("%w\n%d of %d trials are kept in %s, and the same command resumes", err, kept, all, r.Dir())
	}
	if errors.Is(err, context.Canceled) {
		all, kept := r.Trials()
		return nil, fmt.Errorf("%w with %d of %d trials kept in %s; repeat the command to resume", interrupted{err}, kept, all, r.Dir())
	}
	if failure, ok := errors.AsType[*atomicfile.Error](err); ok {
		return nil, fmt.Errorf("%w; finished trials are kept, so make room or allow the write, and repeat the command", failure)
	}
	return done, err
}

// stopsModel reports whether err is an outage or the spending cap.
func stopsModel(err error) bool {
	_, outage := errors.AsType[*llm.ServerError](err)
	_, capped := errors.AsType[*llm.CapError](err)
	return outage || capped
}

type interrupted struct{ error }

func (interrupted) Error() string   { return "interrupted" }
func (i interrupted) Unwrap() error { return i.error }

func (r *Run) pending(stages ...[]plan.Trial) (left []plan.Trial) {
	for _, trials := range stages {
		for _, t := range trials {
			if !r.runner.Done(t.ID) {
				left = append(left, t)
			}
		}
	}
	return left
}

// work runs stages in turn.
func (r *Run) work(ctx context.Context, stages ...[]plan.Trial) error {
	meter := r.newMeter(slices.Concat(stages...))
	for _, trials := range stages {
		left := r.pending(trials)
		err := parallel.Each(ctx, len(left), func(ctx context.Context, i int) error {
			gauge := meter.start(left[i])
			if !r.runner.Done(left[i].ID) { // another process may have done it meanwhile
				if err := r.runner.Run(ctx, left[i], gauge.advance); err != nil {
					return err
				}
			}
			gauge.finish()
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
