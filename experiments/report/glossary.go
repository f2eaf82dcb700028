package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/train"
)

// A glossary defines one kind of word.
type glossary struct {
	Title string
	Terms []term
}

type term struct{ Word, Meaning, Colour string }

// define adds the terms that the section lacks.
func (s *section) define(title string, terms ...term) {
	for _, t := range terms {
		at := slices.IndexFunc(s.Glossaries, func(g glossary) bool { return g.Title == title })
		if at < 0 {
			at, s.Glossaries = len(s.Glossaries), append(s.Glossaries, glossary{Title: title})
		}
		if g := &s.Glossaries[at]; !slices.Contains(g.Terms, t) {
			g.Terms = append(g.Terms, t)
		}
	}
}

func (p *page) columnTerms(section string, head []string) (terms []term) {
	for _, word := range head {
		meaning := cmp.Or(columnMeanings[section+"/"+word], columnMeanings[word])
		switch {
		case word == "return":
			meaning = "The mean reward of a question: " + p.Formula() + "."
		case word == "success" && meaning == "":
			meaning = p.successMeaning()
		case strings.HasPrefix(word, "all right: "):
			word, meaning = "all right: FAMILY", "The same, for one family of tasks."
		}
		if meaning != "" {
			terms = append(terms, term{Word: word, Meaning: meaning})
		}
	}
	return terms
}

// Formula gives the reward with the run's prices, or with the key of one that is swept or unknown.
func (p *page) Formula() string {
	price := func(key string, value float64) string {
		if p.prices == (env.Reward{}) && p.configText == nil || slices.Contains(sweptKeys(p.Policies), "reward."+key) {
			return key
		}
		return fmt.Sprint(value)
	}
	return fmt.Sprintf("success − %s × tokens / 1000 − %s × stale", price("token_cost", p.prices.TokenCost), price("stale_penalty", p.prices.StalePenalty))
}

func (p *page) successNotes() string {
	return strings.Join(slices.DeleteFunc(p.Notes(), func(note string) bool { return !strings.HasPrefix(note, "Success is") }), " ")
}

func (p *page) successMeaning() string {
	return strings.Replace(p.successNotes(), "Success is", "It is", 1)
}

// Terms defines what the answers rest on.
func (p *page) Terms() string {
	return p.successNotes() + " Evidence is the messages that hold a question's answer, and the context is what a policy retrieves for it. Stale is 1 if the context held a message that a later one had outdated. " +
		"An episode is one conversation or sequence of tasks, and each seed repeats the run with other random numbers. Brackets hold 95% intervals."
}

// tableOf returns a policy's table in the config, or nil.
func (p *page) tableOf(name string) map[string]any {
	for _, table := range p.config.Policy {
		if cmp.Or(table["name"], table["kind"]) == name {
			return table
		}
	}
	return nil
}

// describe says what a policy is, from its table in the config.
func (p *page) describe(s *results.Summary) string {
	table, kind := p.tableOf(s.Policy), s.Policy
	if given, ok := table["kind"].(string); ok {
		kind = given
	} else if table["file"] != nil || table == nil && p.configText != nil {
		kind = ""
	}
	var settings []string
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if key != "name" && key != "stream" && (key != "kind" || kind != s.Policy) {
			settings = append(settings, fmt.Sprint(key, " = ", config.Text(table[key])))
		}
	}
	summary := cmp.Or(roleMeanings[string(s.Role)], "a policy")
	if method, err := train.Find(kind); err == nil && method.Summary != "" {
		summary = method.Summary
	}
	if settings != nil {
		summary += " (" + strings.Join(settings, ", ") + ")"
	}
	return summary
}

func (p *page) definePolicies(s *section, group []results.Summary) {
	for _, summary := range group {
		cell := p.policyCell(&summary)
		s.define("Policies", term{cell.Text, cell.Hint, cell.Colour})
		if meaning := roleMeanings[string(summary.Role)]; meaning != "" && s.ID == "leaderboard" {
			s.define("Roles", term{Word: string(summary.Role), Meaning: meaning})
		}
	}
}

func (p *page) defineCategories(s *section, of results.Summary) {
	s.define("Categories of "+cmp.Or(p.streamName(of.Group), "the stream"), categoryTerms(p.kindOf(of.Group), of.Test.Categories)...)
}

// categoryTerms defines the categories that come with a kind of stream. A user's own are only names.
func categoryTerms(kind string, categories []results.Category) (terms []term) {
	for _, c := range categories {
		if meaning := categoryMeanings[kind][c.Name]; meaning != "" {
			terms = append(terms, term{Word: c.Name, Meaning: meaning})
		}
	}
	if len(terms) < len(categories) {
		terms = append(terms, term{Word: "others", Meaning: "Named as in the data. For tasks, a category is a family: the tasks that ask for one transformation."})
		if len(terms) == 1 {
			terms[0].Word = "all"
		}
	}
	return terms
}
