package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments"
)

func newExplainCommand() *cobra.Command {
	var stream, question string
	var top int
	cmd := &cobra.Command{
		Use:   "explain FILE_OR_RULE [--stream KIND:PATH] [--question N|WORDS]",
		Short: "Show what a policy weighs most, or how one question's context came about",
		Long: `Play a policy as eval does, and show why it acts as it does.

With --question, follow each turn in that question's context, and each piece of evidence
that it lacks, from arrival to retrieval or loss. Without, list the features that move
each action's score most. A feature's effect is how much higher the score is than it
would be with that feature at its mean in training. A rule has scores and parameters only.`,
		Example: `  mempolicy explain policy.json
  mempolicy explain policy.json --stream locomo:locomo --episodes 0 --question "support group"`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := experiments.Evaluation(args[0], stream, evalOverrides(cmd)...)
			if err != nil {
				return err
			}
			text, err := experiments.Explain(cmd.Context(), config, question, top)
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			return err
		},
	}
	cmd.Flags().StringVar(&stream, "stream", "drift", "the stream, as `KIND:PATH`")
	cmd.Flags().StringVar(&question, "question", "", "the scored `QUESTION`, by its number from 1 or by words from its text")
	cmd.Flags().IntVar(&top, "top", 5, "list `N` features for each decision")
	addEvalKeys(cmd)
	return cmd
}
