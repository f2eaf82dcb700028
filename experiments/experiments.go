// Package experiments runs a config's trials and gathers their results.
//
// A program that registers its own rules, streams or learners runs a config with
//
//	config, err := experiments.Load("my.toml", "budget.memory=2048")
//	...
//	run, err := experiments.Prepare(ctx, config, experiments.Options{})
//	...
//	results, err := run.Execute(ctx)
package experiments

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/trial"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// A Config describes an experiment.
type Config struct{ doc *config.Document }

// Load reads a TOML file, or else the embedded config of that name, and applies
// overrides of the form KEY=VALUE. [Prepare] checks the keys.
func Load(name string, overrides ...string) (*Config, error) {
	doc, err := config.Open(name)
	if err != nil {
		return nil, err
	}
	return newConfig(doc, overrides)
}

func newConfig(doc *config.Document, overrides []string) (*Config, error) {
	for _, assignment := range overrides {
		if err := doc.Set(assignment); err != nil {
			return nil, err
		}
	}
	return &Config{doc}, nil
}

// Description returns what the config says of itself.
func (c *Config) Description() string { return c.doc.Description() }

// Only restricts the results to some policies. What they start from is still trained.
func (c *Config) Only(policies ...string) error { return c.doc.Put("only", policies) }

// DataDir returns the folder under which relative data paths resolve.
func DataDir() string { return config.DataDir() }

// Version returns the program's version, as manifests and policy files record it.
func Version() string { return folder.Version() }

// Options say where and how a run works. None of them changes its results.
type Options struct {
	// Out is the output folder. The default is under runs/, named by the config
	// and a hash of the experiment and the program.
	Out string
	// Workers is how many goroutines play at once. Zero means one for each core.
	Workers int
	// DryRun prepares a run that can only be described, and that calls no model.
	DryRun bool
	// Log, if set, gets notes for a person to read.
	Log io.Writer
	// Progress, if set, is called as work advances, by one goroutine at a time.
	Progress func(Progress)
}

// A Run is an experiment that is checked, with its data loaded.
type Run struct {
	options  Options
	config   []byte // resolved
	plan     *plan.Plan
	manifest folder.Manifest
	runner   *trial.Runner
	shared   []results.Usage // of the calls that belong to no trial
	warnings []string
	recorded bool // this process's spending is in the folder

	contestants []folder.Contestant // once gathered
}

// Prepare checks a config, its data and the output folder, and writes nothing.
func Prepare(ctx context.Context, c *Config, o Options) (r *Run, err error) {
	if o.Workers < 0 || o.Workers > 4096 {
		return nil, fmt.Errorf("workers is %d; use 1 to 4096, or 0 for every core", o.Workers)
	}
	r = &Run{options: o}
	if r.plan, err = plan.New(r.withOptions(ctx), c.doc, o.DryRun); err != nil {
		return nil, err
	}
	if err := r.checkBaseline(); err != nil {
		return nil, fmt.Errorf("%s: %w", c.doc.Source, err)
	}
	if r.plan.Chats && o.Workers == 0 { // workers mostly wait for the server
		r.options.Workers = max(runtime.GOMAXPROCS(0), r.plan.LLM.Concurrency())
	}
	if r.config, err = c.doc.Resolved(); err != nil {
		return nil, fmt.Errorf("%s: %w", c.doc.Source, err)
	}
	r.manifest = folder.Manifest{Experiment: r.plan.ID, Name: r.plan.Config.Name, Trials: r.plan.Trials()}
	if r.manifest.Program, err = folder.ThisProgram(); err != nil {
		return nil, err
	}
	for _, d := range r.plan.Data {
		r.manifest.Data = append(r.manifest.Data, folder.Data{Kind: d.Spec.Kind, Path: d.Spec.Path, Hash: d.Hash, Episodes: len(d.Episodes), Notes: d.Notes})
	}
	r.options.Out = cmp.Or(o.Out, filepath.Join("runs", folder.FileName(r.manifest.Name)+"-"+r.manifest.Key()[:8]))
	r.runner = trial.NewRunner(r.path(folder.Trials), r.plan.LLM)
	if err := r.manifest.Check(r.Dir()); err != nil {
		return nil, err
	}
	for _, d := range r.plan.Data {
		for _, note := range d.Notes {
			r.logf("note: %s", note)
		}
	}
	r.noteSeenData()
	r.noteContestants()
	if reward := r.plan.Config.Reward; reward.Success.NeedsReader() && !reward.NeedsEvidence {
		r.logf("note: the reader is also asked the questions that have no evidence, the unanswerable among them")
	}
	return r, nil
}

// noteSeenData warns of a policy file that was trained on data that it now plays.
// A file does not say on which of its episodes.
func (r *Run) noteSeenData() {
	for _, p := range r.plan.Config.Reported() {
		for _, d := range r.plan.Data {
			if p.File != nil && strings.Contains(p.File.Origin.DataHash, d.Hash) && p.File.Origin.Config != "eval" {
				r.logf("note: %s was fitted on part of this %s data; unless you have left those episodes out, its scores are not held out", p.Name, d.Spec.Kind)
			}
		}
	}
}

// Dir returns the output folder.
func (r *Run) Dir() string { return r.options.Out }

// Trials returns how many trials the run has, and how many of them are done.
func (r *Run) Trials() (all, done int) {
	all = r.plan.Trials()
	return all, all - len(r.pending(r.plan.Stages...))
}

// Describe writes what the run would do.
func (r *Run) Describe(w io.Writer) error {
	all, done := r.Trials()
	c := r.plan.Config
	text := fmt.Sprintf("%s: %d trials, %d of them done\n", c.Name, all, done)
	text += fmt.Sprintf("policies: %d, seeds: %d, sweep points: %d, stages: %d\n", len(c.Reported()), len(c.Seeds), len(r.plan.Points), len(r.plan.Stages))
	seen := map[string]bool{}
	for _, t := range r.plan.Points[0].Tests {
		for _, part := range t.On {
			line := fmt.Sprintf("%s, fold %d: episodes: %d train, %d validation, %d test; test questions: %d\n",
				part.Name, t.Fold, len(part.Train), len(part.Validation), len(part.Test), part.Scored(t.Reward, part.Test))
			if !seen[line] {
				text, seen[line] = text+line, true
			}
		}
	}
	_, err := fmt.Fprintf(w, "%sfolder: %s\n", text, r.Dir())
	return err
}

func (r *Run) path(name string) string { return filepath.Join(r.Dir(), name) }

func (r *Run) logf(format string, args ...any) {
	if r.options.Log != nil {
		fmt.Fprintf(r.options.Log, format+"\n", args...)
	}
}
