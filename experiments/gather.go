package experiments

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/trial"
	"github.com/mempolicy/mempolicy/experiments/report"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
)

// A gatherer turns finished trials into the files of a run, holding the records
// of one point at a time.
type gatherer struct {
	*Run
	lines     map[string]*json.Encoder // by file
	summaries []results.Summary
	pools     map[string]*cases.Pool // by group
	index     []folder.SavedPolicy
	standings standings
}

func (r *Run) gather(ctx context.Context) (*results.Results, error) {
	g := &gatherer{Run: r, lines: map[string]*json.Encoder{}, pools: map[string]*cases.Pool{}}
	files := []string{results.RecordsFile, results.CurvesFile, results.TimelinesFile}
	if r.anyTest(func(t *plan.Test) bool { return t.Contexts }) || r.plan.Config.Contexts {
		files = append(files, folder.ContextsFile)
	}
	if len(r.plan.Stages) > 1 {
		files = append(files, folder.SearchFile)
	}
	usage, err := r.usage(ctx)
	if err != nil {
		return nil, err
	}
	unusable := unusableWarnings(usage)
	if err := g.writeAll(ctx, files); err != nil {
		for _, warning := range unusable {
			r.logf("%s", warning)
		}
		return nil, err
	}
	all, err := results.New(cmp.Or(r.plan.Config.Description, r.plan.Config.Name), g.summaries)
	if err != nil {
		return nil, err
	}
	all.Warnings, all.Usage = slices.Concat(r.warnings, unusable, g.standings.warnings()), usage
	if all.NoText = r.plan.Config.NoText; r.plan.Config.Baseline != "" {
		if err := all.SetBaseline(r.Dir(), r.plan.Config.Baseline); err != nil {
			return nil, err
		}
	}
	if err := g.writeQuestions(all); err != nil {
		return nil, err
	}
	if err := folder.WriteJSON(r.path(results.ResultsFile), all); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.recordSpending(), g.saveContestants()); err != nil {
		return nil, err
	}
	if err := report.Build(r.Dir()); err != nil {
		return nil, fmt.Errorf("the results are in %s, but the report failed: %w", r.Dir(), err)
	}
	return all, nil
}

func (r *Run) anyTest(is func(*plan.Test) bool) bool {
	return slices.ContainsFunc(r.plan.Points, func(p plan.Point) bool { return slices.ContainsFunc(p.Tests, is) })
}

// writeAll opens each file in turn, and fills them all in one pass over the trials.
func (g *gatherer) writeAll(ctx context.Context, files []string) error {
	if len(files) > 0 {
		return atomicfile.Write(g.path(files[0]), func(w io.Writer) error {
			g.lines[files[0]] = folder.LineEncoder(w)
			return g.writeAll(ctx, files[1:])
		})
	}
	for i := range g.plan.Points {
		if err := g.addPoint(ctx, &g.plan.Points[i]); err != nil {
			return err
		}
		if i == 0 {
			if err := g.traceBest(ctx); err != nil {
				return err
			}
		}
	}
	return folder.WriteIndex(g.Dir(), g.index)
}

func (g *gatherer) addPoint(ctx context.Context, p *plan.Point) error {
	if err := g.addStandings(p); err != nil {
		return err
	}
	var order []string
	groups := map[string][]results.Record{}
	for _, t := range p.Tests {
		if err := cmp.Or(ctx.Err(), g.addFit(ctx, p, t)); err != nil {
			return err
		}
		all, err := g.runner.Played(t)
		if err != nil {
			return err
		}
		for _, played := range all {
			label := labelOf(p, t, played.Step, t.On[played.Stream], played.Seed)
			records, err := g.addEpisodes(label, t.On[played.Stream], played.Episodes)
			if err != nil {
				return err
			}
			g.poolQuestions(label, t, played)
			group := label.Extend("")
			if groups[group] == nil {
				order = append(order, group)
			}
			groups[group] = append(groups[group], records...)
		}
	}
	for _, group := range order {
		summaries, err := results.Summarise(groups[group])
		if err != nil {
			return err
		}
		g.summaries = append(g.summaries, summaries...)
	}
	return nil
}

// checkBaseline refuses, before any work, a baseline that the results will not have.
func (r *Run) checkBaseline() error {
	if r.plan.Config.Baseline == "" {
		return nil
	}
	var trials []results.Trial
	for i, p := range r.plan.Points {
		for _, t := range p.Tests {
			for step := range t.Course {
				for _, on := range t.On {
					trials = append(trials, labelOf(&r.plan.Points[i], t, step, on, 0))
				}
			}
		}
	}
	_, err := results.Baselines(trials, r.plan.Config.Baseline)
	return err
}

// labelOf names what a test played on one stream.
func labelOf(p *plan.Point, t *plan.Test, step int, on *plan.Part, seed uint64) results.Trial {
	label := results.Trial{Policy: t.Policy.Name, Role: t.Policy.Role(), Fold: t.Fold, Seed: seed, DataHash: on.Hash, Prices: t.Reward}
	for _, s := range p.Settings {
		label.Point = append(label.Point, results.Setting{Key: s.Key, Value: config.Text(s.Value)})
	}
	if p.Several || t.Policy.Stream != nil {
		label.Stream = on.Name
	}
	if p.Protocol == config.Continual {
		label.Stage, label.Trained = step+1, t.Course[step][0].Name
	}
	return label
}

func (g *gatherer) addEpisodes(label results.Trial, on *plan.Part, episodes []trial.Episode) (records []results.Record, err error) {
	for i, ep := range on.Pick("", on.Test) {
		record := episodes[i].Record
		record.Trial = label
		g.standings.mark(&record)
		if err := g.lines[results.RecordsFile].Encode(record); err != nil {
			return nil, err
		}
		records = append(records, record)
		for n := range episodes[i].Contexts {
			line := folder.NewContext(label.Name(), label.Seed, ep, episodes[i].Answer(n))
			if replies := episodes[i].Replies; replies != nil && replies[n] != nil {
				line.Answer, line.Success = &replies[n].Answer, &replies[n].Success
			}
			if err := g.lines[folder.ContextsFile].Encode(line); err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}
