package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/options"
)

const (
	sweepKey   = "sweep"
	searchKey  = "search"
	mostPoints = 100_000
)

// A Setting is a value for a dotted key.
type Setting struct {
	Key   string
	Value any
}

// A Point holds one value for each key of a sweep, in the order of the keys.
type Point []Setting

func (p Point) String() string {
	var words []string
	for _, s := range p {
		words = append(words, s.Key+"="+Text(s.Value))
	}
	return strings.Join(words, ", ")
}

// Table returns the point's values by key, or nil if it has none.
func (p Point) Table() (table Table) {
	for _, s := range p {
		if table == nil {
			table = Table{}
		}
		table[s.Key] = s.Value
	}
	return table
}

// Text writes a value briefly.
func Text(value any) string {
	text, err := json.Marshal(value)
	if _, plain := value.(string); plain || err != nil {
		return fmt.Sprint(value)
	}
	return string(text)
}

// sampling holds the keys of [sweep] and [search] that are not axes.
type sampling struct {
	// Samples is how many random points to draw, before repeats are dropped. Zero means the whole grid.
	Samples int `json:"samples"`
	// Seed seeds the draws.
	Seed uint64 `json:"seed"`
}

// A span is a range of numbers on an axis.
type span struct {
	// From is the lowest value.
	From float64 `json:"from"`
	// To is the highest value. If both ends are written as whole numbers, every value is whole.
	To float64 `json:"to"`
	// Log spaces the values by ratio.
	Log bool `json:"log"`
	// Steps is the number of values. A grid needs it.
	Steps int `json:"steps"`
}

type axis struct {
	key    string
	values []any // nil for a span that is sampled
	span   span
	whole  bool
}

// flatten joins the keys of nested tables with dots, so that budget.memory means
// the same with and without quotes.
func flatten(table Table) Table {
	flat := Table{}
	for key, value := range table {
		inner, ok := value.(Table)
		if !ok || inner["from"] != nil || inner["to"] != nil {
			flat[key] = value
			continue
		}
		for rest, value := range flatten(inner) {
			flat[key+"."+rest] = value
		}
	}
	return flat
}

func axisKeys(table Table) []string {
	return slices.DeleteFunc(sortedKeys(table), func(key string) bool { return slices.Contains(options.Keys(new(sampling)), key) })
}

// Sweep returns the points that are each reported. With no [sweep] there is one, empty.
func (d *Document) Sweep() ([]Point, error) {
	return d.points(sweepKey, func(key string) (bool, error) {
		head, _, _ := strings.Cut(key, ".")
		if slices.Contains([]string{"name", "description", "only", "baseline", "report_text", "slurm", sweepKey, searchKey}, head) {
			return false, fmt.Errorf("%s changes no trial, so it cannot be swept; remove it", key)
		}
		if head == "llm" {
			return false, fmt.Errorf("%s cannot be swept, since a run has one client; run once for each value, with --set", key)
		}
		return true, nil
	})
}

// Variants counts the points of a sweep that differ for a policy. Points that differ
// only in other policies' keys share its trials.
func (c *Config) Variants(p *Policy, points []Point) int {
	names, seen := c.policyNames(), map[string]bool{}
	foreign := func(s Setting) bool {
		rest, ofPolicy := strings.CutPrefix(s.Key, "policy.")
		owner := ownerOf(rest, names)
		return ofPolicy && owner >= 0 && c.Policies[owner] != p && !p.reaches(c.Policies[owner], map[*Policy]bool{})
	}
	if !slices.ContainsFunc(points[0], foreign) {
		return len(points)
	}
	for _, point := range points {
		seen[slices.DeleteFunc(slices.Clone(point), foreign).String()] = true
	}
	return len(seen)
}

// Search returns the candidates for a policy, of which validation picks one.
// With no key of [search] that concerns the policy there is one, empty.
func (d *Document) Search(policy string) ([]Point, error) {
	policies, _ := d.tree["policy"].([]any)
	swept, _ := d.tree[sweepKey].(Table)
	names := namesIn(policies)
	return d.points(searchKey, func(key string) (bool, error) {
		rest, ofPolicy := strings.CutPrefix(key, "policy.")
		switch {
		case swept[key] != nil:
			return false, fmt.Errorf("%s is in [sweep] too; keep it in one", key)
		case strings.HasSuffix(key, ".lookup_price"), !ofPolicy && !strings.HasPrefix(key, "agent."):
			return false, fmt.Errorf("%s would change what the candidates are scored on; search agent.KEY or policy.NAME.KEY, or move it to [sweep]", key)
		case !ofPolicy:
			return true, nil
		}
		owner := ownerOf(rest, names)
		if owner >= 0 && rest == names[owner]+".name" {
			return false, fmt.Errorf("%s changes no trial, so it cannot be searched; remove it", key)
		}
		return owner < 0 || names[owner] == policy, nil // an unknown name is reported when it is put
	})
}

