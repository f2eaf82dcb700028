package player

import (
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/tasks"
	"github.com/mempolicy/mempolicy/internal/base/memo"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/internal/world"
	"github.com/mempolicy/mempolicy/memory"
)

var subtasks = memo.New[string, *task.Subtask](1 << 12)

func subtaskOf(request string) *task.Subtask {
	s, _ := subtasks.Get(request, func() (*task.Subtask, error) { return task.New(request, nil), nil })
	return s
}

func flag(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

// overall fills in what follows from the four parts of a likeness.
func overall(l task.Likeness) task.Likeness {
	l.Worded, l.Overall = 1, (l.Request+l.Input+l.Output+l.Origin)/4
	return l
}

// relevance compares the lessons not yet read with the goal. Beside the likeness of the goals, its
// parts say that a lesson leads to a thing that is sought, that this room has the very place, and that no
// later lesson says otherwise. Phrase is 1 over the places of that kind, and Least the share of leads that agree.
func (p *Player) relevance() tasks.Measure {
	type dated struct {
		world.Sighting
		entry *memory.Entry
	}
	var leads, looks []dated
	for _, e := range p.agent.Store.Entries() {
		note := world.Read(e.Doc.Text)
		for _, lead := range note.Leads {
			if p.goal.Seeks(lead.Thing) {
				leads = append(leads, dated{lead, e})
			}
		}
		looks = append(looks, dated{world.Sighting{Place: note.Place}, e})
	}
	return func(e *memory.Entry, asset *task.Asset) (task.Likeness, bool) {
		var l task.Likeness
		if e.Role == task.Record {
			l.Request = task.Compare(p.subtask, asset.For[0]).Request
		}
		for _, own := range leads {
			alike := world.Alike(own.Place, p.log.Places)
			if own.entry != e || alike == 0 {
				continue
			}
			var agree float32
			confirmed, doubted := e.Event(), 0
			for _, other := range leads {
				if other.Sighting == own.Sighting {
					agree, confirmed = agree+1, max(confirmed, other.entry.Event())
				} else if other.Thing == own.Thing {
					doubted = max(doubted, other.entry.Event())
				}
			}
			for _, look := range looks {
				if look.Place == own.Place {
					doubted = max(doubted, look.entry.Event())
				}
			}
			l.Input, l.Output, l.Origin = 1, max(l.Output, flag(slices.Contains(p.log.Places, own.Place))), max(l.Origin, flag(doubted <= confirmed))
			l.Phrase, l.Least = max(l.Phrase, 1/float32(alike)), max(l.Least, agree/float32(len(leads)))
		}
		return overall(l), !slices.Contains(p.read, e)
	}
}

// offerLesson sets a lesson beside those of its sort: by what they are about, by their leads, and by their places.
func (p *Player) offerLesson(lesson world.Lesson, won bool) {
	role, note := task.Reflection, world.Read(lesson.Text)
	if lesson.Whole {
		role = task.Record
	}
	draft := &task.Asset{For: []*task.Subtask{subtaskOf(lesson.About)}, Hints: lesson.Places, Failed: lesson.Whole && !won, Effort: p.log.Steps}
	p.agent.Desk.OfferLesson(role, note.Doc, draft, func(e *memory.Entry, asset *task.Asset) (l task.Likeness, _ bool) {
		if e.Role != role {
			return l, false
		}
		leads := world.Read(e.Doc.Text).Leads
		l.Request, l.Input, l.Origin = task.Compare(draft.For[0], asset.For[0]).Request, shareIn(note.Leads, leads), shareIn(leads, note.Leads)
		l.Output = shareIn(draft.Hints, asset.Hints)
		return overall(l), true
	})
}

// shareIn returns the share of some items that others hold too.
func shareIn[T comparable](items, others []T) (share float32) {
	for _, item := range items {
		share += flag(slices.Contains(others, item)) / float32(len(items))
	}
	return share
}
