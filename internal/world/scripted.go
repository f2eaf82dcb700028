package world

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/hash"
)

// A Move is the scripted actor's command, and what it owes to its context.
type Move struct {
	Command string
	// Spared has, for each line of View.Past, the steps that it is expected to spare this move.
	Spared []float32
	// Lesson is the first that leads to where the command goes, or −1. Tries is then what is
	// looked for there, and Search the steps that finding it by guessing is expected to take.
	Lesson int
	Tries  Sighting
	Search float32
}

// visit is the usual number of steps to search a place, since some must be opened.
const visit = 1.5

// A Scripted actor knows how to reach each kind of Goal, but not where anything is. Its fields
// are only room: it carries nothing from one move to the next. The zero value is ready.
type Scripted struct {
	view     *View
	goal     Goal
	move     Move
	places   []string
	searched []*Note  // by place: its latest sight, or nil
	lines    []int    // by place: where in the view that is
	moved    []string // the things that are no longer where they were seen
}

// Act chooses a command. The move is valid until the next call. Where it does not know the goal
// or sees no way to it, it takes any admissible command, of which there must be one.
func (s *Scripted) Act(v *View) *Move {
	s.view, s.goal = v, ReadGoal(v.Goal)
	s.findPlaces()
	s.move = Move{Lesson: -1, Spared: zeros(s.move.Spared, len(v.Past)+1)}
	if s.goal.Thing != "" && len(s.places) > 0 {
		s.move.Command = s.pursue()
	}
	if s.move.Command == "" {
		s.move.Command = v.Commands[v.Luck%uint64(len(v.Commands))]
	}
	s.move.Spared = s.move.Spared[:len(v.Past)]
	return &s.move
}

// findPlaces lists, in a steady order, the places that it can go to and those at hand, which it can examine.
func (s *Scripted) findPlaces() {
	s.places = placesIn(s.places, s.view.Commands)
	for _, command := range s.view.Commands {
		if place, examines := strings.CutPrefix(command, examine); examines && KindOf(place) != s.goal.Thing && !s.canTake(place) {
			s.places = append(s.places, place)
		}
	}
	slices.Sort(s.places)
	s.places = slices.Compact(s.places)
}

func (s *Scripted) canTake(thing string) bool {
	prefix := "take " + thing + " "
	return slices.ContainsFunc(s.view.Commands, func(command string) bool { return strings.HasPrefix(command, prefix) })
}

// reach goes to a place, or looks at it if it is at hand.
func (s *Scripted) reach(place string) string { return s.admissible(goTo+place, examine+place) }

func zeros[T any](room []T, n int) []T { return append(room[:0], make([]T, n)...) }

// recall reads the observations, and returns the place among them of the goal's treatment, or −1.
func (s *Scripted) recall() (treated int) {
	s.searched, s.lines, s.moved, treated = zeros(s.searched, len(s.places)), zeros(s.lines, len(s.places)), s.moved[:0], -1
	for line, text := range append(s.view.Past, s.view.Latest) {
		switch n := Read(text); {
		case n.Place != "":
			if at := slices.Index(s.places, n.Place); at >= 0 {
				s.searched[at], s.lines[at] = n, line
			}
		case n.Deed.Verb == take || n.Deed.Verb == put:
			s.moved = append(s.moved, n.Deed.Thing)
		case n.Deed.Verb == s.goal.Treatment && KindOf(n.Deed.Thing) == s.goal.Thing:
			treated = line
		}
	}
	return treated
}

func (s *Scripted) pursue() string {
	g, treated := &s.goal, s.recall()
	destination := s.first(g.Destination)
	if !s.holds() {
		delivered := ""
		if g.Two {
			delivered = destination
		}
		if command := s.offered(take, g.Thing, func(from string) bool { return from != delivered }); command != "" {
			return command
		}
		return s.seek(g.Thing, delivered)
	}
	anywhere := func(string) bool { return true }
	switch {
	case g.Lamp != "":
		if command := s.offered("use", g.Lamp, anywhere); command != "" {
			return command
		}
		return s.seek(g.Lamp, "")
	case g.Treatment != "" && treated < 0:
		if command := s.offered(g.Treatment, g.Thing, anywhere); command != "" {
			return command
		}
		return s.admissible(goTo + s.first(Appliances[g.Treatment]))
	case g.Treatment != "":
		s.move.Spared[treated] = 2
	}
	for _, verb := range []string{put, "move"} {
		if command := s.offered(verb, g.Thing, func(to string) bool { return to == destination }); command != "" {
			return command
		}
	}
	return s.admissible("open "+destination, goTo+destination)
}

