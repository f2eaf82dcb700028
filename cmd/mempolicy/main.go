// Command mempolicy learns, tests and serves the memory policies of LLM agents.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/internal/base/progress"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C kills at once
	if err := newRootCommand().ExecuteContext(progress.To(ctx, os.Stderr)); err != nil {
		if err == context.Canceled { //nolint:errorlint // only the bare error says nothing useful
			fmt.Fprintln(os.Stderr, "mempolicy: interrupted")
		} else {
			fmt.Fprintln(inert{os.Stderr}, "mempolicy:", strings.TrimSpace(err.Error()))
		}
		if errors.Is(err, context.Canceled) {
			os.Exit(130)
		}
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mempolicy",
		Short: "Learn what an LLM agent should keep, replace, forget and recall",
		Example: `  mempolicy run
  mempolicy init my.toml && mempolicy run my.toml --out runs/mine
  mempolicy export runs/mine --policy linucb --out policy.json`,
		Version:       experiments.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,

		PersistentPreRun: makeOutputInert,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	addGroup(root, "Experiments:", newRunCommand(), newInitCommand(), newListCommand(), newDataCommand(), newEvalCommand(),
		newExplainCommand(), newReportCommand(), newCompareCommand())
	addGroup(root, "Language models:", newAnswerCommand(), newLabelCommand(), newCalibrateCommand())
	addGroup(root, "Production:", newExportCommand(), newServeCommand(), newMCPCommand(), newImportCommand(), newBackupCommand(), newOPECommand())
	addGroup(root, "Tools:", newToolCommand(), newEngineCommand(), newSkillsCommand())
	root.AddCommand(newBridgeCommand())
	addCompletions(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// newParentCommand returns a command that only holds others.
func newParentCommand(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	parent.AddCommand(commands...)
	return parent
}

// takes checks the number of arguments, and shows the usage if it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}
