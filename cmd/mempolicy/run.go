package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/progress"
)

// runFlags are the flags of run, of which other commands have the first four.
type runFlags struct {
	out     string
	workers int
	set     []string
	dryRun  bool

	only             []string
	slurm, calibrate bool
	shard            string
	stage            int
	metricsAddr      string
	baseline         string
	noText           bool
}

func (f *runFlags) addShared(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.out, "out", "", "write into `DIR` (default runs/NAME-HASH)")
	cmd.Flags().IntVar(&f.workers, "workers", 0, "use `N` cores (default all)")
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "override a key of the config, as `KEY=VALUE`; may be repeated")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "check the config and data, count the trials, estimate what models would cost, and write nothing")
}

func (f *runFlags) addOnly(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.only, "only", nil, "run only the policies with these `NAMES`, separated by commas")
}

func (f *runFlags) load(cmd *cobra.Command, name string) (*experiments.Config, error) {
	config, err := experiments.Load(name, f.set...)
	if err == nil && cmd.Flags().Changed("only") {
		err = f.restrict(config)
	}
	return config, err
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [CONFIG]",
		Short: "Train and test the policies of a config",
		Long: `Train the policies of a config, test them on held-out episodes, and print the results.

CONFIG is a TOML file or a name from "mempolicy list configs". The default is quickstart.
After an interruption, the same command resumes.`,
		Example: `  mempolicy run
  mempolicy run locomo --only salience,linucb --set budget.memory=2048
  mempolicy run my.toml --set policy.ppo.episodes=400 --dry-run
  mempolicy run my.toml --out /shared/my --shard 0/4`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.baseline != "" {
				f.set = append(f.set, fmt.Sprintf("baseline=%q", f.baseline))
			}
			if f.noText {
				f.set = append(f.set, "report_text=false")
			}
			config, err := f.load(cmd, append(args, "quickstart")[0])
			if err != nil {
				return err
			}
			return f.run(cmd, config)
		},
	}
	f.addShared(cmd)
	f.addOnly(cmd)
	addReportFlags(cmd, &f.baseline, &f.noText)
	flags := cmd.Flags()
	flags.StringVar(&f.shard, "shard", "", "run share `I/N` of the trials, with I from 0; the last to finish gathers")
	flags.IntVar(&f.stage, "stage", 0, "run only stage `K` of a search, from 1, and gather nothing")
	flags.BoolVar(&f.slurm, "slurm", false, "run the trials as a Slurm job array, and wait")
	flags.StringVar(&f.metricsAddr, "metrics-addr", "", "serve progress to Prometheus at `HOST:PORT`")
	return cmd
}

func (f *runFlags) restrict(config *experiments.Config) error {
	if len(f.only) == 0 {
		return errors.New("--only is empty; name policies, such as --only fifo,linucb")
	}
	for i := range f.only {
		f.only[i] = strings.TrimSpace(f.only[i])
	}
	return config.Only(f.only...)
}

func (f *runFlags) parseShard() (experiments.Shard, error) {
	s := experiments.Shard{Count: 1, Stage: f.stage}
	if f.slurm && (f.shard != "" || f.stage != 0) {
		return s, errors.New("--slurm makes its own shards; remove --shard and --stage")
	}
	if f.shard == "" {
		return s, nil
	}
	index, count, _ := strings.Cut(f.shard, "/")
	var badIndex, badCount error
	s.Index, badIndex = strconv.Atoi(index)
	s.Count, badCount = strconv.Atoi(count)
	if badIndex != nil || badCount != nil || s.Index < 0 || s.Index >= s.Count {
		return s, fmt.Errorf("--shard is %q; use I/N with I from 0 to N-1, such as 0/4", f.shard)
	}
	return s, nil
}

func (f *runFlags) run(cmd *cobra.Command, config *experiments.Config) error {
	shard, err := f.parseShard()
	if err != nil {
		return err
	}
	stderr := cmd.ErrOrStderr()
	var metrics *progress.Metrics
	if f.metricsAddr != "" {
		if metrics, err = progress.Serve(f.metricsAddr); err != nil {
			return fmt.Errorf("--metrics-addr: %w", err)
		}
		defer metrics.Close()
		fmt.Fprintf(stderr, "metrics: http://%s/metrics\n", metrics.Addr)
	}
	bar := progress.NewBar(stderr)
	run, err := experiments.Prepare(cmd.Context(), config, experiments.Options{
		Out: f.out, Workers: f.workers, DryRun: f.dryRun, Log: stderr,
		Progress: func(p experiments.Progress) {
			bar.Set(fmt.Sprintf("%d/%d trials", p.Done, p.Trials), p.Share)
			if metrics != nil {
				metrics.Set(p.Trials, p.Done, p.Episodes, p.Share)
			}
		},
	})
	if err != nil {
		return err
	}
	if f.dryRun {
		if err := run.Describe(cmd.OutOrStdout()); err != nil {
			return err
		}
		return run.Estimate(cmd.Context(), cmd.OutOrStdout())
	}
	all, err := f.execute(cmd.Context(), run, shard)
	if bar.Clear(); err != nil {
		return err
	}
	if all == nil {
		trials, done := run.Trials()
		fmt.Fprintf(stderr, "this share is done, and %s holds %d of %d trials\n", run.Dir(), done, trials)
		return nil
	}
	defer fmt.Fprintf(stderr, "results, policies and report.html are in %s\n", run.Dir())
	if f.calibrate {
		return printCalibration(cmd, run)
	}
	return cmp.Or(all.WriteTable(cmd.OutOrStdout()), run.WriteContestants(cmd.OutOrStdout()))
}

func (f *runFlags) execute(ctx context.Context, run *experiments.Run, shard experiments.Shard) (*results.Results, error) {
	if f.slurm {
		return run.ExecuteOnSlurm(ctx)
	}
	return run.ExecuteShard(ctx, shard)
}
