package experiments_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func TestEveryPointOfASweepIsReported(t *testing.T) {
	toyLoads.Store(0)
	all, dir := execute(t, loadText(t, toyConfig+`policy = [{name = "probe"}]
sweep.budget.memory = [1, 100]`))
	if resultNames(all) != "probe[budget.memory=1] probe[budget.memory=100]" || all.Policies[0].Test.Success != 0 || all.Policies[1].Test.Success != 1 {
		t.Errorf("got %+v", all.Policies)
	}
	if loads := toyLoads.Load(); loads != 1 {
		t.Errorf("the data was loaded %d times", loads)
	}
	_, err := experiments.Export(dir, "probe")
	wantError(t, err, "2 versions")
	if f, err := experiments.Export(dir, "probe[budget.memory=100]"); err != nil || f.Settings.Memory != 100 {
		t.Errorf("exported %+v, %v", f, err)
	}
}

// The candidate that is best on validation plays none, which is worst on test.
const searchConfig = toyConfig + `
policy = [{name = "probe"}, {name = "pupil", kind = "probe", start = "probe"}, {name = "fifo"}]
search.policy.probe.rule = ["none", "fifo"]
search.policy.probe.claims = [0.1, 0.9, 0.5]
`

func TestOnlyASearchsWinnerIsTested(t *testing.T) {
	all, dir := execute(t, loadText(t, searchConfig))
	f, err := experiments.Export(dir, "probe")
	if err != nil || f.Origin.Options["claims"] != 0.9 || all.Policies[0].Test.Success != 0 {
		t.Errorf("the winner is %+v, %v", f, err)
	}
	seen := takeSightings()
	if len(seen) != 14 || seen[13].Start.Rule != "none" {
		t.Errorf("%d fits; want 12 candidates, then 2 that start from the winner", len(seen))
	}
	if files, _ := filepath.Glob(filepath.Join(dir, "trials", "*")); len(files) != 15+5 {
		t.Errorf("%d trial files; want 15 fits and 5 tests", len(files))
	}
	if lines := jsonLines[struct{ Chosen bool }](t, dir, "search.jsonl"); len(lines) != 6 || !lines[2].Chosen || lines[3].Chosen {
		t.Errorf("search.jsonl has %v", lines)
	}
}

func TestShardsGatherTheSameResults(t *testing.T) {
	_, whole := execute(t, loadText(t, searchConfig))
	dir := t.TempDir()
	for turn, index := range []int{2, 0, 1} {
		takeSightings()
		run := prepare(t, loadText(t, searchConfig), experiments.Options{Out: dir})
		if turn == 0 {
			_, err := run.ExecuteShard(t.Context(), experiments.Shard{Count: 1, Stage: 2})
			wantError(t, err, "finish those first")
		}
		all, err := run.ExecuteShard(t.Context(), experiments.Shard{Index: index, Count: 3})
		ok(t, err)
		if fits := len(takeSightings()); (all != nil) != (turn == 2) || fits < 3 || fits > 7 {
			t.Errorf("shard %d made %d of 14 fits, and gathered: %v", index, fits, all != nil)
		}
	}
	if fileText(t, dir, results.ResultsFile) != fileText(t, whole, results.ResultsFile) {
		t.Error("the shards gave other results")
	}
}

// BenchmarkSweepMemory reports the most live heap during a search and a sweep of
// each size. Every fit holds 48 KB, so keeping 1,000 of them would take 48 MB.
func BenchmarkSweepMemory(b *testing.B) {
	for _, section := range []string{"search", "sweep"} {
		for _, trials := range []int{100, 1000} {
			b.Run(fmt.Sprint(section, "/", trials), func(b *testing.B) {
				var peak uint64
				measure := func(p experiments.Progress) {
					if p.Done%25 == 0 {
						var stats runtime.MemStats
						runtime.GC()
						runtime.ReadMemStats(&stats)
						peak = max(peak, stats.HeapAlloc)
					}
				}
				config := loadText(b, toyConfig+`policy = [{name = "probe", ballast = 48000}]`,
					"seeds=[1]", fmt.Sprintf("%s.policy.probe.claims={from=0.0, to=1.0, steps=%d}", section, trials))
				toyLoads.Store(0)
				for b.Loop() {
					_, err := prepare(b, config, experiments.Options{Progress: measure}).Execute(b.Context())
					ok(b, err)
				}
				b.ReportMetric(float64(peak)/1e6, "live-MB")
				b.ReportMetric(float64(toyLoads.Load())/float64(b.N), "loads/op")
			})
		}
	}
}

