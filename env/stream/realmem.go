package stream

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

func init() {
	Register(Kind{Name: "realmem", Summary: "RealMem: long projects with an assistant, and questions on the way", Load: loadRealMem})
}

type realMemSession struct {
	ID       string         `json:"session_uuid"`
	Time     string         `json:"current_time"`
	Turns    []realMemTurn  `json:"dialogue_turns"`
	Memories []realMemPoint `json:"extracted_memory"`
}

type realMemTurn struct {
	Speaker  string         `json:"speaker"`
	Content  any            `json:"content"`
	IsQuery  bool           `json:"is_query"`
	Category string         `json:"category_name"`
	Used     []realMemPoint `json:"memory_used"`
}

// A realMemPoint is a memory that a model drew from a turn. Its source_turn is
// not read, since it counts from 0 or from 1 at random.
type realMemPoint struct {
	Session  string `json:"session_uuid"`
	Content  any    `json:"content"`
	Snapshot any    `json:"source_content_snapshot"`
}

func loadRealMem(spec Spec) (*Data, error) {
	if err := readOptions(spec, &struct{}{}); err != nil {
		return nil, err
	}
	return loadEach(spec, []string{"*_dialogues_*.json", "dataset/*_dialogues_*.json"}, readRealMemUser)
}

// A realMemUser is an episode being read.
type realMemUser struct {
	*Episode
	sources map[[2]string]int // the position of each memory's turn so far, by session and content
	tally   *noteTally
}

func readRealMemUser(path string, tally *noteTally) (*Episode, error) {
	var file struct {
		Sessions []realMemSession `json:"dialogues"`
	}
	if err := jsonfile.Read(path, &file); err != nil {
		return nil, err
	}
	if len(file.Sessions) == 0 {
		return nil, fmt.Errorf("%s has no dialogues; check that this is a RealMem file", path)
	}
	name, _, _ := strings.Cut(filepath.Base(path), "_dialogues_")
	u := realMemUser{&Episode{ID: name}, map[[2]string]int{}, tally}
	for i, session := range file.Sessions {
		if err := u.addSession(i, session); err != nil {
			return nil, fmt.Errorf("%s, session %d: %w", path, i+1, err)
		}
	}
	return u.Episode, nil
}

// addSession asks each query just before it arrives as a message.
func (u *realMemUser) addSession(number int, s realMemSession) error {
	when, err := benchmarkTime("current_time", s.Time, "2006-01-02 (Monday)")
	if err != nil {
		return err
	}
	for i, turn := range s.Turns {
		event := Event{ID: fmt.Sprintf("%d:%d", number, i), Text: plainText(turn.Content), Role: strings.ToLower(turn.Speaker), Time: when, Session: number}
		if turn.IsQuery && i+1 < len(s.Turns) {
			question := event
			question.ID, question.Question = "q"+event.ID, u.labels(turn, s.Turns[i+1])
			u.Events = append(u.Events, question)
		}
		for _, memory := range s.Memories {
			key, snapshot := [2]string{s.ID, plainText(memory.Content)}, plainText(memory.Snapshot)
			if _, found := u.sources[key]; startsAlike(snapshot, event.Text) && (!found || snapshot == event.Text) {
				u.sources[key] = len(u.Events)
			}
		}
		u.Events = append(u.Events, event)
	}
	return nil
}

// startsAlike also finds a turn that was revised after its snapshot.
func startsAlike(snapshot, turn string) bool {
	const enough = 100 // bytes; replies often open with the same few words
	return snapshot != "" && snapshot[:min(len(snapshot), enough)] == turn[:min(len(turn), enough)]
}

func (u *realMemUser) labels(query, reply realMemTurn) *Question {
	q := &Question{Category: strings.ReplaceAll(strings.ToLower(query.Category), " ", "-"), Answer: plainText(reply.Content)}
	for _, memory := range reply.Used {
		content := plainText(memory.Content)
		q.Rubric = append(q.Rubric, content)
		if position, ok := u.sources[[2]string{memory.Session, content}]; ok {
			q.Evidence = append(q.Evidence, position)
		} else {
			u.tally.add("cited memories dropped because no earlier turn is their source")
		}
	}
	if q.Evidence = positionSet(q.Evidence); len(q.Evidence) == 0 {
		u.tally.add(noteNoEvidence)
	}
	return q
}
