package stream

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

type memoraQuestion struct {
	ID         string         `json:"question_id"`
	Text       string         `json:"question"`
	Date       string         `json:"question_date"`
	Evidence   map[string]any `json:"memory_evidence"`
	Forgetting struct {
		Items []struct {
			Value     any `json:"value"`
			Withdrawn int `json:"session_id"`
		} `json:"forgotten_items"`
	} `json:"forgetting_evidence"`
	Evaluation struct {
		Checks []struct {
			Text     string `json:"evaluation_question"`
			Expected string `json:"expected_answer"`
		} `json:"evaluation_questions"`
	} `json:"evaluation"`
}

func (q *memoraQuestion) group() string {
	starts := func(prefix string) bool { return strings.HasPrefix(q.ID, prefix) }
	switch {
	case starts("activity_todos"), starts("activity_calendar"), starts("pref_"):
		return memoraFacts
	case starts("content_"):
		return memoraDocuments
	}
	return memoraSums
}

func (p *memoraPersona) addQuestions(path, score string) error {
	var file struct {
		Questions map[string][]memoraQuestion `json:"questions"`
	}
	if err := jsonfile.Read(path, &file); err != nil {
		return err
	}
	for _, task := range slices.Sorted(maps.Keys(file.Questions)) {
		for _, q := range file.Questions[task] {
			labels := &Question{Category: task}
			labels.Answer, labels.Rubric = q.answer()
			if group := q.group(); group == score {
				p.cite(&q, labels)
			} else {
				p.tally.add(fmt.Sprintf("questions not scored unless stream.options.score is %q", group))
			}
			if err := p.appendDatedQuestion(q.ID, q.Text, q.Date, time.DateOnly, labels); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return nil
}

// answer writes out what holds now, since the data set has only checks of an answer.
// Facts get no rubric: their checks name the withdrawn values, which would then earn credit.
func (q *memoraQuestion) answer() (answer string, rubric []string) {
	if q.group() == memoraFacts {
		return memoraItems(q.Evidence), nil
	}
	for _, check := range q.Evaluation.Checks {
		if check.Expected == "yes" {
			rubric = append(rubric, check.Text)
		}
	}
	if q.group() == memoraDocuments {
		return plainText(q.Evidence["content_data"]), rubric
	}
	totals := maps.Clone(q.Evidence)
	maps.DeleteFunc(totals, func(_ string, value any) bool { return len(jsonLeaves(value)) != 1 || len(memoraSessionsIn(value)) > 0 })
	return plainText(totals), rubric
}

// memoraItems lists the items of the evidence, liked and disliked ones apart.
func memoraItems(evidence map[string]any) string {
	lists := map[string][]string{}
	eachObject("", evidence, func(under string, item record) {
		if name := plainText(item.first("", "item", "value")); name != "" {
			lists[under] = append(lists[under], name)
		}
	})
	var lines []string
	for _, list := range []struct{ key, title string }{{"remaining_tasks", ""}, {"calendar_events", ""}, {"likes", "Likes: "}, {"dislikes", "Dislikes: "}} {
		if names := lists[list.key]; names != nil {
			lines = append(lines, list.title+strings.Join(names, "; "))
		}
	}
	return strings.Join(lines, "\n")
}

func memoraSessionsIn(evidence any) (ids []string) {
	eachObject("", evidence, func(_ string, object record) {
		ids = slices.Concat(ids, jsonLeaves(object["session_id"]), jsonLeaves(object["session_history"]))
	})
	return ids
}

// eachObject visits the objects in a decoded value, each with the key that it or its list is under.
func eachObject(under string, value any, visit func(under string, object record)) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			eachObject(under, element, visit)
		}
	case map[string]any:
		visit(under, value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			eachObject(key, value[key], visit)
		}
	}
}

func (p *memoraPersona) cite(q *memoraQuestion, labels *Question) {
	for _, id := range memoraSessionsIn(q.Evidence) {
		number, _ := strconv.Atoi(id)
		switch s := p.sessions[number]; {
		case s == nil || len(s.shared) == 0:
			p.tally.add(noteDangling)
		case q.group() == memoraDocuments: // which is dictated over many turns
			labels.Evidence = append(labels.Evidence, s.shared...)
		default:
			labels.Evidence = append(labels.Evidence, s.shared[0])
		}
	}
	if labels.Evidence = positionSet(labels.Evidence); len(labels.Evidence) == 0 {
		p.tally.add(noteNoEvidence)
	} else if q.group() == memoraFacts {
		labels.Stale = slices.DeleteFunc(p.withdrawn(q), func(at int) bool { return slices.Contains(labels.Evidence, at) })
	}
}

// withdrawn finds where each forgotten item was stated. The item's own session is the one that withdraws it.
func (p *memoraPersona) withdrawn(q *memoraQuestion) (positions []int) {
	for _, item := range q.Forgetting.Items {
		known := len(positions)
		if withdrawal := p.sessions[item.Withdrawn]; withdrawal != nil {
			for _, s := range p.stated[memoraFact{withdrawal.fact().topic, plainText(item.Value)}] {
				if s.ID < withdrawal.ID {
					positions = append(positions, s.shared[0])
				}
			}
		}
		if len(positions) == known {
			p.tally.add("forgotten items passed over because they name nothing that was said")
		}
	}
	return positionSet(positions)
}
