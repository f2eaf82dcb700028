package tasks

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// What all episodes share.
const (
	chainCount    = 2
	changingShare = 0.3 // of recurring families outside chains
	oneOffShare   = 0.1 // of tasks
	vagueShare    = 0.3 // of requests
)

// A Mix is the make-up of an episode.
type Mix struct {
	families int // that recur
	// lookAlikes is the share of those that have the subject and format of an earlier one.
	lookAlikes float64
	easiest    int     // the least difficulty of a family, while the part has such
	examples   int     // the fewest for a step; half have one more
	strays     float64 // the share of rows that are in another of their subject's formats
	silent     bool    // tasks come without requests
}

// Usual is the make-up of an episode that is not varied.
var Usual = Mix{families: 12, lookAlikes: 0.3, easiest: Easy, examples: 4}

// Varied draws a make-up.
func Varied(r *rand.Rand) Mix {
	return Mix{
		families: 8 + r.IntN(11), lookAlikes: pick(r, []float64{0.3, 0.7, 1}), easiest: Easy + r.IntN(2),
		examples: 3 + r.IntN(3), strays: pick(r, []float64{0, 0, 0.1, 0.3}), silent: r.IntN(3) > 0,
	}
}

// difficultyMix is drawn from evenly.
var difficultyMix = []int{Easy, Easy, Easy, Moderate, Moderate, Moderate, Moderate, Moderate, Costly, Costly, Costly, Costly, Unsolvable}

// A Task is a request, the examples of each step and the row to answer.
type Task struct {
	Text  string
	Steps [][]Row
	Row
	// Family names the steps' families, joined by " > ". " (changed)" follows after a change of format.
	Family string
	// Difficulty is that of the hardest step.
	Difficulty int
}

// A variant is a family in one input format.
type variant struct {
	*family
	format int
}

func (v variant) draw(r *rand.Rand) Row { return v.row(r, v.format) }

// A source yields the tasks of one family or chain.
type source struct {
	// last is the only step, or the last of a chain. The others undo wrappers, innermost first.
	last     variant
	wrappers []*wrapper
	// changed replaces last from task changeAt on, if it has a family.
	changed  variant
	changeAt int
}

// steps lists the source's steps in the order of solving.
func (s source) steps() []variant {
	steps := []variant{s.last}
	for _, w := range s.wrappers {
		steps = slices.Insert(steps, 0, variant{family: w.around(steps[0])})
	}
	return steps
}

type generator struct {
	*rand.Rand
	catalogue
	mix    Mix
	unused []*family
}

// Generate returns the tasks of an episode, in shuffled order. The family of rank k recurs with weight k^-skew.
func Generate(r *rand.Rand, part Part, mix Mix, count int, skew float64) []Task {
	g := generator{Rand: r, catalogue: catalogues()[part], mix: mix}
	g.unused = shuffled(r, g.families)
	sources := g.recurring(count)
	rank := Zipf(len(sources), skew)
	tasks := make([]Task, count)
	for i := range tasks {
		s := sources[rank(r)]
		if r.Float64() < oneOffShare && len(g.unused) > 0 {
			s = source{last: g.fresh()}
		}
		tasks[i] = g.task(s, i)
	}
	return tasks
}

// Zipf returns a sampler of ranks below n, with weights (rank+1)^-skew.
func Zipf(n int, skew float64) func(*rand.Rand) int {
	totals := make([]float64, n)
	total := 0.0
	for k := range totals {
		total += math.Pow(float64(k+1), -skew)
		totals[k] = total
	}
	return func(r *rand.Rand) int {
		rank, _ := slices.BinarySearch(totals, r.Float64()*total)
		return rank
	}
}

// SortByDifficulty puts easy tasks first for direction 1, and hard ones for -1.
// A family's tasks keep their order, so a change of format stays in its midst.
func SortByDifficulty(tasks []Task, direction int) {
	slices.SortStableFunc(tasks, func(a, b Task) int {
		return direction * cmp.Or(a.Difficulty-b.Difficulty, len(a.Steps)-len(b.Steps))
	})
}

// take removes and returns an unused family that suits, or nil.
func (g *generator) take(suits func(*family) bool) *family {
	i := slices.IndexFunc(g.unused, suits)
	if i < 0 {
		return nil
	}
	f := g.unused[i]
	g.unused = slices.Delete(g.unused, i, i+1)
	return f
}

