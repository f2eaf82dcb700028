package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments/results"
)

func newCompareCommand() *cobra.Command {
	var asJSON bool
	var baseline string
	compare := &cobra.Command{
		Use:   "compare DIR DIR",
		Short: "Compare two runs, policy by policy",
		Long: `Pair two finished runs by policy and episode, and print the second less the first.

Both must have been tested on the same episodes of the same data. Their seeds and
budgets may differ. Two runs of one policy each are paired whatever their names.`,
		Example: `  mempolicy run --out a
  mempolicy run --out b --set budget.memory=256
  mempolicy compare a b
  mempolicy compare a b --baseline neural`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			changes, err := results.CompareWithBaseline(args[0], args[1], baseline)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(changes)
			}
			return changes.WriteTable(cmd.OutOrStdout())
		},
	}
	compare.Flags().BoolVar(&asJSON, "json", false, "print JSON instead of a table")
	compare.Flags().StringVar(&baseline, "baseline", "", "pair every policy of the second run with the first run's policy `NAME`")
	return compare
}
