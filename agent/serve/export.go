package serve

import (
	"context"
	"slices"
	"time"

	"github.com/mempolicy/mempolicy/internal/database"
)

// An Export is all the text that a scope has.
type Export struct {
	Scope      string         `json:"scope"`
	Entries    []Entry        `json:"entries"`
	Transcript []Message      `json:"transcript"`
	Recalls    []LoggedRecall `json:"recalls"`
	Tools      []Tool         `json:"tools"`
	History    []Removal      `json:"history"`
	Tasks      []LoggedTask   `json:"tasks,omitempty"`
}

// A LoggedRecall is a query, the ids of the messages shown for it, and its feedback.
type LoggedRecall struct {
	ID       string    `json:"recall_id"`
	Time     time.Time `json:"time"`
	Query    string    `json:"query"`
	Shown    []string  `json:"shown"`
	Success  *float64  `json:"success,omitempty"`
	Used     []string  `json:"used,omitzero"`
	Stale    []string  `json:"stale,omitzero"`
	Outdated bool      `json:"outdated,omitempty"`
}

// Export returns a copy of a scope, less what was erased or pruned. A caller
// that may only read it gets no recalls, whose queries are other readers' words.
func (m *Memory) Export(ctx context.Context, name string) (*Export, error) {
	return readScope(ctx, m, name, func(s *scope) (*Export, error) {
		lines, err := s.db.Transcript(name, 0)
		if err != nil {
			return nil, err
		}
		history, err := s.db.History(name)
		if err != nil {
			return nil, err
		}
		x := &Export{Scope: name, Entries: s.entries(), Transcript: publicMessages(lines), Recalls: []LoggedRecall{}, History: removalsOf(history).All()}
		recalls, err := s.db.Recalls(name)
		if err != nil {
			return nil, err
		}
		for _, r := range recalls {
			if !r.Erased && allows(ctx, toWrite, name) {
				x.Recalls = append(x.Recalls, exportRecall(r))
			}
		}
		x.Entries = slices.DeleteFunc(x.Entries, isOfTask)
		if x.Tasks, err = s.loggedTasks(); err != nil {
			return nil, err
		}
		x.Tools, err = m.listTools(name, true)
		return x, err
	})
}

func exportRecall(r database.Recall) LoggedRecall {
	f, all := r.Feedback, []uint64{}
	for _, shown := range r.Shown {
		all = append(all, shown.Entry)
	}
	return LoggedRecall{r.ID, r.Asked, r.Query, namesOf(all, r.Shown), f.Success, namesOf(f.Used, r.Shown), namesOf(f.Stale, r.Shown), f.Outdated}
}

// namesOf names entries as feedback would: by their message's id, unless that would take in others.
func namesOf(entries []uint64, shown []database.Shown) (names []string) {
	if entries != nil {
		names = []string{}
	}
	for _, s := range shown {
		name := s.ID
		if slices.ContainsFunc(shown, func(other database.Shown) bool { return other.ID == s.ID && !slices.Contains(entries, other.Entry) }) {
			name = partName(s.ID, s.Entry)
		}
		if slices.Contains(entries, s.Entry) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
