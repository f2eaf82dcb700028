// Package house is a text world of places and things, in ALFWorld's wording. Its
// layouts are generated, or read from ALFWorld's games.
package house

import (
	"context"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/world"
)

// A Layout is how a task begins. It never changes.
type Layout struct {
	Goal   string
	Places []Place
	// Noise, unless 0, picks a distracting sentence for each observation.
	Noise uint64
}

// A Place holds things, out of sight if it is closed.
type Place struct {
	Name   string
	Closed bool
	Things []string
}

// Open returns a world in which to play the layout.
func (l *Layout) Open() world.World {
	return world.WithMilestones(&room{Layout: l, goal: world.ReadGoal(l.Goal)}, l.Goal)
}

type room struct {
	*Layout
	goal    world.Goal
	places  []Place
	ways    []string // the command that goes to each place
	at      *Place   // nil at the start
	held    string
	treated map[string]string // the latest treatment of each thing
	won     bool
	steps   uint64

	commands []string
	effects  []func() string // of the commands after the ways
}

func (r *room) Reset(context.Context) (world.Observation, error) {
	*r = room{Layout: r.Layout, goal: r.goal, places: slices.Clone(r.Places), treated: map[string]string{}}
	var names []string
	for _, p := range r.places {
		names, r.ways = append(names, p.Name), append(r.ways, "go to "+p.Name)
	}
	return r.show("You are in the middle of a room. Around you are " + list(names) + "."), nil
}

func (r *room) Step(_ context.Context, command string) (world.Observation, error) {
	r.steps++
	switch i, ways := slices.Index(r.commands, command), len(r.commands)-len(r.effects); {
	case i < 0:
		return r.show("Nothing happens."), nil
	case i < ways:
		r.at = &r.places[slices.Index(r.ways, command)]
		return r.show("You arrive at " + r.at.Name + ". " + r.describe()), nil
	default:
		return r.show(r.effects[i-ways]()), nil
	}
}

func (r *room) show(text string) world.Observation {
	if r.Noise != 0 {
		text += " " + distractions[hash.Mix(r.Noise, r.steps)%uint64(len(distractions))]
	}
	r.commands, r.effects = append(make([]string, 0, len(r.ways)+12), r.ways...), r.effects[:0]
	if r.at != nil {
		here := slices.Index(r.ways, "go to "+r.at.Name)
		r.commands = slices.Delete(r.commands, here, here+1)
		r.offerHere()
	}
	o := world.Observation{Text: text, Commands: r.commands}
	if r.won {
		o.Progress = 1
	}
	return o
}

func (r *room) offer(command string, effect func() string) {
	r.commands, r.effects = append(r.commands, command), append(r.effects, effect)
}

func (r *room) offerHere() {
	p, held := r.at, r.held
	r.offer("examine "+p.Name, r.describe)
	if held != "" {
		r.offer("examine "+held, func() string { return "There is nothing special about " + held + "." })
		for treatment, appliance := range world.Appliances { // at most one is here
			if world.KindOf(p.Name) == appliance {
				r.offer(treatment+" "+held+" with "+p.Name, func() string {
					r.treated[held] = treatment
					return "You " + treatment + " the " + held + " using the " + p.Name + "."
				})
			}
		}
	}
	if p.Closed {
		r.offer("open "+p.Name, func() string {
			p.Closed = false
			return "You open the " + p.Name + ". " + r.describe()
		})
		return
	}
	if held != "" {
		r.offer("put "+held+" in/on "+p.Name, r.putDown)
	}
	for i, thing := range p.Things {
		if strings.HasSuffix(world.KindOf(thing), "lamp") {
			r.offer("use "+thing, func() string {
				r.won = world.KindOf(thing) == r.goal.Lamp && world.KindOf(held) == r.goal.Thing
				return "You turn on the " + thing + "."
			})
		} else if held == "" {
			r.offer("take "+thing+" from "+p.Name, func() string {
				r.held, p.Things = thing, slices.Concat(p.Things[:i], p.Things[i+1:])
				return "You pick up the " + thing + " from the " + p.Name + "."
			})
		}
	}
}

func (r *room) putDown() string {
	p, g, thing, ready := r.at, &r.goal, r.held, 0
	p.Things, r.held = append(slices.Clip(p.Things), thing), ""
	for _, t := range p.Things {
		if world.KindOf(t) == g.Thing && (g.Treatment == "" || r.treated[t] == g.Treatment) {
			ready++
		}
	}
	r.won = world.KindOf(p.Name) == g.Destination && (ready > 1 || ready == 1 && !g.Two)
	return "You put the " + thing + " in/on the " + p.Name + "."
}

func (r *room) describe() string {
	p := r.at
	switch i := slices.Index(r.ways, "go to "+p.Name); {
	case p.Closed:
		return "The " + p.Name + " is closed."
	case r.Places[i].Closed:
		return "The " + p.Name + " is open. In it, you see " + list(p.Things) + "."
	}
	return "On the " + p.Name + ", you see " + list(p.Things) + "."
}

func list(names []string) string {
	switch last := len(names) - 1; last {
	case -1:
		return "nothing"
	case 0:
		return "a " + names[0]
	default:
		return "a " + strings.Join(names[:last], ", a ") + ", and a " + names[last]
	}
}

var distractions = []string{
	"Rain taps against the window.",
	"A neighbour is practising the trumpet, badly.",
	"The floorboards creak under your feet.",
	"Somewhere a radio reads out the shipping forecast.",
	"A delivery van stops outside, and drives off again.",
	"The cat watches you from the doorway.",
	"It smells faintly of toast in here.",
	"Dust drifts through a patch of sunlight.",
}
