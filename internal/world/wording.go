package world

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/memo"
	"github.com/mempolicy/mempolicy/internal/text"
)

const (
	take = "take"
	put  = "put"
)

// Appliances are the kinds of place that give each treatment.
var Appliances = map[string]string{"clean": "sinkbasin", "heat": "microwave", "cool": "fridge"}

// A Goal is one of ALFWorld's six kinds. Thing is empty for any other.
type Goal struct {
	Thing       string
	Two         bool
	Treatment   string // "clean", "heat", "cool" or none
	Destination string // a kind of place, unless the thing is to be seen under a Lamp
	Lamp        string
}

var (
	putGoal   = regexp.MustCompile(`^(put|find|clean|heat|cool) (a|some|two) (?:(clean|hot|cool) )?(\w+) (?:and put (?:it|them) )?(?:in|on) (\w+)\.?$`)
	lookGoal  = regexp.MustCompile(`^(?:look at|examine the) (\w+) (?:under|with) the (\w+)\.?$`)
	treatment = map[string]string{"clean": "clean", "heat": "heat", "hot": "heat", "cool": "cool"}
	goals     = memo.New[string, Goal](1 << 12)
)

// ReadGoal reads a goal such as "put a clean mug in shelf."
func ReadGoal(s string) Goal {
	g, _ := goals.Get(s, func() (g Goal, _ error) {
		if m := putGoal.FindStringSubmatch(s); m != nil {
			g = Goal{Thing: m[4], Two: m[2] == "two", Treatment: treatment[cmp.Or(m[3], m[1])], Destination: m[5]}
		} else if m := lookGoal.FindStringSubmatch(s); m != nil {
			g = Goal{Thing: m[1], Lamp: m[2]}
		}
		return g, nil
	})
	return g
}

// Seeks reports whether the goal needs a kind of thing to be found.
func (g Goal) Seeks(kind string) bool { return kind != "" && (kind == g.Thing || kind == g.Lamp) }

// Milestones counts the goal's stages, the last of which wins.
func (g Goal) Milestones() int {
	switch {
	case g.Two:
		return 4
	case g.Treatment != "":
		return 3
	}
	return 2
}

// KindOf returns "shelf" for "shelf 2".
func KindOf(name string) string {
	kind, _, _ := strings.Cut(name, " ")
	return kind
}

// A Deed is something that was done to a thing.
type Deed struct{ Verb, Thing, Place string }

// A Note is what a text says: an observation, its fold, or a lesson. It never changes.
type Note struct {
	Doc *text.Doc
	// Place is the one whose Things it shows, and Shut one that it shows closed.
	Place, Shut string
	Things      []string
	Deed        Deed
	// Leads are where a lesson says that things were.
	Leads []Sighting
}

const name = `(\w+ \d+)`

var (
	names    = regexp.MustCompile(name)
	contents = regexp.MustCompile(`(?:On the ` + name + `, you see|The ` + name + ` is open\. In it, you see|^` + name + ` has) ([^.]*)`)
	shut     = regexp.MustCompile(`The ` + name + ` is closed`)
	deed     = regexp.MustCompile(`You (pick up|put|move|clean|heat|cool) the ` + name + ` \S+ the ` + name)
	had      = regexp.MustCompile(`^` + name + ` had ([^.]*)`)
	found    = regexp.MustCompile(`(?:take|use) (\w+) \d+ (?:from|at) ` + name)
	verbs    = map[string]string{"pick up": take, "move": put}
	notes    = memo.New[string, *Note](1 << 16)
)

// Read returns what a text says. Wording that it does not know says nothing.
func Read(s string) *Note {
	n, _ := notes.Get(s, func() (*Note, error) { return read(s), nil })
	return n
}

func read(s string) *Note {
	n := &Note{Doc: text.Analyse(s)}
	// Each pattern is tried only behind a plain search, which is many times faster.
	match := func(pattern *regexp.Regexp, signs ...string) []string {
		if slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(s, sign) }) {
			return pattern.FindStringSubmatch(s)
		}
		return nil
	}
	if m := match(contents, "you see", " has "); m != nil {
		n.Place, n.Things = m[1]+m[2]+m[3], names.FindAllString(m[4], -1)
	} else if m := match(shut, "is closed"); m != nil {
		n.Shut = m[1]
	} else if m := match(deed, "You "); m != nil {
		n.Deed = Deed{cmp.Or(verbs[m[1]], m[1]), m[2], m[3]}
	} else if m := match(had, " had "); m != nil {
		n.Place = m[1]
		for thing := range strings.SplitSeq(m[2], ", ") {
			n.Leads = append(n.Leads, Sighting{thing, m[1]})
		}
	} else {
		for _, m := range found.FindAllStringSubmatch(s, -1) {
			n.Leads = append(n.Leads, Sighting{m[1], m[2]})
		}
	}
	return n
}

// Shows reports whether an observation has a kind of thing at its place.
func (n *Note) Shows(kind string) bool {
	return slices.ContainsFunc(n.Things, func(thing string) bool { return KindOf(thing) == kind })
}

// Line is an observation as the working memory holds it, under its command.
func Line(command, observation string) string { return "> " + command + "\n" + observation }

// Fold returns the short form of a line. For a place that was searched, that says which of the
// goal's things it has. For anything else it is the first sentence.
func Fold(line string, g Goal) string {
	n := Read(line)
	switch {
	case n.Shut != "":
		return "The " + n.Shut + " is closed."
	case n.Place != "" && g.Thing != "":
		sought := slices.DeleteFunc(slices.Clone(n.Things), func(thing string) bool { return !g.Seeks(KindOf(thing)) })
		return n.Place + " has " + cmp.Or(strings.Join(sought, ", "), "no "+strings.TrimSuffix(g.Thing+" or "+g.Lamp, " or ")) + "."
	case n.Deed.Verb != "":
		return deed.FindString(line) + "."
	}
	if end := strings.Index(line, ". "); end >= 0 {
		return line[:end+1]
	}
	return line
}
