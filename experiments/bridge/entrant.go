package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train"
)

// markFile says that a folder was written here, and so may be written again.
const markFile = ".scored"

var errNotScoring = errors.New("the session was not opened for scoring")

// An entrant is outside code that joins the policies of a finished run, at one
// point of its sweep after another. The joint results go to another folder, so
// that a run's stay those of its config.
type entrant struct {
	Run  string      `json:"run"`
	Out  string      `json:"out"`
	Name string      `json:"name"`
	Role policy.Role `json:"role"`

	run    *results.Results
	rivals map[string][]results.Record // by group, on the main stream
	points []config.Point              // those left, of which the first is being played
	fixed  []override                  // at every point
	arena  *arena
	played map[start]*env.Outcome
	joint  joint
}

// A curve is the learning curve of one fold and seed.
type curve struct {
	Fold   int           `json:"fold"`
	Seed   uint64        `json:"seed"`
	Points []train.Point `json:"points"`
}

func checkLabel(name string, role policy.Role) error {
	roles := []string{string(policy.RuleRole), string(policy.LearnedRole), string(policy.SupervisedRole), string(policy.ReferenceRole)}
	if !slices.Contains(roles, string(role)) {
		return options.Unknown("role", string(role), roles)
	}
	if strings.TrimSpace(name) == "" || len(name) > 200 || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("name is %q; use one line of 1 to 200 bytes", name)
	}
	return nil
}

// check finds what would stop submit, before anything is trained.
func (e *entrant) check() (err error) {
	if err := checkLabel(e.Name, e.Role); err != nil {
		return err
	}
	if e.run, err = results.Read(e.Run); err != nil {
		return err
	}
	if slices.ContainsFunc(e.run.Policies, func(s results.Summary) bool { return s.Policy == e.Name }) {
		return fmt.Errorf("%s has a policy called %q already; choose another name", e.Run, e.Name)
	}
	e.rivals = map[string][]results.Record{}
	for record, err := range results.ReadLines[results.Record](filepath.Join(e.Run, results.RecordsFile)) {
		if err != nil {
			return err
		}
		if record.Stream == "" {
			e.rivals[record.Extend("")] = append(e.rivals[record.Extend("")], record)
		}
	}
	held, _ := os.ReadDir(e.Out) // if it cannot be read, enter says why
	if _, err := os.Stat(filepath.Join(e.Out, markFile)); err != nil && len(held) > 0 {
		return fmt.Errorf("%s holds files that scoring did not write; give out a new folder", e.Out)
	}
	return e.findPoints()
}

func (e *entrant) configFile() string { return filepath.Join(e.Run, folder.ConfigFile) }

func (e *entrant) findPoints() error {
	doc, err := config.Open(e.configFile())
	if err != nil {
		return err
	}
	if !doc.Has("agent", "parts") { // the run is from before parts, and its policies had whole messages
		e.fixed = []override{{"agent.parts", false}}
	}
	e.points, err = doc.Sweep()
	for i := 0; i < len(e.points) && err == nil; i++ {
		_, err = openPlayable(e.configFile(), e.overridesAt(i))
	}
	return err
}

func (e *entrant) overridesAt(point int) []override {
	overrides := append([]override{}, e.fixed...)
	for _, s := range e.points[point] {
		overrides = append(overrides, override(s))
	}
	return overrides
}

func (e *entrant) group() (g results.Group) {
	for _, s := range e.points[0] {
		g.Point = append(g.Point, results.Setting{Key: s.Key, Value: config.Text(s.Value)})
	}
	return g
}

// enter makes the arena of the first point left, checks that it is the one that the rivals played in, and takes the folder.
func (e *entrant) enter(ctx context.Context) (*arena, error) {
	a, err := newArena(ctx, e.configFile(), e.overridesAt(0))
	if err != nil {
		return nil, err
	}
	e.arena, e.played = a, map[start]*env.Outcome{}
	if rivals := e.rivals[e.group().Extend("")]; len(rivals) == 0 || rivals[0].DataHash != a.folds[0].Hash || rivals[0].Prices != a.rules.Reward {
		return nil, fmt.Errorf("the data or the prices are no longer those that %s was run on; run it again", e.Run)
	}
	return a, cmp.Or(folder.Make(e.Out), atomicfile.WriteBytes(filepath.Join(e.Out, markFile), nil))
}

// keep notes the first play of a test episode, so that there is no second try.
func (e *entrant) keep(s start, outcome *env.Outcome) {
	if e != nil && s.Part == "test" && e.played[s] == nil {
		e.played[s] = outcome
	}
}

// keepFile notes a policy file, and how it played the test episodes of its fold and seed.
func (e *entrant) keepFile(f *policy.File, tested []*env.Outcome) {
	fold, seed, name := f.Origin.Fold, f.Origin.Seed, e.group().Extend(e.Name)
	for i, outcome := range tested {
		e.keep(start{fold, "test", i, seed}, outcome)
	}
	saved := folder.SavedPolicy{Name: name, Policy: e.Name, Results: []string{name}, Fold: fold, Seed: seed, Validation: f.Origin.ValidationReturn}
	saved.Place()
	e.joint.index, e.joint.files = append(e.joint.index, saved), append(e.joint.files, f)
}

func (e *entrant) trial(fold int, seed uint64) results.Trial {
	return results.Trial{
		Policy: e.Name, Role: e.Role, Group: e.group(), Fold: fold, Seed: seed, DataHash: e.arena.folds[fold].Hash, Prices: e.arena.rules.Reward,
	}
}

// gather wants every test episode under every seed.
func (e *entrant) gather() (records []results.Record, contexts []results.Context, err error) {
	for fold, part := range e.arena.folds {
		for _, seed := range e.arena.seeds {
			trial := e.trial(fold, seed)
			for i, at := range part.Test {
				ep, outcome := part.Episodes[at], e.played[start{fold, "test", i, seed}]
				if outcome == nil {
					return nil, nil, fmt.Errorf("test episode %s has not been played to its end under seed %d", ep.ID, seed)
				}
				records = append(records, results.NewRecord(trial, outcome))
				for _, a := range outcome.Answers {
					contexts = append(contexts, folder.NewContext(trial.Name(), seed, ep, &a))
				}
			}
		}
	}
	return records, contexts, nil
}

// submit ends a point, and after the last writes the folder.
func (e *entrant) submit(curves []curve) error {
	if e == nil || len(e.points) == 0 {
		return errNotScoring
	}
	records, contexts, err := e.gather()
	if err != nil {
		return err
	}
	summaries, err := results.Summarise(slices.Concat(e.rivals[e.group().Extend("")], records))
	for _, c := range curves {
		err = cmp.Or(err, options.InRange("fold", c.Fold, 0, len(e.arena.folds)-1))
	}
	if err != nil {
		return err
	}
	j := &e.joint
	for _, c := range curves {
		j.curves = append(j.curves, results.Curve{Trial: e.trial(c.Fold, c.Seed), Points: c.Points})
	}
	j.summaries, j.records, j.contexts = append(j.summaries, summaries...), append(j.records, records...), append(j.contexts, contexts...)
	if e.points = e.points[1:]; len(e.points) > 0 {
		return nil
	}
	return j.write(e.run, e.Run, e.Out)
}
