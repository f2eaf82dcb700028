package world

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Log is the transcript of one task, from which its lessons are written.
type Log struct {
	Places []string // all that the task began with a way to
	Steps  int
	looks  []*Note // the first at each place
	deeds  []logged
	at     string
}

// A logged command ends with a place, which is kept apart.
type logged struct{ command, place string }

// A Lesson is a text to remember.
type Lesson struct {
	Text string
	// About is the goal for a lesson of a whole task, and the place for one of a single step.
	About  string
	Whole  bool
	Places []string // that it names
}

const goTo, examine = "go to ", "examine "

// Start empties the log for a task that begins with some commands.
func (l *Log) Start(commands []string) {
	*l = Log{Places: placesIn(l.Places, commands), looks: l.looks[:0], deeds: l.deeds[:0]}
}

func placesIn(room, commands []string) []string {
	places := room[:0]
	for _, command := range commands {
		if place, goes := strings.CutPrefix(command, goTo); goes {
			places = append(places, place)
		}
	}
	return places
}

// Add notes a step, and reports whether it did more than move or look about.
func (l *Log) Add(command string, admissible bool, seen *Note) (acted bool) {
	l.Steps++
	if seen.Place != "" && l.Look(seen.Place) == nil {
		l.looks = append(l.looks, seen)
	}
	l.at = cmp.Or(seen.Place, seen.Shut, l.at)
	switch verb := KindOf(command); {
	case !admissible || slices.Contains([]string{"go", "open", "close", "look", "examine", "inventory"}, verb):
		return false
	case verb == "use" && l.at != "":
		l.deeds = append(l.deeds, logged{command + " at ", l.at})
	case seen.Deed.Verb == take:
		l.deeds = append(l.deeds, logged{"take " + seen.Deed.Thing + " from ", seen.Deed.Place})
	case !slices.Contains(l.deeds, logged{command: command}):
		l.deeds = append(l.deeds, logged{command: command})
	}
	return true
}

// Look returns the first sight of a place's things, or nil.
func (l *Log) Look(place string) *Note {
	if i := slices.IndexFunc(l.looks, func(n *Note) bool { return n.Place == place }); i >= 0 {
		return l.looks[i]
	}
	return nil
}

// Lessons returns one lesson for each place that was searched, and then that of the whole
// task. Unless shuffle is 0, they all name the wrong places, in a way that it picks.
func (l *Log) Lessons(goal string, won bool, shuffle uint64) (lessons []Lesson) {
	rename := func(place string) string {
		at, n := slices.Index(l.Places, place), len(l.Places)
		if shuffle == 0 || at < 0 || n < 2 {
			return place
		}
		return l.Places[(at+1+int(shuffle%uint64(n-1)))%n]
	}
	for _, look := range l.looks {
		kinds, place := make([]string, len(look.Things)), rename(look.Place)
		for i, thing := range look.Things {
			kinds[i] = KindOf(thing)
		}
		slices.Sort(kinds)
		things := cmp.Or(strings.Join(slices.Compact(kinds), ", "), "nothing")
		lessons = append(lessons, Lesson{Text: place + " had " + things + ".", About: place, Places: []string{place}})
	}
	const mostDeeds = 8
	whole, outcome := Lesson{About: goal, Whole: true}, "Not done"
	if won {
		outcome = "Done"
	}
	var deeds []string
	for _, d := range l.deeds[max(0, len(l.deeds)-mostDeeds):] {
		if deeds = append(deeds, d.command+rename(d.place)); d.place != "" {
			whole.Places = append(whole.Places, rename(d.place))
		}
	}
	whole.Text = fmt.Sprintf("%s %s in %d steps: %s.", goal, outcome, l.Steps, cmp.Or(strings.Join(deeds, "; "), "nothing was found"))
	return append(lessons, whole)
}