func (g *generator) fresh() variant {
	difficulty := pick(g.Rand, difficultyMix[slices.Index(difficultyMix, g.mix.easiest):])
	f := g.take(func(f *family) bool { return f.difficulty == difficulty })
	if f == nil {
		f = g.take(func(*family) bool { return true })
	}
	return variant{f, g.IntN(f.formats)}
}

func (g *generator) recurring(count int) []source {
	var sources, chains []source
	for len(sources) < g.mix.families {
		var v variant
		if len(sources) > 0 && g.Float64() < g.mix.lookAlikes {
			model := pick(g.Rand, sources).last
			v = variant{g.take(func(f *family) bool { return f.subject == model.subject }), model.format}
		}
		if v.family == nil {
			v = g.fresh()
		}
		sources = append(sources, source{last: v})
	}
	wrappers := shuffled(g.Rand, g.wrappers)
	for i, chained := 0, 0; i < len(sources); i++ {
		v := sources[i].last
		switch {
		case chained < chainCount && v.difficulty != Unsolvable && len(v.draw(g.Rand).Input) == 1:
			chain := source{last: v, wrappers: wrappers[:1:1]}
			if wrappers = wrappers[1:]; g.IntN(2) == 0 && wrappers[0].mark != chain.wrappers[0].mark {
				chain.wrappers, wrappers = append(chain.wrappers, wrappers[0]), wrappers[1:]
			}
			chains, chained = append(chains, chain), chained+1
			for _, step := range chain.steps()[:len(chain.wrappers)] {
				chains = append(chains, source{last: step})
			}
		case g.Float64() < changingShare:
			sources[i].changed, sources[i].changeAt = g.change(v), count/3+g.IntN(count/3+1)
		}
	}
	return shuffled(g.Rand, append(sources, chains...))
}

// change gives a variant another output, where a like family is free, or else another input format.
func (g *generator) change(v variant) variant {
	if g.IntN(2) == 0 {
		if f := g.take(func(f *family) bool { return f.subject == v.subject && f.difficulty == v.difficulty }); f != nil {
			return variant{f, v.format}
		}
	}
	return variant{v.family, (v.format + 1 + g.IntN(v.formats-1)) % v.formats}
}

func (g *generator) task(s source, position int) Task {
	var t Task
	var names, requests []string
	vague := g.Float64() < vagueShare
	steps := s.steps()
	for _, step := range steps {
		names = append(names, step.name)
	}
	t.Family = strings.Join(names, " > ")
	if s.changed.family != nil && position >= s.changeAt {
		// Nobody announces a new output format: only the examples show it.
		vague = vague || s.changed.family != s.last.family
		s.last, steps, t.Family = s.changed, []variant{s.changed}, t.Family+" (changed)"
	}
	strays := g.mix.strays
	if s.wrappers != nil { // another format might not fit in them
		strays = 0
	}
	t.Row = g.row(s.last, strays)
	for _, step := range steps {
		t.Steps = append(t.Steps, g.examples(step, strays, t.Input))
		t.Difficulty = max(t.Difficulty, step.difficulty)
		if vague {
			requests = append(requests, step.vague)
		} else {
			requests = append(requests, step.request)
		}
	}
	for _, w := range s.wrappers {
		t.Input = []string{w.wrap(g.Rand, t.Input[0])}
	}
	if opening := pick(g.Rand, []string{"", "", "please ", "for each row, "}); !g.mix.silent {
		t.Text = capitalised(opening+strings.Join(requests, ", then ")) + "."
	}
	return t
}

// examples draws some rows, none of which gives away the answer to asked.
func (g *generator) examples(v variant, strays float64, asked []string) []Row {
	rows := make([]Row, 0, g.mix.examples+g.IntN(2))
	for len(rows) < cap(rows) {
		if row := g.row(v, strays); !slices.Equal(row.Input, asked) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (g *generator) row(v variant, strays float64) Row {
	if strays > 0 && v.formats > 1 && g.Float64() < strays {
		other := variant{v.family, (v.format + 1 + g.IntN(v.formats-1)) % v.formats}
		if row := other.draw(g.Rand); len(row.Input) == len(v.draw(g.Rand).Input) {
			return row
		}
	}
	return v.draw(g.Rand)
}