const asideConfig = toyConfig + `streams = [{name = "other", kind = "toy", seed = 7}]
policy = [{name = "probe"}, {name = "second", kind = "probe", stream = "other"}]
`

func TestAPolicyPlaysOnlyTheStreamThatItNames(t *testing.T) {
	all, dir := execute(t, loadText(t, asideConfig))
	if got := resultNames(all); got != "probe second@other" {
		t.Errorf("the results are %q", got)
	}
	fits := map[string]int{}
	for _, s := range takeSightings() {
		fits[fmt.Sprint(len(s.Streams), " of seed ", s.episodes[:1])]++
	}
	if fits["1 of seed 0"] != 2 || fits["1 of seed 7"] != 2 {
		t.Errorf("the fits saw %v", fits)
	}
	if f, err := experiments.Export(dir, "second"); err != nil || f.Origin.Stream != "other" {
		t.Errorf("exported %+v, %v", f, err)
	}
	for override, words := range map[string]string{
		"policy.second.stream=othr": `did you mean "other"?`,
		"policy.second.stream=":     `no policy is tested on "other"`,
		"policy.second.start=probe": "plays another stream",
		"streams=":                  "beside a [stream]",
	} {
		_, err := experiments.Prepare(t.Context(), loadText(t, asideConfig, override), experiments.Options{Out: t.TempDir()})
		wantError(t, err, words)
	}
}

func TestOverlapBetweenStreamsIsFoundByContent(t *testing.T) {
	const two = `policy = [{name = "fifo"}]
streams = [
	{name = "a", kind = "toy", split.test = "0-4"},
	{name = "b", kind = "toy", path = ".", split.test = "5-9"},
]`
	_, err := experiments.Prepare(t.Context(), loadText(t, two), experiments.Options{Out: t.TempDir()})
	wantError(t, err, "which the other trains on")
}

func TestTooManyTrialsAreCountedAndNotListed(t *testing.T) {
	const policies = `policy = [{name = "probe"}, {name = "fifo"}]` + "\n" // one has a trial for each of two seeds
	for table, words := range map[string]string{
		`sweep = {"budget.memory" = {from = 1, to = 90000, steps = 90000}}`: "about 270000 trials",
		`sweep = {"policy.probe.claims" = {from = 1, to = 50001, steps = 50001}, "budget.memory" = [9]}
search = {"policy.probe.ballast" = [1, 2]}`: "about 300007 trials",
	} {
		_, err := experiments.Prepare(t.Context(), loadText(t, toyConfig+policies+table), experiments.Options{Out: t.TempDir()})
		wantError(t, err, words)
	}
}

func TestABaselineAcrossASweep(t *testing.T) {
	const text = toyConfig + `policy = [{name = "probe"}, {name = "fifo"}]
sweep = {"budget.memory" = [8, 64]}`
	all, _ := execute(t, loadText(t, text, "baseline=budget.memory=64"))
	if v := all.Policies[1].VersusBaseline; v.Against != "fifo[budget.memory=64]" || v.Return.Value >= 0 || all.Policies[3].VersusBaseline != nil {
		t.Errorf("%s: %+v", all.Policies[1].Name, v)
	}
	takeSightings()
	_, err := experiments.Prepare(t.Context(), loadText(t, text, "baseline=lru"), experiments.Options{Out: t.TempDir()})
	wantError(t, err, `the baseline "lru" is not among the results`)
}
