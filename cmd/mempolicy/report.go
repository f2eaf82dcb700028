package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments/report"
)

func newReportCommand() *cobra.Command {
	var o report.Options
	cmd := &cobra.Command{
		Use:   "report DIR",
		Short: "Rebuild a run's report, plots and tables",
		Long: `Rebuild report.html, plots/ (SVG and PDF) and tables/ (CSV, Markdown and LaTeX) from
the files of the finished run in DIR. Nothing is trained or played again.`,
		Example: `  mempolicy report runs/mine
  mempolicy report runs/mine --baseline neural --no-text
  mempolicy report runs/sweep --baseline budget.memory=4096`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := report.BuildWith(args[0], o); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(args[0], report.File))
			return err
		},
	}
	addReportFlags(cmd, &o.Baseline, &o.NoText)
	return cmd
}

func addReportFlags(cmd *cobra.Command, baseline *string, noText *bool) {
	cmd.Flags().StringVar(baseline, "baseline", "", "also compare with `NAME`: a policy, a swept KEY=VALUE, or POLICY[KEY=VALUE]")
	cmd.Flags().BoolVar(noText, "no-text", false, "leave the text of messages and questions, and episodes' ids, out of the report")
}
