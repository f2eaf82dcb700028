package stream

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/env/stream/internal/tasks"
	"github.com/mempolicy/mempolicy/internal/synth"
)

func toolsSpec(seed uint64, options map[string]any) Spec {
	return Spec{Kind: "tools", Seed: seed, Options: options}
}

func stepExamples(step Step) (examples []synth.Example) {
	for _, e := range step.Examples {
		examples = append(examples, synth.Example(e))
	}
	return examples
}

// solveTask searches for each step afresh. It reports whether every search found a program, and whether the answer is right.
func solveTask(task *Task, o synth.Options) (found, right bool) {
	row, applies := task.Input, true
	for _, step := range task.Steps {
		program, _, ok := synth.Search(stepExamples(step), o)
		if !ok {
			return false, false
		}
		output, ok := program.Run(row)
		row, applies = []string{output}, applies && ok
	}
	return true, applies && row[0] == task.Output
}

// checkFamiliesDisjoint records each family's part in parts, and fails if it already has another.
func checkFamiliesDisjoint(t *testing.T, data *Data, parts map[string]Part) {
	t.Helper()
	for _, episode := range data.Episodes {
		for _, e := range episode.Events {
			for family := range strings.SplitSeq(strings.TrimSuffix(e.Task.Family, " (changed)"), " > ") {
				if part, seen := parts[family]; episode.Part == "" || seen && part != episode.Part {
					t.Fatalf("%q is in %q and %q", family, part, episode.Part)
				}
				parts[family] = episode.Part
			}
		}
	}
}

func TestToolsRepeatsBySeedAndKeepsFamiliesApartAcrossSeeds(t *testing.T) {
	first, second := loadFixture(t, toolsSpec(1, nil)), loadFixture(t, toolsSpec(2, nil))
	if first.Hash == second.Hash || first.Hash != loadFixture(t, toolsSpec(1, nil)).Hash {
		t.Error("the stream is not a function of its seed")
	}
	if len(first.Episodes) != 56 || len(first.Episodes[0].Events) != 120 {
		t.Errorf("%d episodes of %d tasks", len(first.Episodes), len(first.Episodes[0].Events))
	}
	parts := map[string]Part{}
	checkFamiliesDisjoint(t, first, parts)
	checkFamiliesDisjoint(t, second, parts)
}

func TestToolsOrdersHoldTheSameTasks(t *testing.T) {
	var want []string
	for order, direction := range map[string]int{"shuffled": 0, "easy-first": 1, "hard-first": -1} {
		var got []string
		for _, episode := range loadFixture(t, toolsSpec(1, map[string]any{"order": order, "train": 4, "validation": 0, "test": 0})).Episodes {
			if !slices.IsSortedFunc(episode.Events, func(a, b Event) int { return direction * (a.Task.Difficulty - b.Task.Difficulty) }) {
				t.Errorf("%s is out of order", order)
			}
			seen := map[string]bool{}
			for _, e := range episode.Events {
				if seen[e.Task.Family] = true; seen[e.Task.Family+" (changed)"] {
					t.Errorf("%s: %q goes back to its old format", order, e.Task.Family)
				}
				got = append(got, fmt.Sprint(episode.ID, e.Text, *e.Task))
			}
		}
		if slices.Sort(got); want != nil && !slices.Equal(got, want) {
			t.Errorf("%s holds other tasks", order)
		}
		want = got
	}
}