// holds reports whether one of the goal's things can be examined but not taken, as one in hand can.
func (s *Scripted) holds() bool {
	return slices.ContainsFunc(s.view.Commands, func(command string) bool {
		thing, examines := strings.CutPrefix(command, examine)
		return examines && KindOf(thing) == s.goal.Thing && !s.canTake(thing)
	})
}

// offered returns a command that does something to a kind of thing, and ends in a place that suits.
func (s *Scripted) offered(verb, kind string, suits func(place string) bool) string {
	for _, command := range s.view.Commands {
		if first, rest, _ := strings.Cut(command, " "); first == verb && KindOf(rest) == kind {
			if words := strings.Fields(command); suits(strings.Join(words[len(words)-2:], " ")) {
				return command
			}
		}
	}
	return ""
}

// admissible returns the first of some commands that is.
func (s *Scripted) admissible(commands ...string) string {
	for _, command := range commands {
		if slices.Contains(s.view.Commands, command) {
			return command
		}
	}
	return ""
}

func (s *Scripted) first(kind string) string {
	if at := slices.IndexFunc(s.places, func(place string) bool { return KindOf(place) == kind }); at >= 0 {
		return s.places[at]
	}
	return ""
}

// seek goes to where it has seen a kind of thing, or else to where the lessons lead,
// or else to any place that it does not remember searching.
func (s *Scripted) seek(kind, except string) string {
	if shut := Read(s.view.Latest).Shut; shut != "" {
		return s.admissible("open " + shut)
	}
	var left []int
	seen := -1
	for at, n := range s.searched {
		switch {
		case s.places[at] == except:
		case n == nil:
			left = append(left, at)
		case slices.ContainsFunc(n.Things, func(thing string) bool { return KindOf(thing) == kind && !slices.Contains(s.moved, thing) }):
			seen = at
		}
	}
	m := &s.move
	if m.Search = visit * float32(len(left)+1) / 2; seen >= 0 {
		m.Spared[s.lines[seen]] = m.Search
		return s.reach(s.places[seen])
	}
	if len(left) == 0 {
		return ""
	}
	votes, voters := s.vote(kind)
	// Each place draws its own lot, so that two policies guess alike wherever their memories allow it.
	best := slices.MaxFunc(left, func(a, b int) int {
		return cmp.Or(cmp.Compare(votes[a], votes[b]), cmp.Compare(hash.Mix(s.view.Luck, uint64(a)), hash.Mix(s.view.Luck, uint64(b))))
	})
	for at, n := range s.searched {
		switch {
		case n == nil || s.places[at] == except || votes[at] < votes[best]:
		case votes[at] > 0:
			m.Spared[s.lines[at]] = visit
		default:
			m.Spared[s.lines[at]] = visit / float32(len(left)+1)
		}
	}
	if votes[best] > 0 {
		m.Lesson, m.Tries = voters[best], Sighting{kind, s.places[best]}
	}
	return s.reach(s.places[best])
}

// vote weighs each place by the lessons that lead to it, and names the first of them.
func (s *Scripted) vote(kind string) (votes []float32, voters []int) {
	votes, voters = make([]float32, len(s.places)), make([]int, len(s.places))
	for i, lesson := range slices.Backward(s.view.Lessons) {
		for _, lead := range Read(lesson).Leads {
			if lead.Thing != kind {
				continue
			}
			alike := Alike(lead.Place, s.places)
			for at, place := range s.places {
				if place == lead.Place {
					votes[at], voters[at] = votes[at]+1+1/float32(10+i), i // of equals, the one read first
				} else if alike <= few && KindOf(place) == KindOf(lead.Place) {
					votes[at], voters[at] = votes[at]+1/float32(alike+1), i
				}
			}
		}
	}
	return votes, voters
}

// few is the most places of one kind that a lesson about one of them leads to.
const few = 3

// Alike counts the places that are of one place's kind.
func Alike(place string, places []string) (n int) {
	for _, other := range places {
		if KindOf(other) == KindOf(place) {
			n++
		}
	}
	return n
}
