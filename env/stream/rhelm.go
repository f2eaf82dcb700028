package stream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

func init() {
	Register(Kind{Name: "rhelm", Summary: "RHELM: a year of one person's days, told to an assistant", Load: loadRhelm})
}

type rhelmDay struct {
	Date      string `json:"date"`
	Exchanges []struct {
		Turn      int    `json:"turn"`
		Time      string `json:"timestamp"`
		User      string `json:"user"`
		Assistant string `json:"assistant"`
	} `json:"conversation"`
}

type rhelmQuestion struct {
	ID       string          `json:"id"`
	Text     string          `json:"question"`
	Answer   jsonfile.Scalar `json:"answer"`
	Date     string          `json:"question_date"`
	Category string          `json:"question_type"`
	Evidence []string        `json:"supporting_evidence"`
}

func loadRhelm(spec Spec) (*Data, error) {
	if err := readOptions(spec, &struct{}{}); err != nil {
		return nil, err
	}
	const questions = "low_score_qa_*_all_validated.jsonl"
	return loadEach(spec, []string{questions, "QA_final/" + questions, "data/QA_final/" + questions}, readRhelmUser)
}

func readRhelmUser(questionsPath string, tally *noteTally) (*Episode, error) {
	user := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(questionsPath), "low_score_qa_"), "_all_validated.jsonl")
	dir := filepath.Join(filepath.Dir(questionsPath), "..", "conversations", user)
	days, err := readEach[rhelmDay]("rhelm", dir, "*.json")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(days, func(a, b *rhelmDay) int { return strings.Compare(a.Date, b.Date) })
	episode, positions := &Episode{ID: user}, map[string]int{}
	for session, day := range days {
		for _, x := range day.Exchanges {
			id := fmt.Sprintf("%s:%d", day.Date, x.Turn)
			when, err := benchmarkTime("timestamp", x.Time, "2006-01-02T15:04:05")
			if err != nil {
				return nil, fmt.Errorf("%s, turn %s: %w", dir, id, err)
			}
			positions[id] = len(episode.Events)
			episode.Events = append(episode.Events,
				Event{ID: id, Text: x.User, Role: "user", Time: when, Session: session},
				Event{ID: id + ":reply", Text: x.Assistant, Role: "assistant", Time: when, Session: session})
		}
	}
	return episode, jsonfile.Lines(questionsPath, jsonlLineMiB, func(_ int, line []byte) error {
		var q rhelmQuestion
		if err := json.Unmarshal(line, &q); err != nil {
			return jsonfile.Explain(err)
		}
		if slices.ContainsFunc(q.Evidence, func(id string) bool { return !rhelmTurns.MatchString(id) }) {
			tally.add("questions left out because they cite an email or an attachment")
			return nil
		}
		labels := &Question{Category: q.Category, Answer: string(q.Answer), Evidence: rhelmEvidence(q.Evidence, positions, tally)}
		if len(labels.Evidence) == 0 {
			tally.add(noteNoEvidence)
		}
		return episode.appendDatedQuestion(q.ID, q.Text, q.Date, time.DateOnly, labels)
	})
}

var (
	rhelmTurns = regexp.MustCompile(`^\s*\d{4}-\d\d-\d\d:`)
	rhelmTurn  = regexp.MustCompile(`(\d{4}-\d\d-\d\d:)?\s*(\d+)`)
)

// rhelmEvidence resolves ids that may be packed into one string, where a turn without a date has the one before it.
func rhelmEvidence(packed []string, positions map[string]int, tally *noteTally) (evidence []int) {
	var date string
	for _, id := range rhelmTurn.FindAllStringSubmatch(strings.Join(packed, ","), -1) {
		date = cmp.Or(id[1], date)
		if position, ok := positions[date+id[2]]; ok {
			evidence = append(evidence, position)
		} else {
			tally.add(noteDangling)
		}
	}
	return positionSet(evidence)
}