func (d *Document) points(section string, wanted func(key string) (bool, error)) (points []Point, err error) {
	defer func() { err = within(d.Source+": ["+section+"]", err) }()
	given, ok := d.tree[section].(Table)
	if !ok {
		return []Point{nil}, nil
	}
	var how sampling
	table := maps.Clone(given)
	if err := firstError(checkFinite("", table), take(table, &how), options.InRange("samples", how.Samples, 0, mostPoints)); err != nil {
		return nil, err
	}
	var axes []axis
	for _, key := range sortedKeys(table) {
		a, err := readAxis(key, table[key], how.Samples > 0)
		if err != nil {
			return nil, within(key, err)
		}
		keep, err := wanted(key)
		if err != nil {
			return nil, err
		}
		if keep {
			axes = append(axes, a)
		}
	}
	if how.Samples > 0 {
		return sample(axes, how), nil
	}
	return grid(axes)
}

func readAxis(key string, value any, sampled bool) (axis, error) {
	a := axis{key: key}
	switch v := value.(type) {
	case []any:
		a.values = v
		if len(v) == 0 {
			return a, errors.New("the list is empty; give it a value, or remove the key")
		}
		var texts []string
		for _, value := range v {
			texts = append(texts, Text(value))
		}
		if text, ok := repeated(texts); ok {
			return a, fmt.Errorf("%s is listed twice; remove one", text)
		}
		return a, nil
	case Table:
		return a, a.readSpan(v, sampled)
	}
	return a, fmt.Errorf("%#v is not an axis; use a list of values or {from = 1, to = 8}, under a key of the config, or the keys samples and seed", value)
}

func (a *axis) readSpan(table Table, sampled bool) error {
	s := &a.span
	switch err := options.Decode(table, s); {
	case err != nil:
		return err
	case table["from"] == nil || table["to"] == nil || s.From >= s.To:
		return errors.New("a range needs from, and a larger to")
	case s.Log && s.From <= 0:
		return fmt.Errorf("from is %v; a log range must start above 0", s.From)
	case s.Steps == 0 && !sampled:
		return errors.New("a range needs steps to make a grid, or samples beside it to be drawn from")
	}
	_, wholeFrom := table["from"].(int64)
	_, wholeTo := table["to"].(int64)
	a.whole = wholeFrom && wholeTo
	if s.Steps == 0 {
		return nil
	}
	if err := options.InRange("steps", s.Steps, 2, mostPoints); err != nil {
		return err
	}
	for i := range s.Steps {
		a.values = append(a.values, a.at(float64(i)/float64(s.Steps-1)))
	}
	a.values = slices.Compact(a.values)
	return nil
}

// at returns the number that is a share of the way along the span.
func (a *axis) at(share float64) any {
	x := a.span.From + share*(a.span.To-a.span.From)
	if a.span.Log {
		x = a.span.From * math.Pow(a.span.To/a.span.From, share)
	}
	if a.whole {
		return int64(math.Round(x))
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64) // readable in a table
	return min(max(x, a.span.From), a.span.To)
}

func grid(axes []axis) ([]Point, error) {
	points := []Point{nil}
	for _, a := range axes {
		if len(points)*len(a.values) > mostPoints {
			return nil, fmt.Errorf("the grid has over %d points; list fewer values, or set samples", mostPoints)
		}
		var longer []Point
		for _, p := range points {
			for _, value := range a.values {
				longer = append(longer, append(slices.Clip(p), Setting{a.key, value}))
			}
		}
		points = longer
	}
	return points, nil
}

// sample draws points and drops the repeats. Each axis has its own source, so
// that adding one leaves the others' values as they were.
func sample(axes []axis, how sampling) []Point {
	points := make([]Point, how.Samples)
	for _, a := range axes {
		name := fnv.New64a()
		name.Write([]byte(a.key))
		random := rand.New(rand.NewPCG(how.Seed, name.Sum64()))
		for i := range points {
			var value any
			if a.values != nil {
				value = a.values[random.IntN(len(a.values))]
			} else {
				value = a.at(random.Float64())
			}
			points[i] = append(points[i], Setting{a.key, value})
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(points, func(p Point) bool {
		repeat := seen[p.String()]
		seen[p.String()] = true
		return repeat
	})
}
