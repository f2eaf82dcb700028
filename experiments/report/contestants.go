package report

import (
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func (p *page) addContestants() {
	t := sheet.Table{Head: []string{"contestant", "most held", "budget", "spent", "contexts cut", "observe ms", "recall ms", "seconds"}}
	for _, c := range p.contestants {
		held := sheet.Cell{Text: "-"}
		if c.Held != nil {
			held = count(*c.Held)
		}
		t.Rows = append(t.Rows, []sheet.Cell{
			{Text: c.Name}, held, count(c.Budget), figure(c.Spent, 0), figure(c.Cut, 2), figure(c.Observe, 1), figure(c.Recall, 1), figure(c.Seconds, 1),
		})
	}
	p.addTable(p.section("contestants", "Outside systems", "What each held and spent, and how long it took."), t)
}

func unmeasured(s results.Summary) bool { return s.Test.Unmeasured }
