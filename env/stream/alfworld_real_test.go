package stream

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/internal/world"
)

// search looks into a place, and returns its things in order and the steps that it took.
func search(t *testing.T, w World, at *Observation, place string) (things []string, steps int) {
	t.Helper()
	for _, verb := range []string{"go to ", "examine ", "open "} {
		if steps > 0 && verb == "examine " || !slices.Contains(at.Commands, verb+place) {
			continue
		}
		var err error
		if *at, err = w.Step(t.Context(), verb+place); err != nil {
			t.Fatal(err)
		}
		steps++
	}
	if note := world.Read(at.Text); note.Place == place {
		return slices.Sorted(slices.Values(note.Things)), steps
	}
	t.Fatalf("a search of %s ended in %q", place, at.Text)
	return nil, 0
}

func TestRealALFWorldHasWhatItsStandInHas(t *testing.T) {
	if os.Getenv("MEMPOLICY_SLOW") == "" || os.Getenv("MEMPOLICY_DATA") == "" || os.Getenv("MEMPOLICY_PYTHON") == "" {
		t.Skip("needs MEMPOLICY_SLOW, MEMPOLICY_DATA, and ALFWorld in MEMPOLICY_PYTHON")
	}
	dir := filepath.Join(os.Getenv("MEMPOLICY_DATA"), "alfworld/json_2.1.1/valid_seen")
	games, _, err := readGames(dir, true)
	standIns, _, _ := readGames(dir, false)
	if err != nil || len(games) != 140 {
		t.Fatalf("read %d games: %v", len(games), err)
	}
	for i := 0; i < len(games); i += 12 {
		game, standIn := games[i].Task.Quest.Open(), standIns[i].Task.Quest.Open()
		theirs, err := game.Reset(t.Context())
		ours, _ := standIn.Reset(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var log world.Log
		log.Start(theirs.Commands)
		for _, place := range log.Places {
			want, wantSteps := search(t, game, &theirs, place)
			if got, steps := search(t, standIn, &ours, place); !slices.Equal(got, want) || steps != wantSteps {
				t.Errorf("%s: the stand-in's %s has %q after %d steps, and ALFWorld's %q after %d", games[i].ID, place, got, steps, want, wantSteps)
			}
		}

		var actor world.Scripted
		seen, _ := game.Reset(t.Context())
		view := world.View{Goal: games[i].Text, Latest: seen.Text}
		for ; seen.Progress < 1 && view.Luck < 150; view.Luck++ {
			view.Commands = seen.Commands
			command := actor.Act(&view).Command
			if seen, err = game.Step(t.Context(), command); err != nil {
				t.Fatal(err)
			}
			view.Past, view.Latest = append(view.Past, view.Latest), world.Line(command, seen.Text)
		}
		if seen.Progress < 1 {
			t.Errorf("%s: the scripted actor forgot nothing, and still ended in %q", games[i].ID, view.Past[len(view.Past)-4:])
		}
	}
}