func validationTasks(tb testing.TB, episodes int) *Data {
	tb.Helper()
	data, err := Load(toolsSpec(1, map[string]any{"train": 0, "validation": episodes, "test": 0}))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func TestToolsDifficultiesMeanWhatTheySay(t *testing.T) {
	var all, unaided, solved [tasks.Unsolvable + 1]float64
	overfitted, chains := 0, 0
	for _, episode := range validationTasks(t, 12).Episodes {
		for _, e := range episode.Events {
			d := e.Task.Difficulty
			all[d]++
			if _, right := solveTask(e.Task, synth.Options{Effort: synth.UnaidedEffort}); right {
				unaided[d]++
			}
			switch found, right := solveTask(e.Task, synth.Options{}); {
			case right:
				solved[d]++
				chains += min(1, len(e.Task.Steps)-1)
			case found:
				overfitted++
			}
		}
	}
	for d, want := range map[int]struct{ unaided, solved float64 }{
		tasks.Easy: {1, 1}, tasks.Moderate: {0, 1}, tasks.Costly: {0, 1}, tasks.Unsolvable: {0, 0},
	} {
		for _, gap := range []float64{unaided[d]/all[d] - want.unaided, solved[d]/all[d] - want.solved} {
			if all[d] == 0 || gap < -0.25 || gap > 0.25 {
				t.Errorf("difficulty %d: of %v tasks, %v solved unaided and %v in all", d, all[d], unaided[d], solved[d])
			}
		}
	}
	if overfitted == 0 || chains == 0 {
		t.Errorf("%d tasks overfitted and %d chains solved; want some of each", overfitted, chains)
	}
}

func TestToolsChangesOfFormatMakeToolsStale(t *testing.T) {
	stale := 0
	for _, episode := range validationTasks(t, 4).Episodes {
		built := map[string]*synth.Program{}
		for _, e := range episode.Events {
			examples := stepExamples(e.Task.Steps[0])
			family, changed := strings.CutSuffix(e.Task.Family, " (changed)")
			if !changed {
				built[family], _, _ = synth.Search(examples, synth.Options{})
			} else if built[family] != nil && !built[family].Fits(examples) {
				stale++
			}
		}
	}
	if stale < 10 {
		t.Errorf("only %d tasks met a stale tool", stale)
	}
}

func TestToolsRefusesBadOptions(t *testing.T) {
	checkRefused(t, toolsSpec(1, map[string]any{"order": "easy"}), "order", "easy-first")
	checkRefused(t, toolsSpec(1, map[string]any{"tasks": 0}), "tasks is 0")
	checkRefused(t, toolsSpec(1, map[string]any{"tasks": 1 << 30}), "over the limit")
	checkRefused(t, toolsSpec(1, map[string]any{"skew": -1}), "skew is -1")
	checkRefused(t, toolsSpec(1, map[string]any{"test": -1}), "0 or more")
	checkRefused(t, Spec{Kind: "tools", Path: "x"}, "remove the path")
}

// BenchmarkToolsSearch reports the time and effort of a search, with and without its own program's hints.
func BenchmarkToolsSearch(b *testing.B) {
	var examples [tasks.Unsolvable + 1][][]synth.Example
	for _, episode := range validationTasks(b, 8).Episodes {
		for _, e := range episode.Events {
			if len(e.Task.Steps) == 1 {
				examples[e.Task.Difficulty] = append(examples[e.Task.Difficulty], stepExamples(e.Task.Steps[0]))
			}
		}
	}
	for d := tasks.Easy; d <= tasks.Unsolvable; d++ {
		right := make([]synth.Options, len(examples[d]))
		for i, e := range examples[d] {
			if program, _, found := synth.Search(e, synth.Options{}); found {
				right[i].Hints = program.Hints()
			}
		}
		for i, options := range [][]synth.Options{make([]synth.Options, len(right)), right} {
			b.Run(fmt.Sprintf("difficulty=%d/hinted=%v", d, i == 1), func(b *testing.B) {
				effort := 0
				for n := 0; b.Loop(); n++ {
					_, spent, _ := synth.Search(examples[d][n%len(options)], options[n%len(options)])
					effort += spent
				}
				b.ReportMetric(float64(effort)/float64(b.N), "effort/op")
			})
		}
	}
}

func TestVariedEpisodesLeaveTheTestAndTheSplitAlone(t *testing.T) {
	load := func(varied float64) []*Episode {
		return loadFixture(t, toolsSpec(0, settings{"train": 12, "validation": 0, "test": 6, "tasks": 60, "varied": varied})).Episodes
	}
	usual, varied := load(0), load(1)
	if !reflect.DeepEqual(usual[12:], varied[12:]) {
		t.Error("the test episodes differ")
	}
	tested, examples, silent := map[string]bool{}, map[int]bool{}, 0
	for _, episode := range varied[12:] {
		for _, e := range episode.Events {
			tested[e.Task.Family] = true
		}
	}
	for _, episode := range varied[:12] {
		if episode.Events[0].Text == "" {
			silent++
		}
		for _, e := range episode.Events {
			if examples[len(e.Task.Steps[0].Examples)] = true; tested[e.Task.Family] {
				t.Errorf("%q is trained on and tested", e.Task.Family)
			}
		}
	}
	if silent == 0 || silent == 12 || len(examples) != 4 {
		t.Errorf("%d of 12 episodes have no requests, and the counts of examples are %v", silent, examples)
	}
	checkRefused(t, toolsSpec(0, settings{"varied": 2}), "varied")
}
