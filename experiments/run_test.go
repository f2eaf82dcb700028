package experiments_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

const toyConfig = `seeds = [1, 2]
stream.kind = "toy"
budget = {memory = 12, context = 12}
`

const foldedConfig = toyConfig + `split.folds = 2
policy = [{name = "fifo"}, {name = "probe"}, {name = "hindsight"}, {name = "upper-bound"}]
`

func TestFoldsTestEveryEpisodeOnceAndContextsGiveTheScores(t *testing.T) {
	all, dir := execute(t, loadText(t, foldedConfig))
	var shown []string
	for _, s := range takeSightings() {
		shown = append(shown, s.episodes)
	}
	slices.Sort(shown)
	first, second := "0-0 0-1 0-2 0-3 | 0-4", "0-5 0-6 0-7 0-8 | 0-9"
	if want := []string{first, first, second, second}; !slices.Equal(shown, want) {
		t.Errorf("the learner saw %q, want %q", shown, want)
	}
	lines, found := map[string]int{}, map[string]float64{}
	for _, line := range jsonLines[results.Context](t, dir, "contexts.jsonl") {
		if lines[line.Policy]++; slices.Contains(line.Sources, strings.TrimSuffix(line.Question, "?")) {
			found[line.Policy]++
		}
	}
	for _, s := range all.Policies[:3] {
		if s.Test.Questions != 30 || lines[s.Name] != 60 || s.Test.Success == 0 || math.Abs(s.Test.Success-found[s.Name]/60) > 1e-9 {
			t.Errorf("%s: %d questions at %v, but %d contexts with %v hits", s.Name, s.Test.Questions, s.Test.Success, lines[s.Name], found[s.Name])
		}
	}
	if lines["upper-bound"] != 0 {
		t.Error("upper-bound wrote contexts")
	}
	_, err := experiments.Export(dir, "hindsight")
	wantError(t, err, "no policy file")
	if f, err := experiments.Export(dir, "probe"); err != nil || f.Origin.Seed != 2 || f.Origin.DataHash == "" {
		t.Errorf("exported %+v, %v; want seed 2, whose validation is best", f, err)
	}
}

const learnerConfig = `seeds = [1, 2]
stream = {kind = "drift", options = {train = 2, validation = 1, test = 2, messages = 60}}
budget = {memory = 128, context = 64}
policy = [{name = "random", tune = "none"}, {name = "linucb", episodes = 3, checks = 1}]
`

func TestWorkersChangeNothingAndAnExportPlaysAsItDid(t *testing.T) {
	_, dir := execute(t, loadText(t, learnerConfig))
	wide := prepare(t, loadText(t, learnerConfig), experiments.Options{Workers: 5})
	_, err := wide.Execute(t.Context())
	ok(t, err)
	for _, name := range []string{"results.json", "contexts.jsonl", "curves.jsonl"} {
		if fileText(t, dir, name) != fileText(t, wide.Dir(), name) {
			t.Errorf("%s depends on the number of workers", name)
		}
	}
	for _, name := range []string{"random", "linucb"} {
		f, err := experiments.Export(dir, name)
		ok(t, err)
		text, err := f.Encode()
		ok(t, err)
		path := filepath.Join(t.TempDir(), "policy.json")
		ok(t, os.WriteFile(path, text, 0o666))
		config, err := experiments.Evaluation(path, "drift", "stream.options={train=2, validation=1, test=2, messages=60}", "split.test=3-")
		ok(t, err)
		_, evaluated := execute(t, config)
		got := fileText(t, evaluated, "contexts.jsonl")
		if !strings.Contains(got, `"sources":["`) || !strings.Contains(fileText(t, dir, "contexts.jsonl"), got) {
			t.Errorf("%s gave other contexts in eval than in run:\n%s", name, got)
		}
	}
}

func TestAnInterruptedRunResumes(t *testing.T) {
	_, whole := execute(t, loadText(t, foldedConfig))
	takeSightings()
	ctx, cancel := context.WithCancel(t.Context())
	run := prepare(t, loadText(t, foldedConfig), experiments.Options{Workers: 1, Progress: func(p experiments.Progress) {
		if p.Done == 2 {
			cancel()
		}
	}})
	_, err := run.Execute(ctx)
	wantError(t, err, "interrupted with 2 of 10 trials kept")
	if _, err := os.Stat(filepath.Join(run.Dir(), "results.json")); !errors.Is(err, os.ErrNotExist) {
		t.Error("an unfinished run has results")
	}
	_, err = run.Execute(t.Context())
	ok(t, err)
	if fits := len(takeSightings()); fits != 4 || fileText(t, run.Dir(), "results.json") != fileText(t, whole, "results.json") {
		t.Errorf("resuming gave other results, or made %d fits in place of 4", fits)
	}
}

