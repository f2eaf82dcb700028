package stream

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
	"github.com/mempolicy/mempolicy/internal/base/options"
)

func init() {
	Register(Kind{Name: "memora", Summary: "Memora: weeks of chat in which tastes and plans change", Load: loadMemora})
}

// The groups of questions, of which one is scored at a time.
const (
	memoraFacts     = "facts"
	memoraSums      = "sums"
	memoraDocuments = "documents"
	memoraChanges   = "changes"
)

func loadMemora(spec Spec) (*Data, error) {
	o := struct {
		// Score is the group of questions that get evidence: "facts", "sums", "documents" or "changes".
		Score string `json:"score"`
	}{memoraFacts}
	if err := readOptions(spec, &o); err != nil {
		return nil, err
	}
	if groups := []string{memoraFacts, memoraSums, memoraDocuments, memoraChanges}; !slices.Contains(groups, o.Score) {
		return nil, options.Unknown("stream.options.score", o.Score, groups)
	}
	const questions = "evaluation_questions_*.json"
	return loadEach(spec, []string{questions, "*/" + questions, "monthly/*/" + questions, "data/monthly/*/" + questions},
		func(path string, tally *noteTally) (*Episode, error) { return readMemoraPersona(path, o.Score, tally) })
}

type memoraSession struct {
	ID        int    `json:"session_id"`
	Date      string `json:"date"`
	Type      string `json:"session_type"`
	Operation string `json:"operation"`
	Details   struct {
		Item        any             `json:"item"`
		OldItem     jsonfile.Scalar `json:"old_item"`
		Category    string          `json:"category"`
		Subcategory string          `json:"subcategory"`
	} `json:"operation_details"`
	Turns []struct {
		Speaker string `json:"speaker"`
		Message string `json:"message"`
		Shares  bool   `json:"share_memory"`
	} `json:"conversation"`

	shared []int // the positions of the user's turns that share a memory
}

// A memoraFact is what a session adds, changes or withdraws.
type memoraFact struct{ topic, name string }

// fact has no name where nothing can be withdrawn by one, as for an expense or a document.
func (s *memoraSession) fact() memoraFact {
	d := s.Details
	fact := memoraFact{topic: cmp.Or(d.Subcategory, d.Category)}
	switch item, _ := d.Item.(map[string]any); s.Type {
	case "preference":
		fact.name = plainText(d.Item)
	case "goal":
		fact.name = strings.ReplaceAll(fact.topic, "_", " ") + " goal"
	default:
		fact.name = plainText(record(item).first("", "description", "event_name"))
	}
	return fact
}

// A memoraPersona is an episode being read.
type memoraPersona struct {
	*Episode
	sessions map[int]*memoraSession
	stated   map[memoraFact][]*memoraSession // in order
	tally    *noteTally
}

func readMemoraPersona(questionsPath, score string, tally *noteTally) (*Episode, error) {
	dir := filepath.Dir(questionsPath)
	sessions, err := readEach[memoraSession]("memora", filepath.Join(dir, "conversations"), "session_*.json")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(sessions, func(a, b *memoraSession) int { return cmp.Compare(a.ID, b.ID) })
	p := memoraPersona{
		Episode:  &Episode{ID: strings.TrimSuffix(strings.TrimPrefix(filepath.Base(questionsPath), "evaluation_questions_"), ".json")},
		sessions: map[int]*memoraSession{}, stated: map[memoraFact][]*memoraSession{}, tally: tally,
	}
	for _, s := range sessions {
		if err := p.addSession(s, score == memoraChanges); err != nil {
			return nil, fmt.Errorf("%s, session %d: %w", dir, s.ID, err)
		}
	}
	if score == memoraChanges {
		return p.Episode, nil
	}
	return p.Episode, p.addQuestions(questionsPath, score)
}

var memoraRoles = map[string]string{"user_agent": "user", "ai_agent": "assistant"}

func (p *memoraPersona) addSession(s *memoraSession, askChanges bool) error {
	when, err := benchmarkTime("date", s.Date, time.DateOnly)
	if err != nil {
		return err
	}
	for i, turn := range s.Turns {
		role := cmp.Or(memoraRoles[turn.Speaker], turn.Speaker)
		if turn.Shares && role == "user" {
			s.shared = append(s.shared, len(p.Events))
		}
		p.Events = append(p.Events, Event{ID: fmt.Sprintf("%d:%d", s.ID, i+1), Text: turn.Message, Role: role, Time: when, Session: len(p.sessions)})
	}
	p.sessions[s.ID] = s
	fact := s.fact()
	if fact.name == "" || len(s.shared) == 0 {
		return nil
	}
	if askChanges {
		err = p.askAboutChange(s)
	}
	if s.Operation != "delete" {
		p.stated[fact] = append(p.stated[fact], s)
	}
	return err
}

// askAboutChange pairs a change with the latest statement of what it changes.
// A goal is changed by being added again.
func (p *memoraPersona) askAboutChange(s *memoraSession) error {
	old := s.fact()
	old.name = cmp.Or(string(s.Details.OldItem), old.name)
	before := p.stated[old]
	if len(before) == 0 || s.Operation == "add" && s.Type != "goal" {
		return nil
	}
	q := &Question{Category: "replaces", Evidence: s.shared[:1:1], Stale: before[len(before)-1].shared[:1:1]}
	if s.Operation == "delete" {
		q.Category = "withdraws"
	}
	q.Answer = p.Events[s.shared[0]].Text
	return p.appendQuestion(fmt.Sprintf("change:%d", s.ID), old.name, q)
}
