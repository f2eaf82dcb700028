package stream

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/internal/world"
	"github.com/mempolicy/mempolicy/internal/world/house"
	"github.com/mempolicy/mempolicy/internal/world/python"
)

func init() {
	Register(Kind{Name: "alfworld", Summary: "ALFWorld's games; needs its Python package", Load: loadALFWorld})
}

// alfworldEngine is shared by the points of a sweep, which play the same games.
var alfworldEngine = python.New("mempolicy.alfworld:Games")

func loadALFWorld(spec Spec) (*Data, error) {
	o := struct {
		// Train is the folder of games to train on.
		Train string `json:"train"`
		// Validation is the folder of games to validate on.
		Validation string `json:"validation"`
		// Test is the folder of games to test on.
		Test string `json:"test"`
		// Real lists the parts that ALFWorld itself plays. The household engine stands in for it on the others.
		Real []string `json:"real"`
		dealing
	}{"valid_train", "valid_seen", "valid_unseen", []string{string(Test)}, dealing{25, questOptions{50, "shuffled"}}}
	if err := readOptions(spec, &o); err != nil {
		return nil, err
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	for _, part := range o.Real {
		if !slices.Contains(episodeParts, part) {
			return nil, options.Unknown("part in stream.options.real", part, episodeParts)
		}
	}
	if o.Test == o.Train || o.Test == o.Validation {
		return nil, fmt.Errorf("stream.options: the games of %s would be tested and also trained or chosen on; name another folder", o.Test)
	}
	data := new(Data)
	for i, folder := range []string{o.Train, o.Validation, o.Test} {
		part, isReal := episodeParts[i], slices.Contains(o.Real, episodeParts[i])
		events, unsolvable, err := readGames(filepath.Join(spec.Path, folder), isReal)
		if err != nil {
			return nil, fmt.Errorf("%w; stream.path names the folder json_2.1.1, which alfworld-download makes", err)
		}
		engine := "the household engine, in ALFWorld's place,"
		if isReal {
			engine = "ALFWorld"
		}
		data.Notes = append(data.Notes, fmt.Sprintf("%s: %s plays %d games, and %d that are not marked solvable are left out", folder, engine, len(events), unsolvable))
		data.Episodes = append(data.Episodes, o.deal(spec.Seed, Part(part), events)...)
	}
	return data, nil
}

func readGames(dir string, isReal bool) (events []Event, unsolvable int, err error) {
	files, _ := fs.Glob(os.DirFS(cmp.Or(dir, ".")), "*/*/game.tw-pddl") // the pattern is sound
	if len(files) == 0 {
		return nil, 0, fmt.Errorf("%s has no games", dir)
	}
	events = make([]Event, len(files))
	err = parallel.Each(context.Background(), len(files), func(_ context.Context, i int) (err error) {
		file := filepath.Join(dir, files[i])
		if events[i], err = readGame(file, filepath.ToSlash(filepath.Dir(files[i])), isReal); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		return nil
	})
	events = slices.DeleteFunc(events, func(e Event) bool { return e.Task == nil })
	return events, len(files) - len(events), err
}

// readGame returns no task for a game that cannot be solved.
func readGame(file, id string, isReal bool) (Event, error) {
	raw, err := os.ReadFile(file)
	if err != nil {
		return Event{}, err
	}
	var game struct {
		Grammar  string `json:"grammar"`
		Problem  string `json:"pddl_problem"`
		Solvable bool   `json:"solvable"`
	}
	if err := json.Unmarshal(raw, &game); err != nil || !game.Solvable {
		return Event{}, err
	}
	layout, err := house.FromALFWorld(game.Grammar, game.Problem)
	if err != nil {
		return Event{}, err
	}
	q := &Quest{Open: layout.Open, Version: hash.String(string(raw))}
	if isReal {
		q.Open = func() World { return world.WithMilestones(alfworldEngine.Open(file), layout.Goal) }
		q.Version++
	}
	return errand(id, layout.Goal, q), nil
}
