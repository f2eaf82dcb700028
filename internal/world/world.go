// Package world defines text worlds, reads the wording that they share with
// ALFWorld, and has the scripted actor, which knows nothing but text.
package world

import "context"

// A World is one task in a text world. The same commands after a Reset always
// give the same observations. It is for one goroutine at a time.
type World interface {
	// Reset starts the task afresh.
	Reset(ctx context.Context) (Observation, error)
	// Step carries out a command. One that is not admissible is no error: the world says that it failed.
	Step(ctx context.Context, command string) (Observation, error)
}

// An Observation is what a world shows after a command.
type Observation struct {
	Text string `json:"text"`
	// Commands are those admissible now. With none, the task is over.
	Commands []string `json:"commands"`
	// Progress is from 0 to 1, at which the task is won. No actor or policy sees it.
	Progress float64 `json:"progress"`
}

// A Sighting puts a kind of thing, such as "mug", at a place, such as "shelf 2".
type Sighting struct{ Thing, Place string }

// A View is all that an actor knows when it chooses a command.
type View struct {
	Goal    string
	Lessons []string
	// Past is the working memory, oldest first, and Latest the observation to act on.
	Past     []string
	Latest   string
	Commands []string
	// Luck differs at each step, and decides where the scripted actor guesses.
	Luck uint64
}

// WithMilestones gives a world that knows only whether it is won a finer progress: the share
// of the goal's milestones that were reached. They are taking a thing, treating it, and putting it down.
func WithMilestones(w World, goal string) World {
	return &milestones{World: w, goal: ReadGoal(goal)}
}

type milestones struct {
	World
	goal    Goal
	reached map[Deed]bool
}

func (m *milestones) Reset(ctx context.Context) (Observation, error) {
	m.reached = map[Deed]bool{}
	return m.World.Reset(ctx)
}

func (m *milestones) Step(ctx context.Context, command string) (Observation, error) {
	o, err := m.World.Step(ctx, command)
	g, d := &m.goal, Read(Line(command, o.Text)).Deed
	if KindOf(d.Thing) == g.Thing && (d.Verb == take || d.Verb == g.Treatment || d.Verb == put && g.Two && KindOf(d.Place) == g.Destination) {
		if d.Place = ""; !g.Two || d.Verb == put {
			d.Thing = ""
		}
		m.reached[d] = true
	}
	if all := g.Milestones(); o.Progress < 1 {
		o.Progress = float64(min(len(m.reached), all-1)) / float64(all)
	}
	return o, err
}