func TestAFolderHoldsOneExperiment(t *testing.T) {
	dir := t.TempDir()
	var both sync.WaitGroup
	for range 2 {
		run := prepare(t, loadText(t, foldedConfig), experiments.Options{Out: dir})
		both.Go(func() {
			if _, err := run.Execute(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	both.Wait()
	for _, change := range []string{"seeds=[1]", "stream.seed=1", "budget.context=11", "reward.token_cost=0", "policy.probe.claims=1", "policy.fifo.hits=2"} {
		_, err := experiments.Prepare(t.Context(), loadText(t, foldedConfig, change), experiments.Options{Out: dir})
		wantError(t, err, "a different experiment")
	}
	resolved, err := experiments.Load(filepath.Join(dir, "config.toml"), "slurm.time='10'")
	ok(t, err)
	if all, done := prepare(t, resolved, experiments.Options{Out: dir}).Trials(); done != all {
		t.Errorf("the resolved config finds %d of %d trials done", done, all)
	}
	foreign := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(foreign, "results.json"), nil, 0o666))
	_, err = experiments.Prepare(t.Context(), resolved, experiments.Options{Out: foreign})
	wantError(t, err, "already holds results.json")
}

func TestStartsPartsAndOverrides(t *testing.T) {
	config := loadText(t, toyConfig+`policy = [
	{name = "teacher", kind = "labelled-probe", rule = "shortest"},
	{name = "../Pupil", kind = "probe", start = "teacher", token_cost = 50, hits = 2, without_features = ["words"]},
	{name = "mixed", write = "user-fifo", forget = "teacher"},
	{name = "fifo", tune = "none"},
]`, "seeds=[1]")
	ok(t, config.Only("../Pupil", "mixed", "fifo"))
	all, dir := execute(t, config)
	seen := takeSightings()
	if len(seen) != 2 || resultNames(all) != "../Pupil mixed fifo" {
		t.Fatalf("%d fits gave %s; want the teacher fitted once and not reported", len(seen), resultNames(all))
	}
	pupil, rules := seen[1], seen[1].Streams[0].Config
	if pupil.Start.Rule != "shortest" || rules.Reward.TokenCost != 50 || rules.Settings.Hits != 2 || pupil.WithoutFeatures[0] != "words" {
		t.Errorf("the pupil was given %+v", pupil.Problem)
	}
	if all.Policies[0].Role != policy.SupervisedRole || all.Policies[1].Role != policy.SupervisedRole {
		t.Error("what comes from a supervised policy is not marked supervised")
	}
	if got, want := all.Policies[0].Test.Return, all.Policies[2].Test.Return; got != want {
		t.Errorf("the pupil plays fifo and scores %v, not %v, so its training reward was used", got, want)
	}
	f, err := experiments.Export(dir, "mixed")
	if err != nil || f.Policy.Write.Rule != "user-fifo" || f.Policy.Forget.Rule != "shortest" || f.Policy.Retrieve != nil {
		t.Errorf("exported %+v, %v", f, err)
	}
	if escaped, _ := filepath.Glob(filepath.Join(dir, "*upil*")); len(escaped) > 0 {
		t.Errorf("a policy's name put %s outside policies/", escaped)
	}
}

func TestProtocols(t *testing.T) {
	const text = `seeds = [1]
split = {train = 0, validation = 1, test = "2-3"}
streams = [{name = "a", kind = "toy", seed = 1}, {name = "b", kind = "toy", seed = 2, budget.memory = 9}, {name = "c", kind = "toy", seed = 3, train_only = true}]
policy = [{name = "probe"}]`
	const a, b, c = "1-0 | 1-1", "2-0 | 2-1", "3-0 | 3-1"
	for _, test := range []struct {
		protocol, names string
		shown           []string
		lastCall        int
	}{
		{"mixture", "probe@a probe@b", []string{a + "; " + b + "; " + c}, 1},
		{"transfer", "probe@a probe@b", []string{b + "; " + c, a + "; " + c}, 1},
		{"continual", "probe@a#1 probe@b#1 probe@a#2 probe@b#2 probe@a#3 probe@b#3", []string{a, b, c}, 3},
	} {
		all, _ := execute(t, loadText(t, text, "protocol="+test.protocol, "agent.parts=false"))
		seen := takeSightings()
		same := slices.EqualFunc(seen, test.shown, func(s sighting, want string) bool { return s.episodes == want })
		if !same || seen[len(seen)-1].call != test.lastCall || resultNames(all) != test.names {
			t.Errorf("%s: got %s from %+v", test.protocol, resultNames(all), seen)
		}
		if all.Policies[0].Test.Success <= all.Policies[1].Test.Success {
			t.Errorf("%s: b's smaller budget was not applied", test.protocol)
		}
	}
	all, dir := execute(t, loadText(t, text, "streams.a.split={folds=2}"))
	if records := jsonLines[results.Record](t, dir, "episodes.jsonl"); len(records) != 12 || all.Policies[1].Test.Episodes != 2 {
		t.Errorf("with folds in one stream, %d episodes were tested, want 10 and 2", len(records))
	}
	_, err := experiments.Prepare(t.Context(), loadText(t, text, "streams.c.seed=1", "streams.c.split={train='2-5'}"), experiments.Options{})
	wantError(t, err, "tests episode 2, which the other trains on")
}
