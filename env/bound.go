package env

import (
	"cmp"
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// UpperBound returns a success, and so a return, that no policy can beat on an
// episode. It relaxes the problem: entries may be kept in part, tokens are free,
// and after every message the memory may be filled afresh from the whole past.
// For each run of questions it then takes the lower of two fractional knapsacks,
// one over the memory and one over each context. The answers have no sources,
// say nothing of staleness, and only their sum is a bound.
func UpperBound(ep *Episode, config Config) *Outcome {
	outcome := &Outcome{Episode: ep}
	sizes := leastSizes(ep)
	items := func(questions []int) []item { return turnsFor(ep, sizes, questions) }
	if config.Settings.Parts {
		items = func(questions []int) []item { return stemsFor(ep, questions) }
	}
	var run []int
	for at := range ep.Events {
		if event := &ep.Events[at]; isMessage(event) {
			outcome.Answers, run = append(outcome.Answers, boundRun(items, config, run)...), run[:0]
		} else if event.Task != nil {
			outcome.Answers = append(outcome.Answers, Answer{Event: at, Success: 1, Reward: 1})
		} else if isScored(event) {
			run = append(run, at)
		}
	}
	outcome.Answers = append(outcome.Answers, boundRun(items, config, run)...)
	return outcome
}

// leastSizes gives each text the size of its shortest spelling, since repeats that
// differ only in outer space stand for each other.
func leastSizes(ep *Episode) map[uint64]int {
	sizes := map[uint64]int{}
	for _, doc := range ep.docs {
		if size, known := sizes[doc.Hash]; !known || doc.Tokens < size {
			sizes[doc.Hash] = doc.Tokens
		}
	}
	return sizes
}

// boundRun bounds questions that are asked of one memory.
func boundRun(items func(questions []int) []item, config Config, questions []int) []Answer {
	var answers []Answer
	var total float64
	for _, at := range questions {
		success := knapsack(items([]int{at}), config.Settings.Context)
		answers = append(answers, Answer{Event: at, Success: success})
		total += success
	}
	scale := 1.0
	if total > 0 && !config.Settings.Lookup {
		scale = min(1, knapsack(items(questions), config.Settings.Memory)/total)
	}
	for i := range answers {
		answers[i].Success *= scale
		answers[i].Reward = answers[i].Success
	}
	return answers
}

// An item is evidence for some questions, and the least room that it takes.
type item struct{ value, size float64 }

// turnsFor returns the evidence turns. Those with the same text take the room of one, as in the store.
func turnsFor(ep *Episode, sizes map[uint64]int, questions []int) (items []item) {
	byText := map[uint64]int{}
	for _, at := range questions {
		evidence := ep.Events[at].Question.Evidence
		for _, message := range evidence {
			doc := ep.docs[message]
			if _, seen := byText[doc.Hash]; !seen {
				byText[doc.Hash] = len(items)
				items = append(items, item{size: float64(sizes[doc.Hash])})
			}
			items[byText[doc.Hash]].value += 1 / float64(len(evidence))
		}
	}
	return items
}

// stemsFor returns the stems without which evidence turns earn nothing. Each takes its
// share of the cheapest part that has it, were that part terse and without its speaker.
func stemsFor(ep *Episode, questions []int) (items []item) {
	byStem, turns := map[uint32]int{}, map[int]bool{}
	for _, at := range questions {
		keys := ep.schemes[at].evidence
		for _, k := range keys {
			if turns[k.position] = true; k.main == nil {
				items = append(items, item{value: 1 / float64(len(keys))})
			}
			for _, id := range k.main {
				if _, seen := byStem[id]; !seen {
					byStem[id], items = len(items), append(items, item{size: math.MaxInt32})
				}
				items[byStem[id]].value += 1 / float64(len(keys)*len(k.main))
			}
		}
	}
	for at := range turns {
		for _, p := range slices.Concat(text.Parts(ep.docs[at], text.Clauses), text.Parts(ep.docs[at], text.Passages)) {
			label, _ := text.Spoken(p.Doc.Text)
			size := float64(max(0, text.Terse(p.Doc).Tokens-memory.Analyse(label).Tokens))
			needed := slices.DeleteFunc(slices.Clone(p.Doc.Content()), func(t text.Term) bool { _, ok := byStem[t.ID]; return !ok })
			for _, t := range needed {
				it := &items[byStem[t.ID]]
				it.size = min(it.size, size/float64(len(needed)))
			}
		}
	}
	return items
}

// knapsack returns the most value that fits a budget when items can be cut.
func knapsack(items []item, budget int) (value float64) {
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.size/a.value, b.size/b.value) })
	room := float64(budget)
	for _, it := range items {
		if it.size > room {
			return value + it.value*room/it.size
		}
		value, room = value+it.value, room-it.size
	}
	return value
}
