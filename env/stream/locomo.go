package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

func init() {
	Register(Kind{Name: "locomo", Summary: "LoCoMo: months of conversation between two people", Load: loadLocomo})
}

type locomoSample struct {
	ID           jsonfile.Scalar            `json:"sample_id"`
	Conversation map[string]json.RawMessage `json:"conversation"`
	Questions    []locomoQuestion           `json:"qa"`
}

type locomoTurn struct {
	ID      string `json:"dia_id"`
	Speaker string `json:"speaker"`
	Text    string `json:"text"`
	Caption string `json:"blip_caption"`
}

type locomoQuestion struct {
	Text     string          `json:"question"`
	Answer   jsonfile.Scalar `json:"answer"`
	Evidence []string        `json:"evidence"`
	Category int             `json:"category"`
}

const locomoAdversarial = 5

var locomoCategories = map[int]string{
	1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", locomoAdversarial: "adversarial",
}

func loadLocomo(spec Spec) (*Data, error) {
	return loadList(spec, (*locomoSample).episode, "locomo10.json")
}

func (s *locomoSample) episode(tally *noteTally) (*Episode, error) {
	keys := s.sessionKeys()
	if s.ID == "" || len(keys) == 0 {
		return nil, errors.New("sample_id or the conversation's sessions are missing; check that this is LoCoMo's locomo10.json")
	}
	episode := &Episode{ID: string(s.ID)}
	for session, key := range keys {
		events, err := s.session(key, session)
		if err != nil {
			return nil, fmt.Errorf("%s of %s: %w", key, s.ID, err)
		}
		episode.Events = append(episode.Events, events...)
	}
	positions := map[string]int{}
	for i, event := range episode.Events {
		positions[event.ID] = i
	}
	for i, q := range s.Questions {
		labels, err := q.labels(positions, tally)
		if err != nil {
			return nil, fmt.Errorf("question %d of %s: %w", i+1, s.ID, err)
		}
		if err := episode.appendQuestion("q"+strconv.Itoa(i), q.Text, labels); err != nil {
			return nil, err
		}
	}
	return episode, nil
}

// sessionKeys lists the keys session_N in the order of N.
func (s *locomoSample) sessionKeys() []string {
	byNumber := map[int]string{}
	for key := range s.Conversation {
		if n, err := strconv.Atoi(strings.TrimPrefix(key, "session_")); err == nil {
			byNumber[n] = key
		}
	}
	var keys []string
	for _, n := range slices.Sorted(maps.Keys(byNumber)) {
		keys = append(keys, byNumber[n])
	}
	return keys
}

func (s *locomoSample) session(key string, session int) ([]Event, error) {
	var turns []locomoTurn
	if err := json.Unmarshal(s.Conversation[key], &turns); err != nil {
		return nil, jsonfile.Explain(err)
	}
	var when time.Time
	if raw, ok := s.Conversation[key+"_date_time"]; ok {
		var err error
		when, err = time.Parse(`"3:04 pm on 2 January, 2006"`, strings.ToLower(string(raw)))
		if err != nil {
			return nil, fmt.Errorf(`the date is %s; write it like "9:30 am on 4 March, 2021"`, raw)
		}
	}
	events := make([]Event, len(turns))
	for i, turn := range turns {
		text := turn.Speaker + ": " + turn.Text
		if turn.Caption != "" {
			text += " [image: " + turn.Caption + "]"
		}
		events[i] = Event{ID: turn.ID, Text: text, Role: "user", Time: when, Session: session}
	}
	return events, nil
}

func (q locomoQuestion) labels(positions map[string]int, tally *noteTally) (*Question, error) {
	category, ok := locomoCategories[q.Category]
	if !ok {
		return nil, fmt.Errorf("category is %d; use 1 to 5", q.Category)
	}
	labels := &Question{Category: category, Answer: string(q.Answer)}
	if q.Category == locomoAdversarial {
		labels.Unanswerable = true
		tally.add(noteUnanswerable)
		return labels, nil
	}
	labels.Evidence = locomoEvidence(q.Evidence, positions, tally)
	if len(labels.Evidence) == 0 {
		tally.add(noteNoEvidence)
	}
	return labels, nil
}

var (
	locomoIDs      = regexp.MustCompile(`[^\s;,]+`)
	locomoMisspelt = regexp.MustCompile(`^D:?0*(\d+):0*(\d+)$`)
)

// locomoEvidence resolves ids that may be packed into one string, or have a
// stray colon or leading zero.
func locomoEvidence(packed []string, positions map[string]int, tally *noteTally) []int {
	var evidence []int
	for _, id := range locomoIDs.FindAllString(strings.Join(packed, " "), -1) {
		position, ok := positions[id]
		if !ok {
			if position, ok = positions[locomoMisspelt.ReplaceAllString(id, "D$1:$2")]; !ok {
				tally.add(noteDangling)
				continue
			}
			tally.add("misspelt evidence ids repaired")
		}
		evidence = append(evidence, position)
	}
	return positionSet(evidence)
}
