package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/policy"
)

// An answer is the sentence that says who won on one stream.
type answer struct {
	Opening string
	Winner  sheet.Cell
	Finding string
	Verdict sheet.Cell
	Scope   string
}

// A win is a group's best policy, and its lead over the most telling other.
type win struct {
	*results.Summary
	over, rival string // such as "the best rule", and its name
	lead        *results.Difference
}

// winnerOf takes a ranked group. The winner's Summary is nil if no policy has a score.
func winnerOf(group []results.Summary) (w win) {
	if group[0].Test.Unmeasured {
		return w
	}
	w.Summary = &group[0]
	if len(group) < 2 || !group[1].Competes() {
		return w
	}
	next := &group[1]
	for _, c := range []struct {
		over      string
		own, next *results.Comparison
	}{{"the baseline", w.VersusBaseline, next.VersusBaseline}, {"the best rule", w.Versus, next.Versus}, {"the next best", w.VersusNext, nil}} {
		// A baseline that is a reference, or at another point of a sweep, is no rival.
		if at := slices.IndexFunc(group, func(s results.Summary) bool { return c.own != nil && s.Name == c.own.Against && s.Competes() }); at >= 0 {
			return win{w.Summary, c.over, group[at].Policy, &c.own.Return}
		}
		if c.next != nil && c.next.Against == w.Name { // the winner is itself what the others are compared with
			return win{w.Summary, "the next best", next.Policy, reversed(c.next.Return)}
		}
	}
	return w
}

func reversed(d results.Difference) *results.Difference {
	if d.Value = -d.Value; d.Interval != nil {
		d.Interval = &results.Interval{-d.Interval[1], -d.Interval[0]}
	}
	if d.Verdict == results.Worse { // it cannot be Better, being the runner-up's
		d.Verdict = results.Better
	}
	return &d
}

// addAnswers judges each stream at the last stage of training.
func (p *page) addAnswers() {
	stream := func(group []results.Summary) []string { return []string{p.streamName(group[0].Group)} }
	streams := distinct(p.groups, stream)
	for _, name := range streams[:min(len(streams), mostPanels)] {
		var wins []win
		var last []results.Summary
		for _, group := range p.groups {
			if stream(group)[0] != name {
				continue
			}
			if last != nil && group[0].Stage > last[0].Stage {
				wins = nil
			}
			if last == nil || group[0].Stage >= last[0].Stage {
				if w := winnerOf(group); w.Summary != nil {
					wins = append(wins, w)
				}
				last = group
			}
		}
		a := answer{Opening: "On " + cmp.Or(name, "the test set") + ", ", Scope: "Tested on " + last[0].Test.Size() + "."}
		if last[0].Stage > 0 {
			a.Opening += "after the last stage of training, "
		}
		switch len(wins) {
		case 0:
			a.Finding = "no policy has a score, since the contexts name no sources."
		case 1:
			p.judge(&a, wins[0])
		default:
			p.judgeSweep(&a, wins)
		}
		a.Scope += p.baselineTally(name)
		p.Answers = append(p.Answers, a)
	}
	if len(p.groups) > len(p.Answers) {
		p.addWinners()
	}
}

func (p *page) judge(a *answer, w win) {
	a.Winner = p.policyCell(w.Summary)
	if w.lead == nil {
		own := ranged(w.Test.Return, w.Test.Intervals.Return)
		a.Finding = fmt.Sprintf(" has a return of %s, and no rival to be compared with.", strings.TrimSpace(own.Main()+" "+own.Range()))
		return
	}
	lead, verdict := differenceCells(*w.lead)
	a.Finding = fmt.Sprintf(" has the highest return, %s, and leads %s, %s, by %s; the verdict is ",
		label.Number(w.Test.Return, 3), w.over, w.rival, strings.TrimSpace(label.Number(w.lead.Value, lead.Decimals)+" "+lead.Range()))
	if a.Verdict = verdict; w.lead.Detectable > 0 {
		a.Scope += " This test could have detected a lead of about " + label.Number(w.lead.Detectable, stats.Decimals(w.lead.Detectable)) + "."
	}
	if w.lead.Verdict != results.WithinNoise {
		return
	}
	if w.lead.Interval != nil && w.lead.Interval[0] > 0 {
		a.Scope += " The interval leaves out zero, but the verdict is stricter, since it allows for the number of policies."
	}
	if w.Role == policy.LearnedRole && w.Test.Seeds > 1 && w.Test.Seeds < stats.PlentyOfSeeds {
		a.Scope += " So few seeds say little about how much training varies, and more may settle it."
	}
}

// judgeSweep names the policy that wins most often.
func (p *page) judgeSweep(a *answer, wins []win) {
	times := map[string]int{}
	for _, w := range wins {
		times[w.Policy]++
	}
	most := slices.MaxFunc(wins, func(a, b win) int { return times[a.Policy] - times[b.Policy] })
	var leads []float64
	better, over := 0, ""
	for _, w := range wins {
		if w.Policy == most.Policy && w.lead != nil {
			if leads = append(leads, w.lead.Value); w.lead.Verdict == results.Better {
				better++
			}
			if over = cmp.Or(over, w.over); over != w.over {
				over = "its rival"
			}
		}
	}
	a.Winner = p.policyCell(most.Summary)
	a.Finding = fmt.Sprintf(" has the highest return at %d of the sweep's %d points", times[most.Policy], len(wins))
	if leads == nil {
		a.Finding += "."
		return
	}
	a.Finding += fmt.Sprintf(", where it leads %s by %s; the verdict is ", over, label.Span(leads, stats.Decimals(slices.Min(leads))))
	if a.Verdict = verdictCell(results.Better); better > 0 {
		a.Verdict.Text += fmt.Sprintf(" at %d of them", better)
	} else if most.lead != nil {
		a.Verdict = verdictCell(most.lead.Verdict)
	}
}

func (p *page) addWinners() {
	const mostRows = 60
	s := p.section("winners", "Winners", "The policy with the highest return under each condition, and its lead over the best rule, the baseline or the next best.")
	t := sheet.Table{Head: []string{"condition", "winner", "return", "rival", "lead", "verdict"}}
	for _, group := range p.groups {
		if w := winnerOf(group); w.Summary != nil {
			row := []sheet.Cell{{Text: p.title(w.Group)}, p.policyCell(w.Summary), ranged(w.Test.Return, w.Test.Intervals.Return), {Text: w.rival}, {}, {}}
			if w.lead != nil {
				row[4], row[5] = differenceCells(*w.lead)
			}
			t.Rows = append(t.Rows, row)
			p.definePolicies(s, slices.DeleteFunc(slices.Clone(group), func(o results.Summary) bool { return o.Policy != w.Policy && o.Policy != w.rival }))
		}
	}
	if p.save(s.ID, t); t.Rows != nil {
		p.add(s, cutPanel(t, mostRows), nil)
	}
}

// cutPanel shows the first rows of a table that is saved whole.
func cutPanel(t sheet.Table, most int) (content panel) {
	if content.Table = t; len(t.Rows) > most {
		content.Table.Rows, content.Note = t.Rows[:most], fmt.Sprintf("The other %d rows are in the run's tables/ folder.", len(t.Rows)-most)
	}
	return content
}

func (p *page) addCaveats() {
	notes := slices.DeleteFunc(p.Notes(), func(note string) bool { return slices.Contains(p.Warnings, note) })
	if p.recomputed {
		notes = append(notes, "An earlier release wrote this run. Its intervals and verdicts were computed again, and may differ from those in results.json. "+
			"It kept no sample of questions.")
	}
	p.section("caveats", "Caveats", "").Content = notes
}
