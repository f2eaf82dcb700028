// Package slurm runs a command as a Slurm job array, and waits for it.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

// An Array is a job whose every task runs Command with --shard I/N added.
type Array struct {
	config.Slurm
	Name    string // safe as a file name
	Dir     string // for the script and the logs
	Command []string
	Size    int
}

// attempts is how often a task starts a worker that is killed outright.
const attempts = 3

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// script opens its own log, since Slurm gives % and \ in a log's path meanings of its own.
func (a *Array) script() string {
	var words []string
	for _, word := range a.Command {
		words = append(words, quote(word))
	}
	return fmt.Sprintf(`#!/bin/sh
exec >>%s/"${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID.log" 2>&1
# A worker that is killed resumes from its finished trials.
attempt=1
while :; do
	%s --shard "$SLURM_ARRAY_TASK_ID/%d"
	status=$?
	if [ "$status" -ne 137 ] || [ "$attempt" -ge %d ]; then exit "$status"; fi
	attempt=$((attempt + 1))
	echo "the worker was killed; starting attempt $attempt"
done
`, quote(a.Dir), strings.Join(words, " "), a.Size, attempts)
}

func (a *Array) arguments(script string) []string {
	args := []string{
		"--parsable", "--job-name=" + a.Name, fmt.Sprintf("--array=0-%d", a.Size-1),
		"--cpus-per-task=" + strconv.Itoa(a.CPUs), "--chdir=" + a.Dir, "--output=/dev/null",
	}
	for _, option := range [][2]string{{"--partition=", a.Partition}, {"--time=", a.Time}, {"--mem=", a.Memory}} {
		if option[1] != "" {
			args = append(args, option[0]+option[1])
		}
	}
	return append(append(args, a.Args...), script)
}

// jobLine is sbatch's answer, among whatever a site's wrapper prints.
var jobLine = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`)

// Submit queues the array. It takes no context, because a job whose number was
// never read could not be cancelled.
func (a *Array) Submit() (*Job, error) {
	script := filepath.Join(a.Dir, a.Name+".sh")
	if err := atomicfile.WriteBytes(script, []byte(a.script())); err != nil {
		return nil, err
	}
	said, err := call("sbatch", a.arguments(script)...)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("sbatch is not on the PATH; use --slurm on a machine that can submit Slurm jobs, or leave it out to run here")
	} else if err != nil {
		return nil, fmt.Errorf("sbatch refused the job (%w); check the config's [slurm] table", err)
	}
	answer := jobLine.FindStringSubmatch(said)
	if answer == nil {
		return nil, fmt.Errorf("sbatch printed %q and no job number; check args in the config's [slurm] table", said)
	}
	return &Job{ID: answer[1], cluster: answer[2], dir: a.Dir}, nil
}

// call returns what one of Slurm's commands prints. Its error is the command's complaint, on one line.
func call(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	// These variables filter jobs, and would hide ours from squeue or scancel.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return program != "sbatch" && strings.HasPrefix(variable, strings.ToUpper(program)+"_")
	})
	said, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	return string(said), err
}
