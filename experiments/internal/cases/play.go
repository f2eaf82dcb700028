package cases

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/label"
)

func questionOf(ep *env.Episode, position int) *Question {
	e := &ep.Events[position]
	q := &Question{Episode: ep.ID, Position: position, Category: categoryOf(e), Text: e.Text, Messages: map[int]string{}, Plays: map[string]Play{}}
	if t := e.Task; t != nil {
		if q.Answer = t.Output; t.IsProblem() {
			q.Text = t.Steps[0].Problem
		} else if t.Quest == nil {
			q.Text = strings.TrimSpace(q.Text + " Input: " + strings.Join(t.Input, ", "))
		}
	} else {
		q.Answer, q.Evidence, q.Outdated = e.Question.Answer, e.Question.Evidence, e.Question.Stale
	}
	q.Text, q.Answer = label.Shorten(q.Text, messageWidth), label.Shorten(q.Answer, messageWidth)
	for _, at := range q.Evidence {
		q.Messages[at] = label.Shorten(ep.Events[at].Text, messageWidth)
	}
	return q
}

func playOf(ep *env.Episode, a *env.Answer) Play {
	play := Play{Position: a.Event, Success: a.Success, Stale: a.Stale}
	if a.Reading != nil {
		play.Output = label.Shorten(a.Reading.Text, messageWidth)
	} else if a.Output != nil {
		play.Output = label.Shorten(*a.Output, messageWidth)
	}
	var entries []Entry
	for _, shown := range a.Entries {
		entries = append(entries, Entry(shown))
	}
	for _, turn := range a.Evidence {
		play.Evidence = append(play.Evidence, fateOf(turn))
	}
	if entries == nil { // as for a task, whose entries are known by the tasks that left them
		for _, at := range a.Sources {
			entries = append(entries, Entry{[]int{at}, ep.Events[at].Text})
		}
	}
	var telling []int
	if q := ep.Events[a.Event].Question; q != nil {
		telling = slices.Concat(q.Evidence, q.Stale)
	}
	room := contextWidth
	for _, e := range entries {
		if room <= 0 && !slices.ContainsFunc(e.Sources, func(at int) bool { return slices.Contains(telling, at) }) {
			play.Omitted++
			continue
		}
		e.Text = label.Shorten(e.Text, entryWidth)
		play.Shown, room = append(play.Shown, e), room-max(len(e.Text), entryWidth/4)
	}
	return play
}

func fateOf(turn env.EvidenceTurn) Fate {
	fate, loss := Fate{Position: turn.Position, Credit: turn.Credit, At: turn.At, By: turn.By}, turn.Loss
	switch max(loss.NeverWritten, loss.Superseded, loss.Evicted, loss.NotRetrieved) {
	case 0:
		if turn.Credit < 1 {
			fate.Cause = "missed"
		}
	case loss.Superseded:
		fate.Cause, fate.At = "updated", turn.By
	case loss.Evicted:
		fate.Cause = "forgotten"
	case loss.NotRetrieved:
		fate.Cause = "not retrieved"
	default:
		fate.Cause = "skipped"
	}
	return fate
}

// failure names one way in which the play failed, if it did.
func (p Play) failure() (cause string) {
	if p.Stale {
		return "stale"
	}
	for _, fate := range p.Evidence {
		cause = cmp.Or(cause, fate.Cause)
	}
	if cause == "" && p.Success < 1 {
		return "wrong answer"
	}
	return cause
}
