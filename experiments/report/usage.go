package report

import (
	"maps"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func callCells(requests int, t llm.Tokens, cost *float64) []sheet.Cell {
	return []sheet.Cell{count(requests), count(t.Input), count(t.Output), {Value: cost, Decimals: 4}}
}

var callHead = []string{"requests", "input tokens", "output tokens", "cost"}

func (p *page) addUsage() {
	faults := distinct(p.Usage, func(u results.Usage) (names []string) {
		for _, fault := range slices.Sorted(maps.Keys(u.Failures)) {
			names = append(names, string(fault))
		}
		return names
	})
	t := sheet.Table{Head: slices.Concat([]string{"policy", "phase", "purpose", "model"}, callHead, faults)}
	for _, u := range p.Usage {
		row := append([]sheet.Cell{{Text: u.Policy}, {Text: u.Phase}, {Text: u.Purpose}, {Text: u.Model}}, callCells(u.Requests, u.Tokens, u.Cost)...)
		for _, fault := range faults {
			row = append(row, count(u.Failures[llm.Fault(fault)]))
		}
		t.Rows = append(t.Rows, row)
	}
	p.addTable(p.section("usage", "Use of models",
		"What the experiment asks of models, cached or not. A fit includes validation. Any further columns count the unusable replies."), t)
}

func (p *page) addSpending() {
	t := sheet.Table{Head: slices.Concat([]string{"purpose"}, callHead, []string{"retries", "mean seconds", "most seconds"})}
	for _, purpose := range slices.Sorted(maps.Keys(p.spending)) {
		s := p.spending[purpose]
		t.Rows = append(t.Rows, slices.Concat([]sheet.Cell{{Text: purpose}}, callCells(s.Requests, s.Tokens, s.Cost),
			[]sheet.Cell{count(s.Retries), figure(s.Seconds/float64(max(s.Requests, 1)), 2), figure(s.MaxSeconds, 2)}))
	}
	p.addTable(p.section("spending", "Spending", "What reached a server, over every command that worked on this folder."), t)
}
