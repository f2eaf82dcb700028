package main

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/env"
	_ "github.com/mempolicy/mempolicy/env/stream/served" // adds the kind of stream
	"github.com/mempolicy/mempolicy/train/ope"
)

func newOPECommand() *cobra.Command {
	var path string
	var asJSON bool
	var cutoff float64
	o := ope.Options{Reward: env.DefaultReward()}
	cmd := &cobra.Command{
		Use:   "ope FILE_OR_RULE",
		Short: "Estimate another policy's retrieval from a served log",
		Long: `Estimate how a policy's retrieval choices would have done on the recalls that a database has logged.

The log needs "serve --explore" and feedback with "success"; one that cannot support the estimate
is refused. The store is taken as it was, so this says nothing of writing, updating or forgetting.
For those, run a config or eval on the stream served:FILE.`,
		Example: `  mempolicy ope policy.json --db memory.db
  mempolicy ope fifo --cutoff 0.7 --db memory.db --json`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := servedPolicy(args[0])
			if err == nil && file.Writer.Kind != "" {
				err = fmt.Errorf("%s has the writer %s, which changes the store; compare it by a run on the served stream", args[0], file.Writer.Kind)
			}
			if err != nil {
				return err
			}
			if cmd.Flag("cutoff").Changed {
				if err := setCutoff(file, cutoff); err != nil {
					return err
				}
			}
			report, err := ope.Evaluate(cmd.Context(), path, file, o)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			printNotes(cmd.ErrOrStderr(), report.Notes)
			return printEstimates(cmd.OutOrStdout(), file.Name, report)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&path, "db", defaultDatabase, "read the log of this SQLite `FILE`, which may be in use")
	flags.StringVar((*string)(&o.By), "by", "", "weigh by this `UNIT`: context, entry or sum (default the first that the log supports)")
	flags.Float64Var(&cutoff, "cutoff", 0, cutoffUsage)
	flags.Float64Var(&o.Reward.TokenCost, "token-cost", o.Reward.TokenCost, "the `PRICE` of 1,000 tokens")
	flags.Float64Var(&o.Reward.StalePenalty, "stale-penalty", o.Reward.StalePenalty, "the `PRICE` of showing something stale")
	flags.BoolVar(&asJSON, "json", false, "write JSON in place of a table")
	return cmd
}

func printEstimates(out io.Writer, name string, r *ope.Report) error {
	fmt.Fprintf(out, "Retrieval by %s on the logged store, weighed by %s, with 95%% intervals\n", name, r.By)
	fmt.Fprintf(out, "rated recalls %d, scopes %d, effective sample size %.0f, out of reach %.1f%%\n\n", r.Recalls, r.Scopes, r.EffectiveSize, 100*r.OutOfReach)
	show := func(i ope.Interval) string { return fmt.Sprintf("%.3f [%.3f, %.3f]", i.Value, i.Low, i.High) }
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "estimator\tsuccess\treturn\tgain over logged")
	for i, e := range r.Estimates {
		gain := show(e.Gain)
		if i == 0 {
			gain = "-"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", e.Estimator, show(e.Success), show(e.Return), gain)
	}
	return table.Flush()
}
