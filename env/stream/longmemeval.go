package stream

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

func init() {
	Register(Kind{Name: "longmemeval", Summary: "LongMemEval: one question about a long history of chats", Load: loadLongMemEval})
}

const longMemLayout = "2006/01/02 (Mon) 15:04"

// A longMemInstance leaves out the sessions' ids, which give the labels away.
type longMemInstance struct {
	ID       jsonfile.Scalar `json:"question_id"`
	Category string          `json:"question_type"`
	Question string          `json:"question"`
	Answer   jsonfile.Scalar `json:"answer"`
	Date     string          `json:"question_date"`
	Dates    []string        `json:"haystack_dates"`
	Sessions [][]struct {
		Role      string `json:"role"`
		Content   string `json:"content"`
		HasAnswer bool   `json:"has_answer"`
	} `json:"haystack_sessions"`
}

func loadLongMemEval(spec Spec) (*Data, error) {
	pool := stringPool{} // instances draw their filler sessions from one stock
	read := func(in *longMemInstance, tally *noteTally) (*Episode, error) { return in.episode(pool, tally) }
	return loadList(spec, read, "longmemeval_s_part.json", "longmemeval_s_cleaned.json")
}

func (in *longMemInstance) episode(pool stringPool, tally *noteTally) (*Episode, error) {
	if in.ID == "" || len(in.Sessions) == 0 {
		return nil, errors.New("question_id or haystack_sessions is missing; check that this is a LongMemEval file")
	}
	order, times, err := in.chronology()
	if err != nil {
		return nil, fmt.Errorf("question %s: %w", in.ID, err)
	}
	size := 1
	for _, turns := range in.Sessions {
		size += len(turns)
	}
	episode := &Episode{ID: string(in.ID), Events: make([]Event, 0, size)}
	q := &Question{Category: in.Category, Answer: string(in.Answer), Unanswerable: strings.HasSuffix(episode.ID, "_abs")}
	for session, s := range order {
		for t, turn := range in.Sessions[s] {
			if turn.HasAnswer && !q.Unanswerable {
				q.Evidence = append(q.Evidence, len(episode.Events))
			}
			episode.Events = append(episode.Events, Event{
				ID: pool.share(fmt.Sprintf("%d:%d", s, t)), Text: pool.share(turn.Content), Role: pool.share(turn.Role),
				Time: times[s], Session: session,
			})
		}
	}
	if q.Unanswerable {
		tally.add(noteUnanswerable)
	} else if len(q.Evidence) == 0 {
		tally.add(noteNoEvidence)
	}
	return episode, episode.appendDatedQuestion("q0", in.Question, in.Date, longMemLayout, q)
}

// chronology returns the sessions' positions from earliest to latest, and their times by position.
func (in *longMemInstance) chronology() (order []int, times []time.Time, err error) {
	if len(in.Dates) != len(in.Sessions) {
		return nil, nil, fmt.Errorf("there are %d haystack_dates for %d sessions; give each session a date", len(in.Dates), len(in.Sessions))
	}
	for i, date := range in.Dates {
		when, err := benchmarkTime("haystack_dates", date, longMemLayout)
		if err != nil {
			return nil, nil, err
		}
		order, times = append(order, i), append(times, when)
	}
	slices.SortStableFunc(order, func(a, b int) int { return times[a].Compare(times[b]) })
	return order, times, nil
}
