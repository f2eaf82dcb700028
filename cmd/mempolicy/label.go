package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/labelling"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

type labelFlags struct {
	out, labeller, episodes string
	llmKeys                 map[string]string
	log                     logFlags
	audit, memory, context  int
	check                   bool
	options                 labelling.Options
	llm                     llm.Config
}

func newLabelCommand() *cobra.Command {
	var f labelFlags
	cmd := &cobra.Command{
		Use:   "label PATH|KIND:PATH --out FILE",
		Short: "Label plain chat logs, so that policies can be trained on them",
		Long: `Turn chat logs into a jsonl stream, with an episode for each user.

A user's later turns become the questions. The labeller marks the earlier turns that each
needs, and those that are superseded. A sample for you to check goes beside the output.

PATH is JSON Lines, CSV, a log of requests, an export of ChatGPT or Claude, or a folder of such files.
The lexical labeller works offline. The llm labeller sends the logs to OPENAI_BASE_URL.`,
		Example: `  mempolicy label chats.jsonl --out labelled.jsonl
  mempolicy label chats.jsonl --out labelled.jsonl --labeller llm --turns 200 --dry-run
  mempolicy label locomo:locomo10.json --check --context 512`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the stream to this new `FILE`")
	flags.StringVar(&f.labeller, "labeller", "lexical", "who labels: `lexical` or llm")
	f.log.add(cmd)
	flags.StringVar(&f.episodes, "episodes", "0-", "label only this `RANGE` of users, by position")
	flags.IntVar(&f.options.Recent, "recent", 10, "a session's latest `N` messages are in view, and never evidence")
	flags.IntVar(&f.options.Turns, "turns", 0, "label at most `N` random turns of each user (default all)")
	flags.Uint64Var(&f.options.Seed, "seed", 1, "picks those turns, and the sample")
	flags.IntVar(&f.audit, "audit", 30, "put `N` questions in the sample")
	flags.BoolVar(&f.check, "check", false, "compare how these labels and the input's own rank the rules")
	flags.IntVar(&f.memory, "memory", 4096, "the memory budget of --check, `N` tokens")
	flags.IntVar(&f.context, "context", 1024, "the context budget of --check, `N` tokens")
	flags.StringVar(&f.llm.Model, "model", "", "the llm labeller's model `NAME` (default MEMPOLICY_MODEL, or the server's only one)")
	flags.StringVar(&f.llm.Prompts, "prompts", "", "a `FOLDER` with your own label.tmpl")
	flags.IntVar(&f.llm.MaxTokens, "max-tokens", 0, "the longest reply, `N` tokens; raise it for a reasoning model (default 128)")
	flags.IntVar(&f.llm.CapTokens, "cap-tokens", 0, "stop before spending more than `N` tokens; running again resumes")
	flags.StringToStringVar(&f.llmKeys, "llm", nil, "set any key of a config's [llm], as `input_price=0.15`")
	flags.BoolVar(&f.llm.DryRun, "dry-run", false, "say what was understood, estimate the llm labeller's tokens, and write nothing")
	return cmd
}

func (f *labelFlags) auditPath() string {
	return strings.TrimSuffix(f.out, filepath.Ext(f.out)) + ".audit.txt"
}

// validate refuses what it can before any tokens are spent. An old sample may hold someone's ticks.
func (f *labelFlags) validate() error {
	switch {
	case f.labeller != "lexical" && f.labeller != "llm":
		return options.Unknown("labeller", f.labeller, []string{"lexical", "llm"})
	case f.labeller != "llm" && (f.llm.Model+f.llm.Prompts != "" || f.llm.MaxTokens != 0 || f.llm.CapTokens != 0 || f.llmKeys != nil):
		return errors.New("--model, --prompts, --max-tokens, --cap-tokens and --llm are for a model; add --labeller llm")
	case f.out == "" && !f.check && !f.llm.DryRun:
		return errors.New("--out is not set; name a new file, such as labelled.jsonl")
	}
	for _, path := range []string{f.out, f.auditPath()} {
		if f.out != "" && exists(path) {
			return fmt.Errorf("%s exists already; remove it, or give --out another name", path)
		}
	}
	return cmp.Or(
		options.InRange("--recent", f.options.Recent, 0, math.MaxInt32), options.InRange("--turns", f.options.Turns, 0, math.MaxInt32),
		options.InRange("--audit", f.audit, 1, math.MaxInt32),
		options.InRange("--memory", f.memory, 1, policy.MostTokens), options.InRange("--context", f.context, 1, policy.MostTokens),
	)
}

func (f *labelFlags) load(cmd *cobra.Command, source string) ([]*stream.Episode, error) {
	data, kind, err := f.log.load(source, "chats", "jsonl")
	if err != nil {
		return nil, err
	}
	printNotes(cmd.ErrOrStderr(), data.Notes)
	describeLog(cmd, kind, data.Episodes)
	episodes, err := labelling.Pick(data.Episodes, f.episodes)
	if err != nil {
		return nil, fmt.Errorf("--episodes: %w", err)
	}
	if f.check && !labelling.HasGold(episodes) {
		return nil, errors.New("--check needs questions with evidence to check against; give a labelled stream, such as locomo:PATH or jsonl:PATH")
	}
	return episodes, nil
}

func (f *labelFlags) run(cmd *cobra.Command, source string) error {
	if err := f.validate(); err != nil {
		return err
	}
	episodes, err := f.load(cmd, source)
	if err == nil && f.labeller == "llm" {
		f.options.Model, err = newClient(f.llm, f.llmKeys)
	}
	if err != nil {
		return err
	}
	stdout := cmd.OutOrStdout()
	r, err := labelling.Label(cmd.Context(), episodes, f.options)
	if f.llm.DryRun && f.options.Model != nil && err == nil {
		_, err = fmt.Fprintf(stdout, "Estimate of what is not cached, with every reply at its limit\n%s", spendingOf(f.options.Model))
		return err
	}
	if f.options.Model != nil {
		fmt.Fprint(cmd.ErrOrStderr(), spendingOf(f.options.Model))
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "labeller: %s\nepisodes: %d; turns considered: %d; questions: %d; with a superseded turn: %d; unusable replies: %d\n",
		r.Labeller, len(r.Episodes), r.Considered, r.Questions, r.Stale, r.Unusable)
	if r.Questions == 0 && f.llm.DryRun {
		return nil
	} else if r.Questions == 0 && r.Unusable > 0 {
		return errors.New("the model's replies were unusable, so nothing was written; raise --max-tokens, or use a stronger model")
	} else if r.Questions == 0 {
		return errors.New("no turn got any evidence, so nothing was written; give longer logs, lower --recent, or try another labeller")
	}
	if err := f.write(r, stdout); err != nil || !f.check {
		return err
	}
	return r.WriteAgreement(cmd.Context(), stdout, episodes, policy.DefaultSettings(f.memory, f.context))
}

func spendingOf(client *llm.Client) string {
	return strings.Replace(results.SpendingTable(client.Spending()), "under [llm]", "with --llm", 1)
}

func (f *labelFlags) write(r *labelling.Result, stdout io.Writer) error {
	if f.out == "" || f.llm.DryRun {
		return nil
	}
	err := atomicfile.Write(f.out, func(w io.Writer) error { return stream.WriteJSONL(w, r.Episodes) })
	if err == nil {
		err = atomicfile.Write(f.auditPath(), func(w io.Writer) error { return r.WriteAudit(w, f.audit, f.options.Seed) })
	}
	if err == nil {
		fmt.Fprintf(stdout, "wrote %s; check the sample in %s before you rely on it\n", f.out, f.auditPath())
	}
	return err
}
