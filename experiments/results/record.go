// Package results turns test episodes into figures with intervals, and defines
// the files of a run's folder.
//
// A run makes a [Record] of each episode with [NewRecord], hands them to
// [Summarise] one [Group] at a time, and joins the summaries with [New].
package results

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
)

// A Setting is one swept key and its value, as a user would type it.
type Setting struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// A Point is a place in a sweep.
type Point []Setting

func (p Point) String() string {
	pairs := make([]string, len(p))
	for i, s := range p {
		pairs[i] = s.Key + "=" + s.Value
	}
	return strings.Join(pairs, ",")
}

// A Group is the conditions under which policies are compared with each other.
// Every field that is set extends their names, so a plain run sets none.
type Group struct {
	// Stream names the stream tested on, in a run that has several.
	Stream string `json:"stream,omitempty"`
	Point  Point  `json:"point,omitempty"`
	// Stage counts, from 1, the streams that a continual run has trained on so
	// far, and Trained names the latest.
	Stage   int    `json:"stage,omitempty"`
	Trained string `json:"trained,omitempty"`
}

// Extend returns a policy's name within the group, such as
// "ppo@beam[budget.memory=1024]#2".
func (g Group) Extend(name string) string {
	if g.Stream != "" {
		name += "@" + g.Stream
	}
	if len(g.Point) > 0 {
		name += "[" + g.Point.String() + "]"
	}
	if g.Stage > 0 {
		name += fmt.Sprint("#", g.Stage)
	}
	return name
}

// Title describes the group in words. It is empty for a plain run.
func (g Group) Title() string {
	var parts []string
	if g.Stream != "" {
		parts = append(parts, g.Stream)
	}
	for _, s := range g.Point {
		parts = append(parts, s.Key+" = "+s.Value)
	}
	if g.Stage > 0 {
		parts = append(parts, fmt.Sprintf("stage %d (after %s)", g.Stage, g.Trained))
	}
	return strings.Join(parts, ", ")
}

// A Trial is one policy under one seed and fold.
type Trial struct {
	Policy string      `json:"policy"` // as the config names it
	Role   policy.Role `json:"role"`
	Group
	Fold int    `json:"fold"`
	Seed uint64 `json:"seed"`
	// DataHash and Prices tell whether two runs can be compared.
	DataHash string     `json:"data_hash,omitempty"`
	Prices   env.Reward `json:"prices,omitzero"`
}

// Name returns the name of the trial's policy in results.json.
func (t Trial) Name() string { return t.Extend(t.Policy) }

// A Ratio is a sum and the count to divide it by, so that ratios add up across episodes.
type Ratio struct {
	Sum   float64 `json:"sum"`
	Count float64 `json:"count"`
}

// A Record is one test episode of one trial.
type Record struct {
	Trial
	Episode      string               `json:"episode"`
	Score        env.Score            `json:"score"`
	Unscored     int                  `json:"unscored,omitempty"`
	Categories   map[string]env.Score `json:"categories,omitempty"`
	Loss         env.Loss             `json:"loss"`
	Actions      [6]int               `json:"actions"` // by policy.Action
	Writes       int                  `json:"writes"`
	UnusedWrites int                  `json:"unused_writes"`
	Spent        env.Spending         `json:"spent"`
	// Along is the success in each tenth of the episode's tasks or questions. It
	// is empty where all are asked of the same memory.
	Along []Ratio `json:"along,omitempty"`
	// AlongWorld has the other measures of tasks in a world, by name, in the same tenths.
	AlongWorld map[string][]Ratio `json:"along_world,omitempty"`
	// Extras are further named ratios. Each is summarised with an interval.
	Extras map[string]Ratio `json:"extras,omitempty"`
	// Unmeasured says that the score's success and reward mean nothing. See [Record.MarkSourceless].
	Unmeasured bool `json:"unmeasured,omitempty"`
}

const (
	alongSteps   = 10
	repairRounds = "repair rounds"
)

// NewRecord sums up an outcome. A task's category is its family.
func NewRecord(t Trial, o *env.Outcome) Record {
	r := Record{
		Trial: t, Episode: o.Episode.ID, Score: o.Score(), Unscored: o.Unscored, Categories: map[string]env.Score{},
		Loss: o.Loss, Actions: o.Actions, Writes: o.Writes, UnusedWrites: o.UnusedWrites, Spent: o.Spent,
	}
	if o.Tools != (env.ToolCounts{}) {
		r.Extras = toolRatios(o.Tools)
	}
	r.addAllRight(o)
	r.addReadings(o)
	r.addWorld(o)
	if memoryChangesBetweenAnswers(o) {
		r.Along = make([]Ratio, alongSteps)
	}
	for i := range o.Answers {
		a := &o.Answers[i]
		if name := category(&o.Episode.Events[a.Event]); name != "" {
			score := r.Categories[name]
			score.Count(a)
			r.Categories[name] = score
		}
		if r.Along != nil {
			r.Along[i*alongSteps/len(o.Answers)].count(a.Success)
		}
	}
	return r
}

func toolRatios(c env.ToolCounts) map[string]Ratio {
	built := float64(c.Built)
	return map[string]Ratio{
		"first-pass validity": {float64(c.FirstPass), built},
		"final validity":      {float64(c.Passed), built},
		repairRounds:          {float64(c.Rounds), built},
		"reuse success":       {float64(c.ReusedRight), float64(c.Reused)},
	}
}

// addAllRight says, of an episode that asks the rows of one transformation, whether every one was right.
func (r *Record) addAllRight(o *env.Outcome) {
	events := o.Episode.Events
	if len(events) == 0 || slices.ContainsFunc(events, func(e stream.Event) bool {
		return e.Task == nil || e.Task.Quest != nil || !reflect.DeepEqual(e.Task.Steps, events[0].Task.Steps)
	}) {
		return
	}
	all := Ratio{Count: 1}
	if r.Score.Success == float64(r.Score.Questions) {
		all.Sum = 1
	}
	r.addExtra("all right", all)
	r.addExtra("all right: "+events[0].Task.Family, all)
}

func (r *Record) addExtra(name string, more Ratio) {
	if r.Extras == nil {
		r.Extras = map[string]Ratio{}
	}
	r.Extras[name] = Ratio{r.Extras[name].Sum + more.Sum, r.Extras[name].Count + more.Count}
}

func category(e *stream.Event) string {
	if e.Task != nil {
		return e.Task.Family
	}
	return e.Question.Category
}

func memoryChangesBetweenAnswers(o *env.Outcome) bool {
	if len(o.Answers) == 0 {
		return false
	}
	for _, e := range o.Episode.Events[o.Answers[0].Event:o.Answers[len(o.Answers)-1].Event] {
		if e.Question == nil {
			return true
		}
	}
	return false
}
