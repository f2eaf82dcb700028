package report

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/report/internal/sheet"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// A browsable is a sample of questions as the page's script takes it.
type browsable struct {
	Title     string           `json:"title"`
	Seed      uint64           `json:"seed,string"`
	Policies  []browsedPolicy  `json:"policies"` // by rank
	Rival     string           `json:"rival"`    // to set beside the first
	Questions []cases.Question `json:"questions"`
}

type browsedPolicy struct {
	Name   string `json:"name"`
	Colour string `json:"colour"`
}

func (p *page) addQuestions() {
	s := p.section("questions", "Why a question failed",
		"A sample of the test questions that some policy failed, spread over the categories. It explains failures, and does not measure how common they are. "+
			"Events are an episode's messages and questions, counted from 0.")
	var all []browsable
	for _, sample := range p.samples {
		b := browsable{Title: p.title(sample.Group), Seed: sample.Seed, Questions: sample.Questions, Policies: []browsedPolicy{}}
		for _, group := range p.groups {
			if group[0].Extend("") != sample.Extend("") {
				continue
			}
			b.Rival = winnerOf(group).rival
			p.defineCategories(s, group[0])
			for _, summary := range group {
				if slices.ContainsFunc(sample.Questions, func(q cases.Question) bool { _, played := q.Plays[summary.Policy]; return played }) {
					b.Policies = append(b.Policies, browsedPolicy{summary.Policy, hex(p.styles[summary.Policy].Colour)})
				}
			}
		}
		if len(b.Policies) > 0 {
			all = append(all, b)
		}
	}
	if all != nil {
		s.Content = all
		s.define("Causes", p.columnTerms("loss", []string{"skipped", "updated", "forgotten", "not retrieved"})...)
		s.define("Causes", term{Word: "stale", Meaning: "The context held a message that a later one had outdated."},
			term{Word: "missed", Meaning: "It was not in the context of a system whose memory cannot be followed."},
			term{Word: "wrong answer", Meaning: "A task's output or a reader's answer was wrong, with no evidence missing."})
	}
}

// sampledIn returns the sampled questions of a timeline's episode, each with a link that opens it.
func (p *page) sampledIn(t results.Timeline) (questions []cases.Question, links []sheet.Cell) {
	traced := p.byName[t.Name]
	for _, sample := range p.samples {
		if sample.Extend("") != traced.Extend("") {
			continue
		}
		for i, q := range sample.Questions {
			if _, played := q.Plays[traced.Policy]; played && q.Episode == t.Episode {
				address, _ := json.Marshal([]any{i, p.title(sample.Group), traced.Policy}) // which cannot fail
				questions, links = append(questions, q), append(links, sheet.Cell{Text: fmt.Sprint("event ", q.Position), Hint: q.Text, Question: string(address)})
			}
		}
	}
	return questions, links
}
