package main

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/internal/pair"
	"github.com/mempolicy/mempolicy/internal/text"
)

func TestTheWrittenPairsCanBeLearned(t *testing.T) {
	c := &corpus{rng: rand.New(rand.NewPCG(1, 0))}
	if err := c.addWritten(); err != nil {
		t.Fatal(err)
	}
	if related := relatedStems(c.sameFact); !slices.Contains(related[text.TermID("live")], text.TermID("moved")) {
		t.Error(`"moved" is not related to "live"`)
	}
	seen, unseen := c.examples[:3000], c.examples[len(c.examples)-1000:]
	for _, e := range slices.Concat(seen, unseen) {
		e.features.Describe(e.olderDoc(), e.newer.doc, false)
	}
	m, held := fit(seen, c.rng), map[pair.Relation][]float32{}
	for _, e := range unseen {
		held[e.relation] = append(held[e.relation], m.Weigh(&e.features).Outdates())
	}
	if found := above(exceededBy(0.2, held[pair.Resembles]), held[pair.Replaces]); found < 0.4 {
		t.Errorf("it finds %.2f of unseen changes, where chance finds 0.2", found)
	}
	if c.addLine("A fact.|!What is this?", "home") == nil {
		t.Error("an unknown mark was accepted")
	}
}
