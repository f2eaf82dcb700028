// Package plan expands a config into trials, and names each by what determines
// its result.
package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
)

// A Plan is all the work of an experiment.
type Plan struct {
	// ID is the same for two plans if and only if they report the same trials
	// under the same names.
	ID     string
	Config *config.Config // at the first point
	Points []Point
	Data   []*Data
	// LLM is the client of every trial, and nil if none calls a model.
	LLM *llm.Client
	// Chats says that some trial calls a model for more than embeddings, and
	// Judges that one has answers judged.
	Chats, Judges bool
	// Stages are run in turn: each waits for the searches of the one before.
	// Their trials are distinct, and the longest come first.
	Stages [][]Trial

	dryRun bool
}

// A Point is one point of the sweep, and its tests in the order of the results.
type Point struct {
	Settings config.Point
	Protocol config.Protocol
	// Several says that there is more than one stream, so results name theirs.
	Several bool
	Tests   []*Test
}

// A Trial is a unit of work. It is a test, with the fit that it needs, or else
// the fit of one candidate in a search.
type Trial struct {
	ID   string
	Fit  *Fit
	Test *Test
	Cost float64 // roughly, in events played
}

// A Fit is one policy trained under one seed.
type Fit struct {
	ID     string
	Policy *config.Policy
	Seed   uint64
	Reward env.Reward // that it is scored with
	// Course holds the streams of each call of the trainer.
	Course [][]*Part
	Start  *Choice
	Parts  [3]*Choice
	stage  int
	models string // names the models and prompts that it uses
}

// A Choice is the candidates for one policy in one fold. Without a search there is one.
type Choice struct {
	ID         string
	Candidates []Candidate
	seeds      []uint64
	perSeed    bool
	stage      int // the first in which the winner is known
}

// A Candidate is one point of a search, and its fit for each seed.
type Candidate struct {
	Settings config.Point
	Fits     []*Fit
}

// Fit returns the fit of a candidate that serves a seed.
func (c *Choice) Fit(candidate int, seed uint64) *Fit {
	return c.Candidates[candidate].Fits[slices.Index(c.seeds, seed)]
}

// idFor names the fit that will serve a seed, before the winner is known.
func (c *Choice) idFor(seed uint64) string {
	switch {
	case c == nil:
		return ""
	case len(c.Candidates) == 1:
		return c.Fit(0, seed).ID
	case c.perSeed:
		return Hash(c.ID, seed)
	}
	return c.ID
}

// A Test plays one fit, or an oracle, on the test episodes of a fold.
type Test struct {
	ID       string
	Policy   *config.Policy
	Choice   *Choice // nil for an oracle or a contestant
	Fold     int
	Seeds    []uint64
	Course   [][]*Part
	On       []*Part
	Reward   env.Reward
	Contexts bool
	// Sampled says that it keeps some questions for the report.
	Sampled bool
	place   string // stands for the ID in the plan's, where set
}

// Hash returns a short name for values that JSON can encode.
func Hash(values ...any) string {
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(values); err != nil {
		panic(err) // configs hold only finite, plain values
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// New checks every point of a config, loads each data set once, and lists the
// trials. In a dry run their client only estimates.
func New(ctx context.Context, doc *config.Document, dryRun bool) (*Plan, error) {
	points, err := doc.Sweep()
	if err != nil {
		return nil, err
	}
	p := &planner{Plan: Plan{dryRun: dryRun}, doc: doc, encoders: map[string]string{}, listed: map[string]bool{}, fits: map[string]*Fit{}, library: newLibrary()}
	if err := p.checkSize(ctx, points); err != nil {
		return nil, err
	}
	for _, settings := range points {
		if err := cmp.Or(ctx.Err(), p.addPoint(ctx, settings)); err != nil {
			return nil, err
		}
	}
	for _, trials := range p.Stages {
		slices.SortStableFunc(trials, func(a, b Trial) int { return cmp.Compare(b.Cost, a.Cost) })
	}
	p.markSampled()
	plan := p.Plan
	plan.Data = p.library.loaded
	return &plan, nil
}

// markSampled marks the first seed's tests at the first point and the last. Another
// point may have listed the same trial.
func (p *Plan) markSampled() {
	sampled := map[string]bool{}
	for _, point := range []Point{p.Points[0], p.Points[len(p.Points)-1]} {
		for _, t := range point.Tests {
			if t.Seeds[0] == point.Tests[0].Seeds[0] && t.Policy.Method.Name != config.UpperBound {
				t.Sampled, sampled[t.ID] = true, true
			}
		}
	}
	for _, t := range slices.Concat(p.Stages...) {
		if sampled[t.ID] {
			t.Test.Sampled = true
		}
	}
}

// Trials counts the trials of all stages.
func (p *Plan) Trials() (n int) {
	for _, trials := range p.Stages {
		n += len(trials)
	}
	return n
}
