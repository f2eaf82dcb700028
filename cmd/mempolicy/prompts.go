package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/internal/prompt"
)

// writePrompts copies the built-in prompts into a folder, sparing any that are there.
func writePrompts(cmd *cobra.Command, dir string) error {
	_, files := prompt.Registered()
	sources, err := prompt.Sources(files...)
	if err == nil {
		err = os.MkdirAll(dir, 0o777)
	}
	if err != nil {
		return err
	}
	written := 0
	for name, source := range sources {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			continue
		}
		if err := atomicfile.WriteBytes(filepath.Join(dir, name), []byte(source)); err != nil {
			return err
		}
		written++
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "wrote %d prompts and kept %d; use them with --set llm.prompts=%s\n", written, len(sources)-written, dir)
	return nil
}
