package world

import (
	"slices"
	"testing"
)

func TestEveryWordingOfAGoalIsRead(t *testing.T) {
	for goal, want := range map[string]Goal{
		"put a cd in shelf.":                     {Thing: "cd", Destination: "shelf"},
		"put some cd on shelf.":                  {Thing: "cd", Destination: "shelf"},
		"put a hot egg in fridge.":               {Thing: "egg", Treatment: "heat", Destination: "fridge"},
		"cool some egg and put it in microwave.": {Thing: "egg", Treatment: "cool", Destination: "microwave"},
		"find two pen and put them in desk.":     {Thing: "pen", Two: true, Destination: "desk"},
		"put two pen in desk.":                   {Thing: "pen", Two: true, Destination: "desk"},
		"look at cd under the desklamp.":         {Thing: "cd", Lamp: "desklamp"},
		"examine the cd with the desklamp.":      {Thing: "cd", Lamp: "desklamp"},
		"leave the cellar.":                      {},
	} {
		if got := ReadGoal(goal); got != want {
			t.Errorf("%q is %+v, want %+v", goal, got, want)
		}
	}
}

func TestAFoldKeepsWhatTheGoalNeeds(t *testing.T) {
	goal := ReadGoal("look at cd under the desklamp.")
	for line, want := range map[string]string{
		"> go to desk 1\nYou arrive at loc 3. On the desk 1, you see a cd 2, a pen 1, and a desklamp 1. It rains.": "desk 1 has cd 2, desklamp 1.",
		"> open safe 1\nYou open the safe 1. The safe 1 is open. In it, you see nothing.":                          "safe 1 has no cd or desklamp.",
		"> go to safe 1\nYou arrive at loc 4. The safe 1 is closed.":                                               "The safe 1 is closed.",
		"> take cd 2 from desk 1\nYou pick up the cd 2 from the desk 1. It rains.":                                 "You pick up the cd 2 from the desk 1.",
		"> north\nA cellar. It is damp.":                                                                           "> north\nA cellar.",
	} {
		got := Fold(line, goal)
		if whole, short := Read(line), Read(got); got != want || whole.Place != short.Place || whole.Deed != short.Deed || whole.Shows("cd") != short.Shows("cd") {
			t.Errorf("%q folds to %q, which reads %+v; want %q", line, got, short, want)
		}
	}
}

var ways = []string{"go to desk 1", "go to shelf 1", "go to shelf 2", "go to sinkbasin 1"}

// choices returns the commands that the actor gives in a view, over many draws.
func choices(v View) (commands []string) {
	var actor Scripted
	for v.Luck = range 50 {
		commands = append(commands, actor.Act(&v).Command)
	}
	return slices.Compact(slices.Sorted(slices.Values(commands)))
}

func TestTheScriptedActorKnowsOnlyItsContext(t *testing.T) {
	holding := append(slices.Clone(ways), "examine mug 1")
	for name, c := range map[string]struct {
		View
		want []string
	}{
		"it guesses":            {View{Commands: ways}, ways},
		"it avoids the known":   {View{Commands: ways, Past: []string{"desk 1 has no mug.", "shelf 2 has no mug."}}, []string{ways[1], ways[3]}},
		"it goes by a sighting": {View{Commands: ways, Past: []string{"shelf 1 has mug 1."}, Lessons: []string{"desk 1 had mug."}}, ways[1:2]},
		"it follows a lesson":   {View{Commands: ways, Lessons: []string{"desk 1 had pen.", "shelf 2 had cd, mug."}}, ways[2:3]},
		"and a whole task's":    {View{Commands: ways, Lessons: []string{"put a mug in desk. Done in 4 steps: take mug 2 from shelf 2."}}, ways[2:3]},
		"then a like place":     {View{Commands: ways, Lessons: []string{"shelf 2 had mug."}, Past: []string{"shelf 2 has no mug."}}, ways[1:2]},
		"it delivers":           {View{Commands: holding, Past: []string{"You clean the mug 1 using the sinkbasin 1."}}, ways[:1]},
		"unless it forgot":      {View{Commands: holding}, ways[3:]},
	} {
		c.Goal = "put a clean mug in desk."
		if got := choices(c.View); !slices.Equal(got, c.want) {
			t.Errorf("%s: it gives %q, want %q", name, got, c.want)
		}
	}
}

func TestShuffledLessonsNameOnlyWrongPlaces(t *testing.T) {
	var log Log
	log.Start(ways)
	log.Add("go to shelf 2", true, Read("On the shelf 2, you see a pen 1, a mug 2, and a mug 1."))
	log.Add("take mug 9 from desk 1", false, Read("Nothing happens."))
	log.Add("take mug 1 from shelf 2", true, Read("You pick up the mug 1 from the shelf 2."))
	lessons := log.Lessons("put a mug in desk.", false, 0)
	if len(lessons) != 2 || lessons[0].Text != "shelf 2 had mug, pen." || lessons[1].Text != "put a mug in desk. Not done in 3 steps: take mug 1 from shelf 2." {
		t.Fatalf("the lessons are %+v", lessons)
	}
	for shuffle := range uint64(9) {
		for _, lesson := range log.Lessons("put a mug in desk.", false, shuffle+1) {
			if lead := Read(lesson.Text).Leads[0]; lead.Thing != "mug" || lead.Place == "shelf 2" || !slices.Contains(log.Places, lead.Place) {
				t.Errorf("shuffle %d gives %q", shuffle+1, lesson.Text)
			}
		}
	}
}
