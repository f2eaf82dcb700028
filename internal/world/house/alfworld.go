package house

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/world"
)

var (
	statedGoal = regexp.MustCompile(`Your task is to: ([^"]*)`)
	fact       = regexp.MustCompile(`(?i)\((objectType|receptacleType|openable|inReceptacle) ([^\s()?]+) ?([^\s()?]*)\)`)
)

// FromALFWorld returns the goal of one of ALFWorld's games, and its places and things
// under the names that ALFWorld shows for them.
func FromALFWorld(grammar, problem string) (*Layout, error) {
	goal := statedGoal.FindStringSubmatch(grammar)
	if goal == nil || world.ReadGoal(goal[1]).Thing == "" {
		return nil, errors.New("its grammar states none of ALFWorld's six kinds of goal")
	}
	isPlace, closed, holds := map[string]bool{}, map[string]bool{}, map[string][]string{}
	for line := range strings.Lines(problem) {
		if strings.Contains(line, "(canContain") || strings.Contains(line, "(distance") { // most of the file
			continue
		}
		for _, m := range fact.FindAllStringSubmatch(line, -1) {
			switch id := strings.ToLower(m[2]); strings.ToLower(m[1]) {
			case "objecttype":
				isPlace[id] = false
			case "receptacletype":
				isPlace[id] = true
			case "openable":
				closed[id] = true
			default:
				holds[strings.ToLower(m[3])] = append(holds[strings.ToLower(m[3])], id)
			}
		}
	}
	// Each kind is numbered from its last identifier to its first.
	ids, names, counts := slices.Sorted(maps.Keys(isPlace)), map[string]string{}, map[string]int{}
	for _, id := range slices.Backward(ids) {
		kind, _, _ := strings.Cut(id, "_bar_")
		if strings.Contains(id, "basin") {
			kind += "basin"
		}
		counts[kind]++
		names[id] = fmt.Sprint(kind, " ", counts[kind])
	}
	l := &Layout{Goal: goal[1]}
	for _, id := range ids {
		if p := (Place{Name: names[id], Closed: closed[id]}); isPlace[id] {
			for _, thing := range holds[id] {
				p.Things = append(p.Things, names[thing])
			}
			slices.Sort(p.Things)
			p.Things = slices.Compact(p.Things)
			l.Places = append(l.Places, p)
		}
	}
	if len(l.Places) == 0 {
		return nil, errors.New("its problem has no receptacle")
	}
	slices.SortFunc(l.Places, func(a, b Place) int { return strings.Compare(a.Name, b.Name) })
	return l, nil
}
