package bridge

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/report"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/policy"
)

// markFile says that a folder was written here, and so may be written again.
const markFile = ".scored"

// An entrant is outside code that joins the policies of a finished run. The
// joint results go to another folder, so that a run's stay those of its config.
type entrant struct {
	Run  string      `json:"run"`
	Out  string      `json:"out"`
	Name string      `json:"name"`
	Role policy.Role `json:"role"`

	arena  *arena
	title  string
	noText bool
	rivals []results.Record
	aside  []results.Summary // of the policies that play another stream
	played map[start]*env.Outcome
}

// check finds what would stop submit, before anything is trained.
func (e *entrant) check() error {
	roles := []string{string(policy.RuleRole), string(policy.LearnedRole), string(policy.SupervisedRole), string(policy.ReferenceRole)}
	if !slices.Contains(roles, string(e.Role)) {
		return options.Unknown("role", string(e.Role), roles)
	}
	if strings.TrimSpace(e.Name) == "" || len(e.Name) > 200 || strings.ContainsFunc(e.Name, unicode.IsControl) {
		return fmt.Errorf("name is %q; use one line of 1 to 200 bytes", e.Name)
	}
	run, err := results.Read(e.Run)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(run.Policies, func(s results.Summary) bool { return s.Policy == e.Name }) {
		return fmt.Errorf("%s has a policy called %q already; choose another name", e.Run, e.Name)
	}
	e.noText = run.NoText
	e.title, e.aside = run.Title, slices.DeleteFunc(run.Policies, func(s results.Summary) bool { return s.Stream == "" })
	for record, err := range results.ReadLines[results.Record](filepath.Join(e.Run, results.RecordsFile)) {
		if err != nil {
			return err
		}
		if record.Stream == "" {
			e.rivals = append(e.rivals, record)
		}
	}
	held, _ := os.ReadDir(e.Out) // if it cannot be read, enter says why
	if _, err := os.Stat(filepath.Join(e.Out, markFile)); err != nil && len(held) > 0 {
		return fmt.Errorf("%s holds files that scoring did not write; give out a new folder", e.Out)
	}
	return nil
}

// enter checks that the arena is the one that the rivals played in, and takes the folder.
func (e *entrant) enter(a *arena) error {
	e.arena, e.played = a, map[start]*env.Outcome{}
	if len(e.rivals) == 0 || e.rivals[0].DataHash != a.folds[0].Hash || e.rivals[0].Prices != a.rules.Reward {
		return fmt.Errorf("the data or the prices are no longer those that %s was run on; run it again", e.Run)
	}
	return cmp.Or(folder.Make(e.Out), atomicfile.WriteBytes(filepath.Join(e.Out, markFile), nil))
}

// keep notes the first play of a test episode, so that there is no second try.
func (e *entrant) keep(s start, outcome *env.Outcome) {
	if e != nil && s.Part == "test" && e.played[s] == nil {
		e.played[s] = outcome
	}
}

// gather wants every test episode under every seed.
func (e *entrant) gather() (records []results.Record, contexts []results.Context, err error) {
	for fold, part := range e.arena.folds {
		for _, seed := range e.arena.seeds {
			trial := results.Trial{Policy: e.Name, Role: e.Role, Fold: fold, Seed: seed, DataHash: part.Hash, Prices: e.arena.rules.Reward}
			for i, at := range part.Test {
				ep, outcome := part.Episodes[at], e.played[start{fold, "test", i, seed}]
				if outcome == nil {
					return nil, nil, fmt.Errorf("test episode %s has not been played to its end under seed %d", ep.ID, seed)
				}
				records = append(records, results.NewRecord(trial, outcome))
				for _, a := range outcome.Answers {
					contexts = append(contexts, results.NewContext(e.Name, seed, ep, &a))
				}
			}
		}
	}
	return records, contexts, nil
}

func (e *entrant) submit() error {
	if e == nil {
		return errors.New("the session was not opened for scoring")
	}
	records, contexts, err := e.gather()
	if err != nil {
		return err
	}
	summaries, err := results.Summarise(slices.Concat(e.rivals, records))
	if err != nil {
		return err
	}
	all, err := results.New(e.title, append(summaries, e.aside...))
	if err != nil {
		return err
	}
	all.NoText = e.noText
	text, err := all.Encode()
	if err != nil {
		return err
	}
	if err := errors.Join(
		extend(e, results.RecordsFile, records...), extend(e, folder.ContextsFile, contexts...),
		extend[any](e, results.CurvesFile), extend[any](e, results.TimelinesFile), extend[any](e, cases.File), extend[any](e, folder.ConfigFile),
	); err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(filepath.Join(e.Out, results.ResultsFile), text); err != nil {
		return err
	}
	return report.Build(e.Out)
}

// extend copies one of the run's files, if it has it, and adds lines of JSON.
func extend[T any](e *entrant, name string, lines ...T) error {
	from, err := os.Open(filepath.Join(e.Run, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer from.Close()
	return atomicfile.Write(filepath.Join(e.Out, name), func(w io.Writer) error {
		_, err := io.Copy(w, from)
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		for i := 0; i < len(lines) && err == nil; i++ {
			err = encoder.Encode(lines[i])
		}
		return err
	})
}
