package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/internal/policyfile"
)

func newExportCommand() *cobra.Command {
	var name, out string
	cmd := &cobra.Command{
		Use:   "export RUN_DIR --policy NAME [--out FILE]",
		Short: "Write one policy of a run as a file",
		Long:  "Write one policy of a finished run as a file. Its seed and fold are those with the best validation return.",
		Example: `  mempolicy export runs/mine --policy linucb --out policy.json
  mempolicy export runs/sweep --policy 'linucb[budget.memory=1024]' --out small.json`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if name == "" {
				return errors.New("--policy is not set; name a policy from the run's results")
			}
			f, err := experiments.Export(args[0], name)
			if err != nil {
				return err
			}
			text, err := f.Encode()
			if err != nil {
				return err
			}
			if out == "" || out == "-" {
				_, err = cmd.OutOrStdout().Write(text)
				return err
			}
			if holdsOtherData(out) {
				return fmt.Errorf("%s exists and is not a policy file; give --out another name", out)
			}
			verb := "wrote"
			if info, err := os.Stat(out); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
				verb = "replaced the policy in"
			}
			if err := atomicfile.WriteBytes(out, text); err != nil {
				return fmt.Errorf("%w; give --out a file in a folder that you can write", err)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%s %s: %s, fold %d, seed %d, validation return %.3f\n",
				verb, out, f.Name, f.Origin.Fold, f.Origin.Seed, f.Origin.ValidationReturn)
			if f.Origin.ValidationReturn == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), "note: the return is also 0 where no validation episode has a question; the first seed and fold are then taken")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "policy", "", "the policy's `NAME`, as in the results")
	cmd.Flags().StringVar(&out, "out", "", "write to `FILE` (default stdout)")
	return cmd
}

func holdsOtherData(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	var file struct{ Settings, Policy json.RawMessage }
	text, err := policyfile.Read(path)
	return err != nil || json.Unmarshal(text, &file) != nil || file.Settings == nil || file.Policy == nil
}
