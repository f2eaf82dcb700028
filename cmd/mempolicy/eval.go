package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/policy"
)

// evalKeys are the flags of eval that each stand for a key of its config.
var evalKeys = []struct{ flag, assignment, usage string }{
	{"memory", "budget.memory=%s", "the memory budget, `N` tokens (default the file's, or 4096)"},
	{"context", "budget.context=%s", "the context budget, `N` tokens (default the file's, or 1024)"},
	{"episodes", "split.test=%q", "play only this `RANGE` of episodes, such as 9-19 (default all)"},
	{"seeds", "seeds=[%s]", "play under these `SEEDS`, separated by commas (default the file's, or 1)"},
	{"search", "policy.search=%q", "find hits with this `SEARCH`, bm25 or wide"},
	{"cutoff", "policy.cutoff=%s", "have a rule leave out hits below this `SHARE` of the best score"},
	{"evict-sample", "policy.evict_sample=%s", "offer `N` entries at an eviction; 0 means all"},
}

func addEvalKeys(cmd *cobra.Command) {
	for _, key := range evalKeys {
		cmd.Flags().String(key.flag, "", key.usage)
	}
}

func evalOverrides(cmd *cobra.Command) (overrides []string) {
	for _, key := range evalKeys {
		if flag := cmd.Flag(key.flag); flag.Changed {
			overrides = append(overrides, fmt.Sprintf(key.assignment, flag.Value))
		}
	}
	return overrides
}

func newEvalCommand() *cobra.Command {
	var f runFlags
	var stream string
	cmd := &cobra.Command{
		Use:   "eval POLICY --stream KIND:PATH",
		Short: "Play a policy file, a rule or an outside system on a stream, without learning",
		Long: `Play a policy file, a rule or hindsight on every episode of a stream, without learning.

A file brings its own budgets, settings and seed. A rule plays with plain BM25, no cutoff
and exact eviction. Flags override either.

POLICY may also be a contestant: a server's URL, or a Python class as FILE.py:CLASS or
MODULE:CLASS. --set policy.KEY=VALUE sets its timeout, its version or a keyword of the class.`,
		Example: `  mempolicy eval salience --stream locomo:locomo --memory 4096 --context 512
  mempolicy eval policy.json --stream beam:beam/100K --episodes 9-19 --out runs/check
  mempolicy eval hindsight --stream drift --memory 1024 --context 128
  mempolicy eval http://127.0.0.1:7437 --stream locomo:locomo --context 512
  mempolicy eval mine.py:Mine --stream locomo:locomo --context 512`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if stream == "" {
				return errors.New("--stream is not set; use KIND:PATH, with a kind from `mempolicy list streams`")
			}
			if strings.ContainsAny(stream, `./\`) && !strings.Contains(stream, ":") {
				return fmt.Errorf("--stream needs a kind before the path, such as jsonl:%s", stream)
			}
			if _, err := policy.FindRule(args[0]); err != nil && cmd.Flag("cutoff").Changed {
				return fmt.Errorf("--cutoff is for a rule given by name, and %s is not one; leave it out", args[0])
			}
			config, err := experiments.Evaluation(args[0], stream, append(evalOverrides(cmd), f.set...)...)
			if err != nil {
				return err
			}
			return f.run(cmd, config)
		},
	}
	f.addShared(cmd)
	cmd.Flags().StringVar(&stream, "stream", "", "the stream, as `KIND:PATH`")
	addEvalKeys(cmd)
	return cmd
}
