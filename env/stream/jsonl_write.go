package stream

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/mempolicy/mempolicy/env/stream/internal/jsonfile"
)

// WriteJSONL writes episodes in the format that the jsonl kind reads. In an
// episode whose event ids are missing or repeat, positions take their place.
func WriteJSONL(w io.Writer, episodes []*Episode) error {
	if err := (&Data{Episodes: episodes}).validate(); err != nil {
		return err
	}
	for _, episode := range episodes {
		if slices.ContainsFunc(episode.Events, func(e Event) bool { return e.Task != nil && e.Task.Quest != nil }) {
			return fmt.Errorf("episode %q has tasks in a world, which is a program and cannot be written as lines", episode.ID)
		}
	}
	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for _, episode := range episodes {
		ids := episode.distinctIDs()
		for i := range episode.Events {
			if err := encoder.Encode(episode.line(i, ids)); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

func (e *Episode) distinctIDs() []jsonfile.Scalar {
	seen := map[string]bool{"": true}
	for _, event := range e.Events {
		seen[event.ID] = true
	}
	distinct := len(seen) > len(e.Events)
	ids := make([]jsonfile.Scalar, len(e.Events))
	for i, event := range e.Events {
		if ids[i] = jsonfile.Scalar(event.ID); !distinct {
			ids[i] = jsonfile.Scalar(strconv.Itoa(i))
		}
	}
	return ids
}

func (e *Episode) line(position int, ids []jsonfile.Scalar) *jsonlLine {
	event := &e.Events[position]
	line := &jsonlLine{Episode: jsonfile.Scalar(e.ID), Part: string(e.Part)}
	line.ID, line.Role, line.Session = ids[position], event.Role, jsonfile.Scalar(strconv.Itoa(event.Session))
	if !event.Time.IsZero() {
		line.Time = jsonfile.Scalar(event.Time.Format(time.RFC3339Nano))
	}
	q := event.Question
	if q == nil {
		line.Text, line.Task = &event.Text, writtenTask(event.Task)
		return line
	}
	line.Question, line.Unanswerable, line.Feedback = &event.Text, q.Unanswerable, q.Feedback
	line.Answer, line.Category = jsonfile.Scalar(q.Answer), jsonfile.Scalar(q.Category)
	for _, cited := range q.Evidence {
		line.Evidence = append(line.Evidence, ids[cited])
	}
	for _, cited := range q.Stale {
		line.Stale = append(line.Stale, ids[cited])
	}
	for _, point := range q.Rubric {
		line.Rubric = append(line.Rubric, jsonfile.Scalar(point))
	}
	return line
}
