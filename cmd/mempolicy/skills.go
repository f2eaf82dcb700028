package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/internal/skills"
)

func newSkillsCommand() *cobra.Command {
	return newParentCommand("skills", "Hand a run's tools and lessons to other agents", newSkillsExportCommand())
}

func newSkillsExportCommand() *cobra.Command {
	var name, episode, out string
	cmd := &cobra.Command{
		Use:   "export RUN_DIR --policy NAME --out DIR",
		Short: "Write a run's tools, lessons and experts as Agent Skills folders",
		Long:  "Write what a policy holds at the end of a test episode as Agent Skills folders, one for each tool, lesson and expert.",
		Example: `  mempolicy run tools --out runs/tools
  mempolicy skills export runs/tools --policy neural --out skills`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if name == "" || out == "" {
				return errors.New("--policy and --out are both needed; name a policy from the run's results, and a new folder")
			}
			entries, err := experiments.Memory(cmd.Context(), args[0], name, episode)
			if err != nil {
				return err
			}
			written, err := skills.Write(out, entries)
			if err == nil && len(written) == 0 {
				err = fmt.Errorf("%s holds no tool, lesson or expert at the end of that episode; name another --policy or --episode", name)
			}
			for _, folder := range written {
				fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(out, folder))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&name, "policy", "", "the policy's `NAME`, as in the results")
	cmd.Flags().StringVar(&episode, "episode", "", "the test episode's `ID` (default the first that has tasks)")
	cmd.Flags().StringVar(&out, "out", "", "write under `DIR`, which must be new or empty")
	return cmd
}
