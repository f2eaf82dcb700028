//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// wantRefusal runs a command that must fail, say all the words and leave no results.
func (s *survivor) wantRefusal(cmd *exec.Cmd, words ...string) {
	s.Helper()
	said, err := cmd.CombinedOutput()
	if err == nil {
		s.Fatalf("%q succeeded", cmd.Args)
	}
	wantWords(s.T, string(said), words...)
	s.wantResults("")
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in:\n%s", word, text)
		}
	}
}

func TestShardsInAnyOrderOrAtOnce(t *testing.T) {
	s := newSurvivor(t)
	for _, shard := range []string{"3/3", "-1/3", "1", "0/0", "a/b"} {
		_, _, err := executeWithStdin(newRootCommand(), "", "run", s.config, "--out", s.out, "--shard="+shard)
		wantWords(t, fmt.Sprint(err), "use I/N")
	}
	// Each element is a set of shards that run at once. Nine are more than the first stage has trials.
	for count, turns := range map[int][][]int{3: {{2}, {0}, {0}, {1}}, 4: {{0, 1, 2, 3}}, 9: {{8, 4, 3}, {1, 2}, {0}}} {
		s.out += strconv.Itoa(count)
		for _, together := range turns {
			s.wantResults("")
			var running []*exec.Cmd
			for _, index := range together {
				cmd := s.command("", "", "--shard", fmt.Sprint(index, "/", count))
				s.must(cmd.Start())
				running = append(running, cmd)
			}
			for _, cmd := range running {
				s.must(cmd.Wait())
			}
		}
		s.wantResults(s.want)
	}
}

func TestShardsShareEveryStage(t *testing.T) {
	s := newSurvivor(t)
	run := func(flags ...string) {
		_, _, err := executeWithStdin(newRootCommand(), "", append([]string{"run", s.config, "--out", s.out}, flags...)...)
		s.must(err)
	}
	for _, stage := range []string{"1", "2"} {
		run("--stage", stage, "--shard", "1/2")
		run("--stage", stage, "--shard", "0/2")
	}
	s.wantResults("")
	wantWords(t, s.describe(), "9 trials, 9 of them done")
	run()
	s.wantResults(s.want)
}

func (s *survivor) describe() string {
	said, _, err := executeWithStdin(newRootCommand(), "", "run", s.config, "--out", s.out, "--dry-run")
	s.must(err)
	return said
}

// standIn runs each task in turn, as sbatch would have a node do.
const standIn = `for word; do case $word in --array=*) last=${word#*-*-*-};; esac; done
i=0
while [ $i -le $last ]; do SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=$i /bin/sh "$word"; i=$((i + 1)); done
echo "Welcome to the cluster"; echo 7`

func TestSubmittingToStandInsForTheScheduler(t *testing.T) {
	s, bin := newSurvivor(t), t.TempDir()
	submit := func(programs map[string]string) *exec.Cmd {
		for name, script := range programs {
			s.must(os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o777))
		}
		return s.command("PATH='"+bin+"'; ", "", "--slurm")
	}
	s.wantRefusal(submit(nil), "sbatch is not on the PATH")
	s.wantRefusal(submit(map[string]string{"sbatch": "echo no number"}), "no job number")
	s.wantRefusal(submit(map[string]string{"sbatch": "echo 7", "squeue": "echo 7_0 COMPLETED; echo 7_1 TIMEOUT"}), "task 7_1", "raise slurm.time")
	// This one lists nothing at first, and nothing but a wrong state under a filter.
	slow := `if [ -n "$SQUEUE_PARTITION" ]; then echo 7_0 FAILED; elif [ -e "$0.seen" ]; then echo 7_0 TIMEOUT; else : >"$0.seen"; fi`
	t.Setenv("SQUEUE_PARTITION", "other")
	s.wantRefusal(submit(map[string]string{"squeue": slow}), "task 7_0 ended as TIMEOUT")
	// This controller fails once, and has then forgotten the job.
	forgetful := `if [ -e "$0.asked" ]; then echo Invalid job id specified; else : >"$0.asked"; echo timed out; fi >&2; exit 1`
	s.must(submit(map[string]string{"sbatch": standIn, "squeue": forgetful}).Run())
	s.wantResults(s.want)
}
