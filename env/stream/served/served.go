// Package served adds the kind of stream "served": a served database's
// transcript, replayed with its recalls as questions and their feedback as
// labels. Import it for that effect.
package served

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/database"
)

func init() {
	stream.Register(stream.Kind{Name: "served", Summary: "a database from mempolicy serve, with its feedback as labels", Load: load})
}

type reader struct {
	// Credit says what a success that names no entry is put down to: "all" that
	// was shown, the "first" that the policy chose, or "none".
	Credit string `json:"credit"`

	db                         *database.Reader
	recalls, labelled, guessed int
}

func load(spec stream.Spec) (*stream.Data, error) {
	r := reader{Credit: "all"}
	if err := options.Decode(spec.Options, &r); err != nil {
		return nil, fmt.Errorf("stream.options: %w", err)
	}
	if credits := []string{"all", "first", "none"}; !slices.Contains(credits, r.Credit) {
		return nil, options.Unknown("stream.options.credit", r.Credit, credits)
	}
	if spec.Path == "" {
		return nil, errors.New("stream.path is not set; name the database, such as memory.db")
	}
	var err error
	if r.db, err = database.Read(spec.Path); err != nil {
		return nil, err
	}
	defer r.db.Close()
	data, err := r.read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Path, err)
	}
	return data, nil
}

func (r *reader) read() (*stream.Data, error) {
	scopes, err := r.db.Scopes()
	if err != nil {
		return nil, err
	}
	data := new(stream.Data)
	for _, scope := range scopes {
		episode, err := r.episode(scope)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(episode.Events, func(e stream.Event) bool { return e.Question != nil }) {
			data.Episodes = append(data.Episodes, episode)
		}
	}
	if r.labelled == 0 {
		return nil, fmt.Errorf(`none of its %d recalls has feedback that shows what helped; send "used" or "success" with feedback`, r.recalls)
	}
	data.Notes = []string{
		fmt.Sprintf("%d of %d recalls, in %d of %d scopes, have feedback that shows what helped; the rest are left out",
			r.labelled, r.recalls, len(data.Episodes), len(scopes)),
		"only what was shown can be evidence, so scores favour the policy that served",
	}
	if r.guessed > 0 {
		data.Notes = append(data.Notes, fmt.Sprintf("%d successes name no entry, and get their evidence by credit = %q", r.guessed, r.Credit))
	}
	return data, nil
}

func (r *reader) episode(scope string) (*stream.Episode, error) {
	// Recalls come first, so that a live server cannot add one whose messages are missing.
	recalls, err := r.db.Recalls(scope)
	if err != nil {
		return nil, err
	}
	messages, err := r.db.Transcript(scope, 0)
	if err != nil {
		return nil, err
	}
	r.recalls += len(recalls)
	episode, positions := &stream.Episode{ID: scope}, map[int]int{}
	observeUntil := func(event int) {
		for ; len(messages) > 0 && messages[0].Event <= event; messages = messages[1:] {
			if m := messages[0]; !m.Erased {
				positions[m.Event] = len(episode.Events)
				episode.Events = append(episode.Events, stream.Event{ID: m.ID, Text: m.Text, Role: m.Role, Time: m.Time, Session: m.Session})
			}
		}
	}
	for i := range recalls {
		line := &recalls[i]
		observeUntil(line.After)
		if q := r.labels(line, positions); q != nil {
			before := episode.Events[len(episode.Events)-1]
			episode.Events = append(episode.Events, stream.Event{ID: fmt.Sprint("recall-", line.Number), Text: line.Query,
				Time: before.Time, Session: before.Session, Question: q})
		}
	}
	return episode, nil
}

// labels returns nil unless the feedback shows that a message still in the transcript helped.
func (r *reader) labels(line *database.Recall, positions map[int]int) *stream.Question {
	f := line.Feedback
	helped, guessed := f.Used, f.Used == nil
	switch {
	case line.Erased, f.Success != nil && *f.Success == 0:
		return nil
	case guessed && (f.Success == nil || *f.Success < 0.5 || f.Outdated && len(f.Stale) == 0 || r.Credit == "none"):
		return nil
	case guessed:
		for _, shown := range line.Shown {
			if !slices.Contains(f.Stale, shown.Entry) && (r.Credit == "all" || helped == nil) {
				helped = append(helped, shown.Entry)
			}
		}
	}
	q := &stream.Question{Feedback: true}
	for _, shown := range line.Shown {
		at, kept := positions[shown.Event]
		if kept && slices.Contains(helped, shown.Entry) && !slices.Contains(f.Stale, shown.Entry) && !slices.Contains(q.Evidence, at) {
			q.Evidence = append(q.Evidence, at)
		}
	}
	// Labels are on whole messages, so one that helped is not stale for the sake of another of its parts.
	for _, shown := range line.Shown {
		at, kept := positions[shown.Event]
		if kept && slices.Contains(f.Stale, shown.Entry) && !slices.Contains(q.Evidence, at) && !slices.Contains(q.Stale, at) {
			q.Stale = append(q.Stale, at)
		}
	}
	if q.Evidence == nil {
		return nil
	}
	if r.labelled++; guessed {
		r.guessed++
	}
	return q
}
