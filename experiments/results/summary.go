package results

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
	"github.com/mempolicy/mempolicy/policy"
)

// Summarise returns a summary of each policy in the records of one group, in
// order of first appearance. Every policy must have played the same episodes,
// each once under each of its seeds.
func Summarise(records []Record) ([]Summary, error) {
	var (
		bootstrap stats.Bootstrap
		all       []*plays
		summaries []Summary
	)
	for _, own := range partition(records, func(r Record) string { return r.Name() }) {
		p, err := arrange(own)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
		if p.Extend("") != all[0].Extend("") {
			return nil, fmt.Errorf("%q and %q are in different groups; summarise one group at a time", all[0].Name(), p.Name())
		}
		if err := checkPaired(all[0], p); err != nil {
			return nil, fmt.Errorf("%q and %q cannot be compared: %w", all[0].Name(), p.Name(), err)
		}
		summaries = append(summaries, Summary{Name: p.Name(), Policy: p.Policy, Role: p.Role, Group: p.Group, Measure: p.Prices.Success, Test: p.test(&bootstrap)})
		if t := &summaries[len(summaries)-1].Test; t.Unscored > 0 && t.Unscored == t.Questions*t.Seeds {
			return nil, fmt.Errorf("%q has no score, since a reply was unusable for each of its %d questions; "+
				"raise llm.max_tokens if replies are cut off or empty, or use a stronger model", p.Name(), t.Unscored)
		}
	}
	compareWithBestRule(summaries, all, &bootstrap)
	return summaries, nil
}

func compareWithBestRule(summaries []Summary, all []*plays, bootstrap *stats.Bootstrap) {
	best, rules := 0, 0
	for i, s := range summaries {
		if s.Role == policy.RuleRole {
			if rules++; rules == 1 || s.Test.Return > summaries[best].Test.Return {
				best = i
			}
		}
	}
	if rules == 0 {
		compareBestWithNext(summaries, all, bootstrap)
		return
	}
	summaries[best].BestRule = true
	f := family{bootstrap: bootstrap}
	for i := range summaries {
		if i != best && !summaries[i].Test.Unmeasured {
			summaries[i].Versus = f.add(all[i], all[best])
		}
	}
	f.settle(rules)
}

func compareBestWithNext(summaries []Summary, all []*plays, bootstrap *stats.Bootstrap) {
	ranked := slices.DeleteFunc(Ranked(summaries), func(s Summary) bool { return !s.Competes() })
	if len(ranked) < 2 {
		return
	}
	place := func(rank int) int {
		return slices.IndexFunc(summaries, func(s Summary) bool { return s.Name == ranked[rank].Name })
	}
	f := family{bootstrap: bootstrap}
	for rank := 1; rank < len(ranked); rank++ { // the others only correct the verdict
		if c := f.add(all[place(0)], all[place(rank)]); rank == 1 {
			summaries[place(0)].VersusNext = c
		}
	}
	f.settle(1)
}

// Competes reports whether the policy has a score that may win.
func (s Summary) Competes() bool { return s.Role != policy.ReferenceRole && !s.Test.Unmeasured }

func (p *plays) test(b *stats.Bootstrap) Test {
	returns, lowest := p.grid(returnOf), p.lowestReturn()
	reward, tokens := estimate(b.Mean(returns), lowest, 1), estimate(b.Mean(p.grid(tokensOf)), 0, math.Inf(1))
	success, stale := share(b.Mean(p.grid(successOf))), share(b.Mean(p.grid(staleOf)))
	t := Test{
		Return: reward.Value, Success: success.Value, Tokens: tokens.Value, Stale: stale.Value,
		Intervals: Intervals{reward.Interval, success.Interval, tokens.Interval, stale.Interval},
		Episodes:  len(p.episodes), Seeds: len(p.seeds), IQM: estimate(b.InterquartileMean(returns), lowest, 1),
		Categories: p.categories(b), Along: p.along(b), Extras: p.extras(b),
	}
	p.tally(&t)
	return t
}

