package experiments

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/slurm"
	"github.com/mempolicy/mempolicy/experiments/results"
)

const (
	// costPerTask is about ten seconds of play, against the half second that a
	// task takes to schedule and the time that it takes to load the data.
	costPerTask = 2e6
	mostTasks   = 200
)

// ExecuteOnSlurm runs each stage as a job array, and gathers the results. The
// tasks start this executable with the arguments of `mempolicy run`.
func (r *Run) ExecuteOnSlurm(ctx context.Context) (*results.Results, error) {
	return r.inFolder(ctx, func(ctx context.Context) (*results.Results, error) {
		stop := r.watch()
		defer stop()
		for stage := range r.plan.Stages {
			if err := r.submit(ctx, stage); err != nil {
				return nil, err
			}
		}
		stop()
		return r.gather(ctx)
	})
}

func (r *Run) submit(ctx context.Context, stage int) error {
	trials := r.plan.Stages[stage]
	if len(r.pending(trials)) == 0 {
		return nil
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := filepath.Abs(r.Dir())
	if err != nil {
		return err
	}
	settings := r.plan.Config.Slurm
	array := slurm.Array{
		Slurm: settings, Name: fmt.Sprint("mempolicy-stage-", stage+1), Dir: filepath.Join(dir, folder.Slurm),
		Size: min(len(trials), cmp.Or(settings.Tasks, tasksFor(trials))),
		Command: []string{
			program, "run", filepath.Join(dir, folder.ConfigFile), "--out", dir,
			"--workers", strconv.Itoa(settings.CPUs), "--stage", strconv.Itoa(stage + 1),
		},
	}
	if err := folder.Make(array.Dir); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	job, err := array.Submit()
	if err != nil {
		return err
	}
	r.logf("Slurm job %s: stage %d of %d, %d trials in %d tasks", job.ID, stage+1, len(r.plan.Stages), len(trials), array.Size)
	failure, err := job.Wait(ctx, func() bool { return len(r.pending(trials)) == 0 })
	if left := r.pending(trials); err == nil && len(left) > 0 {
		return fmt.Errorf("job %s left %d of %d trials undone: %s; see the logs in %s, then repeat the command to resume",
			job.ID, len(left), len(trials), cmp.Or(failure, "the nodes may not share the output folder"), array.Dir)
	}
	return err
}

func tasksFor(trials []plan.Trial) int {
	var cost float64
	for _, t := range trials {
		cost += min(t.Cost, costPerTask)
	}
	return min(max(1, int(cost/costPerTask)), mostTasks)
}

// watch reports the progress of other processes until it is stopped.
func (r *Run) watch() (stop func()) {
	if r.options.Progress == nil {
		return func() {}
	}
	trials := slices.Concat(r.plan.Stages...)
	report := func() {
		done := len(trials) - len(r.pending(trials))
		r.options.Progress(Progress{Trials: len(trials), Done: done, Share: float64(done) / float64(len(trials))})
	}
	var watcher sync.WaitGroup
	stopped := make(chan struct{})
	watcher.Go(func() {
		for {
			report()
			select {
			case <-stopped:
				report()
				return
			case <-time.After(2 * time.Second):
			}
		}
	})
	return sync.OnceFunc(func() {
		close(stopped)
		watcher.Wait()
	})
}
