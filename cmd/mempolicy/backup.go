package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/internal/database"
)

func newBackupCommand() *cobra.Command {
	var path, out string
	cmd := &cobra.Command{
		Use:   "backup --out FILE",
		Short: "Copy a served memory, even while it is served",
		Long: `Write the database, as it is at one moment, to a new file. To restore it, serve that file.

Do not copy a live database with cp: its latest changes are in another file beside it.`,
		Example: `  mempolicy backup --db memory.db --out backups/monday.db`,
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out == "" {
				return errors.New("--out is missing; name a new file for the copy")
			}
			db, err := database.Read(path)
			if err != nil {
				return err
			}
			defer db.Close()
			if err := db.Backup(cmd.Context(), out); err != nil {
				return err
			}
			return describeBackup(cmd, out)
		},
	}
	cmd.Flags().StringVar(&path, "db", defaultDatabase, "the SQLite `FILE` to copy")
	cmd.Flags().StringVar(&out, "out", "", "write the copy to this new `FILE`")
	return cmd
}

// describeBackup reads the copy back, so that one of the wrong or an empty file shows.
func describeBackup(cmd *cobra.Command, path string) error {
	db, err := database.Read(path)
	if err != nil {
		return err
	}
	defer db.Close()
	scopes, err := db.Scopes()
	if err == nil {
		fmt.Fprintf(cmd.OutOrStdout(), "wrote %s; scopes: %d\n", path, len(scopes))
	}
	return err
}
