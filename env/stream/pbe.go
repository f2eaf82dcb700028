package stream

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
	"github.com/mempolicy/mempolicy/env/stream/internal/tasks"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

func init() {
	Register(Kind{Name: "pbe", Summary: "PROSE benchmarks: text transformations given by examples", Load: loadPBE})
}

const (
	pbeSpecFile  = "spec.json"
	pbeFirstFive = "first-five"
	// pbeShown is the most examples that an event shows.
	pbeShown = 5
	// pbeRecurring is the most benchmark tasks in an episode of the stream protocol.
	pbeRecurring = 16
)

var pbeProtocols = []string{"stream", pbeFirstFive}

// A pbeTask is one folder of the benchmark.
type pbeTask struct {
	name, family string
	rows         []Example
}

func loadPBE(spec Spec) (*Data, error) {
	o := struct {
		taskOptions
		// Protocol is "stream" for episodes in which tasks recur, or "first-five" for one test episode for each task.
		Protocol string `json:"protocol"`
	}{taskOptions{Train: 16, Validation: 4, Test: 8, Tasks: 120, Skew: 1}, pbeProtocols[0]}
	if err := readOptions(spec, &o); err != nil {
		return nil, err
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	if !slices.Contains(pbeProtocols, o.Protocol) {
		return nil, options.Unknown("stream.options.protocol", o.Protocol, pbeProtocols)
	}
	var tally noteTally
	all, err := readPBE(spec, &tally)
	if err != nil {
		return nil, err
	}
	data := &Data{Notes: tally.notes("pbe")}
	if o.Protocol == pbeFirstFive {
		for _, task := range all {
			data.Episodes = append(data.Episodes, task.firstFive())
		}
		return data, nil
	}
	parts := dealPBE(all)
	for part, members := range parts {
		if len(members) == 0 {
			data.Notes = append(data.Notes, fmt.Sprintf("pbe: there are too few families for %s episodes", episodeParts[part]))
		}
	}
	data.Episodes = o.episodes(spec.Seed, func(r *rand.Rand, part tasks.Part) []Event {
		return recurringPBE(r, parts[part], o.taskOptions)
	})
	return data, nil
}

// pbeFolders lists the tasks' folders by name. The path may also be one task, or the folder above the tasks'.
func pbeFolders(spec Spec) ([]string, error) {
	info, err := statBenchmark(spec)
	if err != nil {
		return nil, err
	}
	root := spec.Path
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; give the folder of a task, or of several, such as pbe/Transformation.Text", root)
	}
	for _, pattern := range []string{"", "*/", "Transformation.Text/*/"} {
		found, _ := fs.Glob(os.DirFS(root), pattern+pbeSpecFile) // it fails only on a malformed pattern
		for i, name := range found {
			found[i] = filepath.Join(root, filepath.Dir(name))
		}
		if len(found) > 0 {
			return found, nil
		}
	}
	return nil, notDownloaded("pbe", root+" holds no folder with a "+pbeSpecFile)
}

func readPBE(spec Spec, tally *noteTally) ([]pbeTask, error) {
	folders, err := pbeFolders(spec)
	if err != nil {
		return nil, err
	}
	var all []pbeTask
	for _, folder := range folders {
		rows, err := readPBERows(filepath.Join(folder, pbeSpecFile), tally)
		if err != nil {
			return nil, err
		}
		if len(rows) < 2 {
			tally.add("tasks left out because they have no row to ask beside an example")
			continue
		}
		name := filepath.Base(folder)
		family, _, _ := strings.Cut(name, ".")
		all = append(all, pbeTask{name, family, rows})
	}
	if len(all) == 0 {
		return nil, errors.New(spec.Path + ` has no task with two or more "Examples"; add some`)
	}
	return all, nil
}

func readPBERows(path string, tally *noteTally) ([]Example, error) {
	var file struct {
		Examples []struct {
			Input  []jsonfile.Scalar
			Output *jsonfile.Scalar
		}
	}
	if err := jsonfile.Read(path, &file); err != nil {
		return nil, err
	}
	rows := make([]Example, len(file.Examples))
	for i, example := range file.Examples {
		if len(example.Input) == 0 {
			return nil, fmt.Errorf(`%s: example %d has no "Input"; give it a list of columns`, path, i+1)
		}
		for _, column := range example.Input {
			rows[i].Input = append(rows[i].Input, string(column))
		}
		if example.Output == nil {
			tally.add("null outputs read as empty text")
		} else {
			rows[i].Output = string(*example.Output)
		}
	}
	return rows, nil
}

// ask returns the event that shows some examples and asks a row. It has no text, since names give the family away.
func (t pbeTask) ask(id string, shown []Example, row int) Event {
	return Event{ID: id, Role: "user", Task: &Task{
		Steps: []Step{{Examples: shown}}, Input: t.rows[row].Input, Output: t.rows[row].Output, Family: t.family,
	}}
}

func (t pbeTask) shown() int { return min(pbeShown, len(t.rows)-1) }

func (t pbeTask) firstFive() *Episode {
	episode := &Episode{ID: t.name, Part: Test}
	for row := t.shown(); row < len(t.rows); row++ {
		episode.Events = append(episode.Events, t.ask(fmt.Sprintf("%s:%d", t.name, row), slices.Clip(t.rows[:t.shown()]), row))
	}
	return episode
}

// dealPBE gives whole families to the parts in turn, largest first, so that the large ones are spread out.
func dealPBE(all []pbeTask) (parts [3][]pbeTask) {
	families := map[string][]pbeTask{}
	for _, task := range all {
		families[task.family] = append(families[task.family], task)
	}
	names := slices.Sorted(maps.Keys(families))
	slices.SortStableFunc(names, func(a, b string) int { return len(families[b]) - len(families[a]) })
	turns := []tasks.Part{tasks.Train, tasks.Test, tasks.Validation}
	if len(names) == 1 {
		turns = turns[1:] // one family can only be tested
	}
	for i, name := range names {
		part := turns[i%len(turns)]
		parts[part] = append(parts[part], families[name]...)
	}
	return parts
}

// recurringPBE draws events from a few of the tasks, with skewed frequency.
func recurringPBE(r *rand.Rand, from []pbeTask, o taskOptions) []Event {
	if len(from) == 0 {
		return nil
	}
	byRank := r.Perm(len(from))
	rank := tasks.Zipf(min(len(from), pbeRecurring), o.Skew)
	events := make([]Event, o.Tasks)
	for i := range events {
		task := from[byRank[rank(r)]]
		rows := r.Perm(len(task.rows))
		shown := make([]Example, task.shown())
		for j := range shown {
			shown[j] = task.rows[rows[j+1]]
		}
		events[i] = task.ask(fmt.Sprintf("%d:%s:%d", i, task.name, rows[0]), shown, rows[0])
	}
	return events
}
