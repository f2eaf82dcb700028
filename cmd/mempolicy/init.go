package main

import (
	_ "embed"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

//go:embed init.toml
var starterConfig []byte

func newInitCommand() *cobra.Command {
	var prompts string
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a commented config to start from",
		Long:  "Write a commented config that runs as it is. FILE is mempolicy.toml by default, and - means stdout.",
		Example: `  mempolicy init my.toml
  mempolicy run my.toml
  mempolicy init --prompts prompts`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if prompts != "" && len(args) > 0 {
				return fmt.Errorf("--prompts writes no config; run init %s by itself", args[0])
			} else if prompts != "" {
				return writePrompts(cmd, prompts)
			}
			path := append(args, "mempolicy.toml")[0]
			if path == "-" {
				_, err := cmd.OutOrStdout().Write(starterConfig)
				return err
			}
			if _, err := os.Lstat(path); err == nil {
				return fmt.Errorf("%s exists already; name another file", path)
			}
			if err := atomicfile.WriteBytes(path, starterConfig); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "wrote %s; run it with: mempolicy run %[1]s\n", path)
			return nil
		},
	}
	cmd.Flags().StringVar(&prompts, "prompts", "", "write the models' prompts into `DIR` to edit, in place of a config")
	return cmd
}
