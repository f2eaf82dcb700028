package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/experiments/labelling"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/internal/base/progress"
	"github.com/mempolicy/mempolicy/internal/fetch"
)

func newDataCommand() *cobra.Command {
	return newParentCommand("data", "Download benchmarks, and export streams", newFetchCommand(fetch.Find), newDataExportCommand())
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

func newDataExportCommand() *cobra.Command {
	var out, episodes, ask string
	var seed uint64
	var options map[string]string
	cmd := &cobra.Command{
		Use:   "export KIND[:PATH]",
		Short: "Write any stream in the jsonl format",
		Long: `Write a stream's messages, questions, tasks and labels in the format of the jsonl stream,
one event to a line. Without a PATH, a benchmark is looked for where "data fetch" puts it.`,
		Example: `  mempolicy data export locomo --out locomo.jsonl
  mempolicy data export beam:beam/100K --episodes 0-8 | head
  mempolicy data export drift --seed 2 --option messages=200 --out drift.jsonl`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if exists(out) {
				return fmt.Errorf("%s exists already; remove it, or give --out another name", out)
			}
			kind, path, _ := strings.Cut(args[0], ":")
			if exists(args[0]) && !isKind(kind) {
				return fmt.Errorf("put a kind from `mempolicy list streams` before the path, such as chats:%s", args[0])
			}
			data, err := stream.Load(stream.Spec{Kind: kind, Path: locate(kind, path), Seed: seed, Ask: ask, Options: typedOptions(options)})
			if err != nil {
				return err
			}
			printNotes(cmd.ErrOrStderr(), data.Notes)
			picked, err := labelling.Pick(data.Episodes, episodes)
			if err != nil {
				return fmt.Errorf("--episodes: %w", err)
			}
			if out == "" {
				return stream.WriteJSONL(cmd.OutOrStdout(), picked)
			}
			if err := atomicfile.Write(out, func(w io.Writer) error { return stream.WriteJSONL(w, picked) }); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "wrote %s; episodes: %d\n", out, len(picked))
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "write to this new `FILE` (default standard output)")
	flags.StringVar(&episodes, "episodes", "0-", "write only this `RANGE` of episodes, by position")
	flags.StringVar(&ask, "ask", "", "move the questions to `WHERE`: end or interleaved")
	flags.Uint64Var(&seed, "seed", 0, "the stream's seed, as under [stream]")
	flags.StringToStringVar(&options, "option", nil, "set one of the stream's options, as `KEY=VALUE`")
	return cmd
}
