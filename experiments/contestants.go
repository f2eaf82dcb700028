package experiments

import (
	"fmt"
	"io"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
	"github.com/mempolicy/mempolicy/experiments/internal/trial"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

// A standing is how a contestant did in one group, over all folds and seeds.
type standing struct {
	contestant.Tally
	budget int
}

func (s *standing) overBudget() bool { return s.Unlisted || s.Held > s.budget }

func (s *standing) sourceless() bool { return s.Sourced == 0 && s.Sourceless > 0 }

// standings are kept by the contestants' names in the results.
type standings struct {
	names []string
	of    map[string]*standing
}

// addStandings tallies a point's contestants before any of their records is
// written, since one episode over the budget changes the role in all.
func (g *gatherer) addStandings(p *plan.Point) error {
	for _, t := range p.Tests {
		if t.Policy.Contestant == nil {
			continue
		}
		all, err := g.runner.Played(t)
		if err != nil {
			return err
		}
		for _, played := range all {
			if on := t.On[played.Stream]; played.Tally != nil {
				g.standings.add(labelOf(p, t, played.Step, on, played.Seed).Name(), on.Budget.Memory, played.Tally)
			}
		}
	}
	return nil
}

func (s *standings) add(name string, budget int, tally *contestant.Tally) {
	if s.of == nil {
		s.of = map[string]*standing{}
	}
	if s.of[name] == nil {
		s.names, s.of[name] = append(s.names, name), &standing{budget: budget}
	}
	s.of[name].Add(tally)
}

// mark gives a contestant's record what follows from its standing.
func (s *standings) mark(record *results.Record) {
	own := s.of[record.Name()]
	if own != nil && own.overBudget() {
		record.Role = policy.ReferenceRole
	}
	if own != nil && own.sourceless() {
		record.MarkSourceless()
	}
}

// warnings say which contestants' figures are not like the others'.
func (s *standings) warnings() (warnings []string) {
	for _, name := range s.names {
		own := s.of[name]
		if own.Unlisted {
			warnings = append(warnings, name+" is a reference, since it does not list what it holds.")
		} else if own.overBudget() {
			warnings = append(warnings, fmt.Sprintf("%s is a reference, since it held %d tokens under a budget of %d.", name, own.Held, own.budget))
		}
		if own.Overclaims > 0 {
			warnings = append(warnings, fmt.Sprintf("Do not trust the evidence recall of %s: %d of its entries name more messages than they have tokens.", name, own.Overclaims))
		}
		if own.sourceless() {
			warnings = append(warnings, name+" names no sources, so its evidence recall and staleness cannot be measured. Only a reader can score it.")
		} else if own.Sourced == 0 {
			warnings = append(warnings, name+" recalled nothing for any question.")
		} else if own.Sourceless > 0 {
			warnings = append(warnings, fmt.Sprintf("%s names no source for %.1f%% of the tokens that it recalls, which count neither as evidence nor as stale.",
				name, 100*float64(own.Sourceless)/float64(own.Sourceless+own.Sourced)))
		}
	}
	return warnings
}

func (g *gatherer) saveContestants() error {
	g.contestants = nil
	for _, name := range g.standings.names {
		own := g.standings.of[name]
		questions := float64(max(own.Recalls.Count, 1))
		c := folder.Contestant{
			Name: name, Budget: own.budget, Spent: float64(own.Spent) / questions, Cut: float64(own.Cut) / questions,
			Observe: own.Observes.Milliseconds(), Recall: own.Recalls.Milliseconds(), Seconds: own.Observes.Seconds + own.Recalls.Seconds,
		}
		if !own.Unlisted {
			c.Held = &own.Held
		}
		g.contestants = append(g.contestants, c)
	}
	if g.contestants == nil {
		return nil
	}
	return folder.WriteJSON(g.path(folder.ContestantsFile), g.contestants)
}

// WriteContestants prints what each outside system held, spent and took, once
// the run has been executed. Without any, it prints nothing.
func (r *Run) WriteContestants(w io.Writer) (err error) {
	if r.contestants != nil {
		_, err = io.WriteString(w, "\n"+folder.ContestantsTable(r.contestants))
	}
	return err
}

// noteContestants says what a contestant's figures may owe to something other than the contestant as it is now.
func (r *Run) noteContestants() {
	var notes []string
	note := func(applies bool, text string) {
		if applies && !slices.Contains(notes, text) {
			notes = append(notes, text)
			r.logf("note: %s", text)
		}
	}
	for _, p := range r.plan.Points {
		for _, t := range p.Tests {
			if t.Policy.Contestant == nil {
				continue
			}
			note(slices.ContainsFunc(trial.EpisodeIDs(t), r.runner.Done),
				fmt.Sprintf("episodes that %s has played are kept; if it has changed since, give its policy a new version", t.Policy.Name))
			note(slices.ContainsFunc(t.On, givesFeedback), "contestants get none of the stream's feedback, since it comes from the labels")
		}
	}
}

func givesFeedback(part *plan.Part) bool {
	return slices.ContainsFunc(part.Episodes, func(ep *env.Episode) bool {
		return slices.ContainsFunc(ep.Events, func(e stream.Event) bool { return e.Question != nil && e.Question.Feedback })
	})
}
