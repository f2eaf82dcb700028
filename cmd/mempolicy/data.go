package main

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/internal/base/progress"
	"github.com/mempolicy/mempolicy/internal/fetch"
)

func newDataCommand() *cobra.Command {
	data := &cobra.Command{
		Use:   "data",
		Short: "Download benchmarks",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	data.AddCommand(newFetchCommand(fetch.Find))
	return data
}

func newFetchCommand(find func(name string) (fetch.Benchmark, error)) *cobra.Command {
	long := "Download a benchmark from its authors, show its licence, check the hashes that are known,\nand print its folder. NAME is one of:\n"
	for _, b := range fetch.Benchmarks() {
		long += fmt.Sprintf("\n  %-14s%s", b.Name, b.Summary)
	}
	var dir string
	cmd := &cobra.Command{
		Use:     "fetch NAME",
		Short:   "Download a benchmark from its authors",
		Long:    long,
		Example: "  mempolicy data fetch locomo && mempolicy run locomo",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := find(args[0])
			if err != nil {
				return err
			}
			stderr := cmd.ErrOrStderr()
			fmt.Fprintf(stderr, "%s: %s\nBy %s, %s\nLicence: %s\n", b.Name, b.Summary, b.Credit, b.Home, b.Licence)
			bar := progress.NewBar(stderr)
			got, err := b.Fetch(cmd.Context(), cmp.Or(dir, experiments.DataDir()), fetch.Options{Progress: func(p fetch.Progress) {
				share := float64(p.File - 1)
				if p.Total > 0 {
					share += float64(p.Done) / float64(p.Total)
				}
				bar.Set(fmt.Sprintf("file %d/%d, %s", p.File, p.Files, humanize.Bytes(uint64(p.Done))), share/float64(p.Files))
			}})
			if bar.Clear(); err != nil {
				return err
			}
			fmt.Fprintf(stderr, "files downloaded: %d; already there: %d\n", got.Downloaded, got.Kept)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), got.Dir)
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "download under `DIR` (default $MEMPOLICY_DATA, or a folder in your cache)")
	return cmd
}
