package experiments_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

// The tests register a stream and a learner, as a separate module would.
func init() {
	stream.Register(stream.Kind{Name: "toy", Load: loadToy})
	train.Register(train.Method{Name: "probe", Role: policy.LearnedRole, PerSeed: true, New: newProbe})
	train.Register(train.Method{Name: "labelled-probe", Role: policy.SupervisedRole, PerSeed: true, New: newProbe})
}

var toyLoads atomic.Int64

// loadToy makes ten episodes, called SEED-POSITION, of three facts and a question on each.
func loadToy(spec stream.Spec) (*stream.Data, error) {
	toyLoads.Add(1)
	data := new(stream.Data)
	for i := range 10 {
		ep := &stream.Episode{ID: fmt.Sprint(spec.Seed, "-", i)}
		things := []string{"bicycle", "kettle", "violin"}
		for _, thing := range things {
			ep.Events = append(ep.Events, stream.Event{ID: thing, Text: "My " + thing + " is" + strings.Repeat(" very", i%4) + " old."})
		}
		for at, thing := range things {
			ep.Events = append(ep.Events, stream.Event{ID: "q" + thing, Text: thing + "?", Question: &stream.Question{Evidence: []int{at}}})
		}
		data.Episodes = append(data.Episodes, ep)
	}
	return data, nil
}

// A probe plays a rule, claims a validation return, and notes what it was shown.
type probe struct {
	Rule   string  `json:"rule"`
	Claims float64 `json:"claims"`
	// Ballast is the bytes that a fit holds, to make a leak plain.
	Ballast int `json:"ballast"`
	fits    int
}

// A sighting is one call of a probe's Fit.
type sighting struct {
	train.Problem
	call     int
	episodes string // training, then validation, for each stream
}

var sightings struct {
	sync.Mutex
	all []sighting
}

func newProbe(table map[string]any) (train.Trainer, error) {
	p := &probe{Rule: "fifo"}
	return p, options.Decode(table, p)
}

func (p *probe) Fit(_ context.Context, problem train.Problem) (*train.Result, error) {
	p.fits++
	problem.Progress(1, 1)
	result := &train.Result{Spec: policy.Spec{Rule: p.Rule}, Search: policy.BM25, Validation: p.Claims}
	result.Curve = make([]train.Point, 1+p.Ballast/24)
	if p.Ballast > 0 {
		return result, nil
	}
	result.Validation += float64(problem.Seed%3) / 1000
	var seen []string
	for _, s := range problem.Streams {
		seen = append(seen, ids(s.Train)+" | "+ids(s.Validation))
	}
	sightings.Lock()
	defer sightings.Unlock()
	sightings.all = append(sightings.all, sighting{problem, p.fits, strings.Join(seen, "; ")})
	return result, nil
}

func ids(episodes []*env.Episode) string {
	var names []string
	for _, ep := range episodes {
		names = append(names, ep.ID)
	}
	return strings.Join(names, " ")
}

// takeSightings returns the sightings so far, and forgets them.
func takeSightings() (all []sighting) {
	all, sightings.all = sightings.all, nil
	return all
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v, want one with %q", err, words)
	}
}

func loadText(t testing.TB, text string, overrides ...string) *experiments.Config {
	t.Helper()
	path := filepath.Join(t.TempDir(), "test.toml")
	ok(t, os.WriteFile(path, []byte(text), 0o666))
	config, err := experiments.Load(path, overrides...)
	ok(t, err)
	return config
}

func prepare(t testing.TB, config *experiments.Config, o experiments.Options) *experiments.Run {
	t.Helper()
	if o.Out == "" {
		o.Out = t.TempDir()
	}
	run, err := experiments.Prepare(t.Context(), config, o)
	ok(t, err)
	return run
}

// execute runs a config on one worker, and returns its results and folder.
func execute(t *testing.T, config *experiments.Config) (*results.Results, string) {
	t.Helper()
	takeSightings()
	run := prepare(t, config, experiments.Options{Workers: 1})
	all, err := run.Execute(t.Context())
	ok(t, err)
	return all, run.Dir()
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	ok(t, err)
	return string(text)
}

func jsonLines[T any](t *testing.T, path ...string) (lines []T) {
	t.Helper()
	for text := range strings.Lines(fileText(t, path...)) {
		var line T
		ok(t, json.Unmarshal([]byte(text), &line))
		lines = append(lines, line)
	}
	return lines
}

func resultNames(all *results.Results) string {
	var names []string
	for _, s := range all.Policies {
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}
