package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Job is an array that was submitted.
type Job struct {
	ID      string
	cluster string // if sbatch named one
	dir     string
}

const (
	// longestPause spares a controller that many people share.
	longestPause = 30 * time.Second
	// patience is how long a controller may be silent, as when it restarts.
	patience = 10 * time.Minute
)

var errUnlisted = errors.New("it does not list the job")

// endings holds the states in which a task stays, and what each asks of the user.
var endings = map[string]string{
	"COMPLETED": "", "FAILED": "", "CANCELLED": "", "PREEMPTED": "", "NODE_FAIL": "", "BOOT_FAIL": "", "DEADLINE": "", "REVOKED": "",
	"TIMEOUT":       ", so raise slurm.time or slurm.tasks",
	"OUT_OF_MEMORY": ", so raise slurm.memory",
}

// Wait returns when every task has ended, and describes one that failed, if it
// saw any. If ctx ends first, it cancels the job. A job that squeue does not list
// has ended only if done says that its work is there.
func (j *Job) Wait(ctx context.Context, done func() bool) (failure string, err error) {
	answered := time.Now()
	for pause := 250 * time.Millisecond; ; pause = min(pause+pause/8, longestPause) {
		select {
		case <-ctx.Done():
			if _, err := j.call("scancel", j.ID); err != nil {
				return "", fmt.Errorf("job %s may still be running, since scancel failed (%w); cancel it yourself", j.ID, err)
			}
			return "", ctx.Err()
		case <-time.After(pause):
		}
		tasks, err := j.call("squeue", "--noheader", "--all", "--array", "--states=all", "--format=%i %T", "--jobs="+j.ID)
		if err == nil && !slices.ContainsFunc(strings.Fields(tasks), func(word string) bool { return strings.HasPrefix(word, j.ID) }) {
			err = errUnlisted
		}
		switch {
		case errors.Is(err, errUnlisted) && done():
			return failure, nil
		case err == nil:
			if answered = time.Now(); j.ended(tasks, &failure) {
				return failure, nil
			}
		case strings.Contains(err.Error(), "Invalid job id"): // it ended, and Slurm has forgotten it
			return failure, nil
		case time.Since(answered) > patience:
			return "", fmt.Errorf("job %s may still be running, but squeue fails (%w); repeat the command when the job has ended", j.ID, err)
		}
	}
}

func (j *Job) call(program string, args ...string) (string, error) {
	if j.cluster != "" {
		args = append([]string{"--clusters=" + j.cluster}, args...)
	}
	return call(program, args...)
}

// ended reads squeue's lines, and keeps the first failure, which Slurm may
// forget before the other tasks end.
func (j *Job) ended(tasks string, failure *string) bool {
	all := true
	for line := range strings.Lines(tasks) {
		task, state, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !strings.HasPrefix(task, j.ID) {
			continue
		}
		advice, over := endings[state]
		if all = all && over; over && state != "COMPLETED" && *failure == "" {
			*failure = fmt.Sprintf("task %s ended as %s%s%s", task, state, j.lastWords(task), advice)
		}
	}
	return all
}

func (j *Job) lastWords(task string) string {
	log, _ := os.ReadFile(filepath.Join(j.dir, task+".log")) // a task that never started has none
	text := strings.TrimSpace(string(log))
	if text == "" {
		return " with no log"
	}
	return " (" + text[strings.LastIndex(text, "\n")+1:] + ")"
}