// tally fills in the figures that have no interval.
func (p *plays) tally(t *Test) {
	var score env.Score
	var writes, unused int
	t.Actions, t.Spent = map[string]float64{}, map[string]float64{}
	for _, r := range p.records {
		score.Add(r.Score)
		t.Unscored += r.Unscored
		t.Unmeasured = t.Unmeasured || r.Unmeasured
		writes, unused = writes+r.Writes, unused+r.UnusedWrites
		t.Loss.NeverWritten += r.Loss.NeverWritten
		t.Loss.Superseded += r.Loss.Superseded
		t.Loss.Evicted += r.Loss.Evicted
		t.Loss.NotRetrieved += r.Loss.NotRetrieved
		for action, times := range r.Actions {
			t.Actions[policy.Action(action).String()] += float64(times)
		}
		t.Spent["context"] += float64(r.Spent.Context)
		t.Spent["lookup"] += float64(r.Spent.Lookup)
		t.Spent["create"] += float64(r.Spent.Create)
		t.Spent["repair"] += float64(r.Spent.Repair)
		t.Spent["solve"] += float64(r.Spent.Solve)
		if r.Spent.Write > 0 {
			t.Spent["write"] += float64(r.Spent.Write)
		}
	}
	questions := float64(max(score.Questions, 1))
	for _, lost := range []*float64{&t.Loss.NeverWritten, &t.Loss.Superseded, &t.Loss.Evicted, &t.Loss.NotRetrieved} {
		*lost /= questions
	}
	for item := range t.Spent {
		t.Spent[item] /= questions
	}
	for action := range t.Actions {
		t.Actions[action] /= float64(len(p.records))
	}
	t.Questions = (score.Questions + t.Unscored) / t.Seeds
	t.CanBeStale = (score.CanBeStale + t.Seeds - 1) / t.Seeds // for tasks it can vary by seed
	t.Fresh = float64(score.Fresh) / float64(t.Seeds)
	t.UnusedWrites = float64(unused) / float64(max(writes, 1))
}

func (p *plays) categories(b *stats.Bootstrap) (categories []Category) {
	totals := map[string]env.Score{}
	for _, r := range p.records {
		for name, score := range r.Categories {
			score.Add(totals[name])
			totals[name] = score
		}
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		success := b.Mean(p.grid(func(r *Record) Ratio {
			return Ratio{r.Categories[name].Success, float64(r.Categories[name].Questions)}
		}))
		categories = append(categories, Category{name, totals[name].Questions / len(p.seeds), totals[name].Return(), share(success)})
	}
	return categories
}

func (p *plays) along(b *stats.Bootstrap) (steps []Step) {
	var before float64
	for i := range alongSteps {
		part := func(r *Record) Ratio {
			if i < len(r.Along) {
				return r.Along[i]
			}
			return Ratio{}
		}
		length := p.grid(func(r *Record) Ratio { return Ratio{part(r).Count, float64(min(len(r.Along), 1))} }).Mean()
		if length > 0 {
			steps = append(steps, Step{before + (length+1)/2, share(b.Mean(p.grid(part))), p.alongWorld(b, i)})
			before += length
		}
	}
	return steps
}

// extras takes a ratio for a share if it is from 0 to 1 in every episode, unless it is known to be none.
func (p *plays) extras(b *stats.Bootstrap) map[string]Estimate {
	seen := map[string]Interval{} // of every name that counts something
	for _, r := range p.records {
		for name, ratio := range r.Extras {
			if x := ratio.Sum / ratio.Count; ratio.Count > 0 {
				seen[name] = Interval{min(seen[name][0], x), max(seen[name][1], x)}
			}
		}
	}
	extras := map[string]Estimate{}
	for name, ends := range seen {
		switch mean := b.Mean(p.grid(func(r *Record) Ratio { return r.Extras[name] })); {
		case ends[0] < 0 || name == stepsSaved:
			extras[name] = estimate(mean, math.Inf(-1), math.Inf(1))
		case ends[1] > 1 || name == repairRounds || name == stepsTaken:
			extras[name] = estimate(mean, 0, math.Inf(1))
		default:
			extras[name] = share(mean)
		}
	}
	return extras
}
