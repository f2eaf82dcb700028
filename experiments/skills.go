package experiments

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/trial"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// Memory returns what a policy of the finished run in dir holds at the end of a
// test episode, by playing it again. The policy is the one that [Export] gives.
// An empty episode means the first that has tasks.
func Memory(ctx context.Context, dir, name, episode string) ([]*memory.Entry, error) {
	f, err := Export(dir, name)
	if err != nil {
		return nil, err
	}
	c, err := Load(filepath.Join(dir, folder.ConfigFile))
	if err != nil {
		return nil, err
	}
	// Any reply that is not in the cache would be paid for, and might not be the run's.
	if err := c.doc.Put("llm.cap_tokens", 1); err != nil {
		return nil, err
	}
	p, err := plan.New(ctx, c.doc, false)
	if err != nil {
		return nil, err
	}
	if _, err := p.Embed(ctx, func(*plan.Data, string) {}); err != nil {
		return nil, err
	}
	var ids []string
	for t, on := range testsOf(p, f, name) {
		for _, ep := range on.Pick(f.Settings.Embedding, on.Test) {
			if ep.ID == episode || episode == "" && ep.HasTasks() {
				return replay(ctx, p, f, t, on, ep)
			}
			ids = append(ids, ep.ID)
		}
	}
	if episode == "" {
		return nil, fmt.Errorf("%s tested %s on no tasks, so it has no tools or lessons; run a config with some, such as tools", dir, name)
	}
	return nil, options.Unknown("test episode", episode, slices.Compact(slices.Sorted(slices.Values(ids))))
}

// testsOf yields the streams that an exported policy was tested on under a name.
func testsOf(p *plan.Plan, f *policy.File, name string) iter.Seq2[*plan.Test, *plan.Part] {
	return func(yield func(*plan.Test, *plan.Part) bool) {
		for i := range p.Points {
			for _, t := range p.Points[i].Tests {
				for _, on := range t.On {
					tested := labelOf(&p.Points[i], t, len(t.Course)-1, on, 0)
					fitted := tested
					fitted.Stream, fitted.Stage = "", 0
					named := slices.Contains([]string{t.Policy.Name, tested.Name(), fitted.Name()}, name)
					if named && (t.Fold == f.Origin.Fold || t.Policy.File != nil) && !yield(t, on) {
						return
					}
				}
			}
		}
	}
}

func replay(ctx context.Context, p *plan.Plan, f *policy.File, t *plan.Test, on *plan.Part, ep *env.Episode) ([]*memory.Entry, error) {
	fitted := trial.Fitted{Spec: f.Policy, Settings: f.Settings, Writer: f.Writer, Unbounded: f.Settings.Memory == policy.MostTokens}
	rules, compiled, err := fitted.Setup(ctx, p.LLM, t, on, f.Settings.Seed)
	if err != nil {
		return nil, err
	}
	var e env.Env
	_, err = e.Play(ctx, ep, rules, compiled)
	if _, uncached := errors.AsType[*llm.CapError](err); uncached {
		return nil, errors.New("the run's replies are not in the cache, so its episode cannot be replayed; use the run's model and cache")
	}
	return e.Entries(), err
}
