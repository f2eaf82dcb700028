// Package env is the MDP around an agent: it plays episodes, holds their gold
// labels, and turns contexts into reward and credit.
package env

import (
	"context"
	"fmt"
	"sync"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// An Episode is a stream's episode with its texts analysed. It never changes,
// so any number of environments may play it at once.
type Episode struct {
	*stream.Episode
	docs   []*memory.Doc // by event
	tasks  map[int]*agent.Task
	scored int

	schemes map[int]*markScheme // by the position of a question
	namedBy map[int][]int       // by position: the questions that name a message, as evidence or as stale

	replays *replays
}

// Prepare analyses the texts of episodes, each distinct text once, on all cores.
func Prepare(ctx context.Context, episodes []*stream.Episode) ([]*Episode, error) {
	prepared := make([]*Episode, len(episodes))
	var docs sync.Map
	err := parallel.Each(ctx, len(episodes), func(_ context.Context, i int) error {
		ep := &Episode{Episode: episodes[i], docs: make([]*memory.Doc, len(episodes[i].Events))}
		for at := range ep.Events {
			event := &ep.Events[at]
			if event.Task != nil {
				if err := ep.addTask(at); err != nil {
					return err
				}
			}
			doc, known := docs.Load(event.Text)
			if !known {
				doc, _ = docs.LoadOrStore(event.Text, text.Analyse(event.Text))
			}
			ep.docs[at] = doc.(*memory.Doc)
			if isScored(event) {
				ep.scored++
			}
		}
		ep.prepareSchemes()
		ep.replays = new(replays)
		prepared[i] = ep
		return nil
	})
	return prepared, err
}

func (ep *Episode) addTask(at int) (err error) {
	if ep.tasks == nil {
		ep.tasks = map[int]*agent.Task{}
	}
	if ep.tasks[at], err = prepareTask(&ep.Events[at]); err != nil {
		return fmt.Errorf("episode %s, event %d: %w", ep.ID, at, err)
	}
	return nil
}

// Scored returns the number of questions and tasks that earn a reward without a reader.
func (ep *Episode) Scored() int { return ep.scored }

// HasTasks reports whether any event is a task.
func (ep *Episode) HasTasks() bool { return len(ep.tasks) > 0 }

func isMessage(event *stream.Event) bool { return event.Question == nil && event.Task == nil }

func isScored(event *stream.Event) bool {
	return event.Task != nil || event.Question != nil && len(event.Question.Evidence) > 0
}
