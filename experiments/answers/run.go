package answers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

// A run is a finished run and what comes of answering it. Its JSON is scores.json.
type run struct {
	Format int    `json:"format"`
	Reader string `json:"reader"`
	Judge  string `json:"judge,omitempty"`
	// Prompts names those that the user's folder changed.
	Prompts []string             `json:"replaced_prompts,omitempty"`
	Groups  []*group             `json:"groups"`
	Usage   map[string]llm.Usage `json:"usage"`
	// Notes say what was left out, and why the figures may mean nothing.
	Notes []string `json:"notes,omitempty"`

	dir     string
	options Options
	llm     llm.Config
}

// A group is the policies that were tested on the same questions.
type group struct {
	results.Group
	Kind     string     `json:"kind"`
	Baseline string     `json:"baseline,omitempty"`
	Scores   []*outcome `json:"scores"`
	Policies []*entrant `json:"policies"`

	episodes []*episode
}

// An entrant is one policy of a group.
type entrant struct {
	Name  string   `json:"name"`
	Seeds []uint64 `json:"seeds"`
	// Success is the run's evidence recall, and nil where that cannot be measured.
	Success *results.Estimate `json:"success"`
	// Unusable counts the contexts for which a reply of the reader or the judge was unusable.
	Unusable int               `json:"unusable"`
	Scores   map[string]figure `json:"scores"`

	summary results.Summary
	records []results.Record
	items   []*item
}

func (r *run) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

func (r *run) items() (all []*item) {
	for _, g := range r.Groups {
		for _, p := range g.Policies {
			all = append(all, p.items...)
		}
	}
	return all
}

// open reads and checks everything, so that no fault is found after a paid call.
func open(ctx context.Context, dir string, o Options) (*run, error) {
	r := &run{Format: 1, dir: dir, options: o}
	all, err := results.Read(dir)
	if err != nil {
		return nil, err
	}
	if err := o.check(all); err != nil {
		return nil, err
	}
	if err := r.choose(all); err != nil {
		return nil, err
	}
	if err := r.loadData(ctx); err != nil {
		return nil, err
	}
	if err := r.readContexts(); err != nil {
		return nil, err
	}
	r.Groups = slices.DeleteFunc(r.Groups, func(g *group) bool { return len(g.Policies) == 0 })
	if len(r.Groups) == 0 {
		return nil, fmt.Errorf("%s has nothing to answer:\n%s", dir, lines(r.Notes))
	}
	return r, nil
}

var settable = regexp.MustCompile(`^\s*(llm\b|streams?\.([^=]*\.)?path\s*=)`)

func (o *Options) check(all *results.Results) error {
	for _, assignment := range o.Set {
		if !settable.MatchString(assignment) {
			return fmt.Errorf("--set %s: the run is finished, so only the keys of [llm] and a stream's path can change", assignment)
		}
	}
	var names []string
	for _, s := range all.Policies {
		names = append(names, s.Policy)
	}
	slices.Sort(names)
	for _, name := range append(slices.Clip(o.Only), o.Baseline) {
		if name != "" && !slices.ContainsFunc(all.Policies, func(s results.Summary) bool { return s.Policy == name || s.Name == name }) {
			return options.Unknown("policy", name, slices.Compact(names))
		}
	}
	return options.InRange("sample", o.Sample, 0, 1_000_000)
}

// choose makes the groups of the policies and seeds that are wanted.
func (r *run) choose(all *results.Results) error {
	o, byName := &r.options, map[string]*entrant{}
	baseline := o.Baseline
	if baseline == "" && slices.ContainsFunc(all.Policies, func(s results.Summary) bool { return s.Policy == all.Baseline }) {
		baseline = all.Baseline
	}
	for _, summaries := range all.Groups() {
		g := &group{Group: summaries[0].Group}
		for _, s := range summaries {
			named := func(name string) bool { return name == s.Policy || name == s.Name }
			if len(o.Only) > 0 && !slices.ContainsFunc(o.Only, named) && !named(o.Baseline) {
				continue
			}
			if named(baseline) || baseline == "" && s.BestRule {
				g.Baseline = s.Name
			}
			byName[s.Name] = &entrant{Name: s.Name, Success: successOf(&s), Scores: map[string]figure{}, summary: s}
			g.Policies = append(g.Policies, byName[s.Name])
		}
		if g.Policies != nil {
			r.Groups = append(r.Groups, g)
		}
	}
	path := filepath.Join(r.dir, results.RecordsFile)
	for record, err := range results.ReadLines[results.Record](path) {
		if err != nil {
			return err
		}
		if p := byName[record.Name()]; p != nil {
			p.records = append(p.records, record)
			if !slices.Contains(p.Seeds, record.Seed) && (len(o.Seeds) == 0 || slices.Contains(o.Seeds, record.Seed)) {
				p.Seeds = append(p.Seeds, record.Seed)
			}
		}
	}
	for _, s := range all.Policies {
		switch p := byName[s.Name]; {
		case p == nil:
		case len(p.records) == 0 || len(p.records) != s.Test.Episodes*s.Test.Seeds:
			return fmt.Errorf("%s lacks records of %q; %s", path, s.Name, rerun)
		case slices.ContainsFunc(o.Seeds, func(seed uint64) bool { return !slices.Contains(p.Seeds, seed) }):
			return fmt.Errorf("%q was not tested under each of the seeds %v; name seeds from %s", s.Name, o.Seeds, filepath.Join(r.dir, folder.ConfigFile))
		}
	}
	return nil
}

const rerun = "repeat the run's command to restore it"

// loadData gives each group its episodes and scores, and the run its models.
func (r *run) loadData(ctx context.Context) error {
	doc, err := config.Open(filepath.Join(r.dir, folder.ConfigFile))
	if err != nil {
		return err
	}
	points, err := doc.Sweep() // before Set, which takes a key out of the sweep
	for _, assignment := range r.options.Set {
		err = errors.Join(err, doc.Set(assignment))
	}
	if err != nil {
		return err
	}
	loaded := map[string]*stream.Data{}
	for _, g := range r.Groups {
		at := slices.IndexFunc(points, func(p config.Point) bool {
			return slices.EqualFunc(p, g.Point, func(a config.Setting, b results.Setting) bool {
				return a.Key == b.Key && config.Text(a.Value) == b.Value
			})
		})
		if at < 0 {
			return fmt.Errorf("%s is not the config of these results, whose sweep has %q; %s", doc.Source, g.Point, rerun)
		}
		c, err := doc.WithoutPolicies(points[at])
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		spec := c.Stream(g.Stream).Spec
		r.llm, g.Kind = c.LLM, spec.Kind
		key := plan.Hash(spec)
		if loaded[key] == nil {
			if loaded[key], err = stream.Load(spec); err != nil {
				return err
			}
		}
		if err := cmp.Or(r.checkData(g, loaded[key], spec), r.takeEpisodes(g, loaded[key]), r.takeScores(g)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) checkData(g *group, data *stream.Data, spec stream.Spec) error {
	if data.Hash == g.Policies[0].records[0].DataHash {
		return nil
	}
	changed := fmt.Sprintf("%s is not what the run was tested on", cmp.Or(spec.Path, "the stream "+spec.Kind))
	if !r.options.ChangedData {
		return fmt.Errorf("%s: the data has changed, or this version reads it differently; "+
			"name the right data with --set stream.path=PATH, or accept this with --changed-data", changed)
	}
	r.note("The data is changed: %s.", changed)
	return nil
}
