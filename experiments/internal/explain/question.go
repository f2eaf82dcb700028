package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// Question tells how the context for the question at a position came about: what
// was decided on each turn that it holds, and on each piece of evidence that it lacks.
func (p Player) Question(ctx context.Context, ep *env.Episode, at int) (string, error) {
	e := new(env.Env)
	outcome, err := e.Play(ctx, ep, p.Config, p.Policy)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(outcome.Answers, func(a env.Answer) bool { return a.Event == at })
	if i < 0 {
		return "", fmt.Errorf("event %d of %s is not a scored question", at, ep.ID)
	}
	answer, q := outcome.Answers[i], ep.Events[at].Question
	missed := slices.DeleteFunc(slices.Clone(q.Evidence), func(turn int) bool { return slices.Contains(answer.Sources, turn) })
	s := story{Player: p, answer: &answer, env: e, episode: ep, question: at, entries: map[int][]*thread{}, threads: map[uint64]*thread{}}
	for _, turn := range slices.Concat(answer.Sources, missed) {
		s.entries[turn] = nil
	}
	if err := p.play(ctx, e, ep, s.follow); err != nil {
		return "", err
	}

	var text strings.Builder
	fmt.Fprintf(&text, "%s, %s\nevidence recall %.2f, %d tokens, reward %.3f\n", label.Line(ep.ID), s.quote(at), answer.Success, answer.Tokens, answer.Reward)
	s.tell(&text, "In the context", answer.Sources)
	s.tell(&text, "Evidence that was missed", missed)
	if len(s.steps) > 0 {
		fmt.Fprintf(&text, "\nOther choices at the question\n    %s\n", strings.Join(s.steps, "\n    "))
	}
	return text.String(), nil
}

// A story gathers what is decided about some turns, up to a question.
type story struct {
	Player
	env      *env.Env
	episode  *env.Episode
	question int
	answer   *env.Answer
	entries  map[int][]*thread  // by the position of each turn followed
	threads  map[uint64]*thread // by entry ID
	steps    []string
}

// A thread is what is decided about one entry.
type thread struct {
	text      string // as it was first, if it is only a part of its turn
	lines     []string
	retrieved bool
	settled   bool // it was lost, or was offered for the question
}

func (s *story) follow(step env.Step, choice int) bool {
	d := step.Decision
	taken := d.Candidates[choice]
	switch {
	case step.Event > s.question:
		return false
	case step.Event == s.question && d.Kind != policy.Feedback:
		s.followRetrieval(d, choice)
	case step.Event == s.question || d.Kind == policy.Recall:
	case d.Kind == policy.Draft:
		verb := map[policy.Action]string{policy.Write: "written", policy.Skip: "skipped", policy.Update: "written over an entry"}[taken.Action]
		s.note(d.Draft, verb, taken.Action == policy.Skip, d, choice)
		s.note(taken.Target, "replaced by "+s.quote(step.Event), true, d, choice)
	case taken.Action == policy.Update && d.Row(taken.Row)[policy.Evict.Column("room.merges")] == 1:
		s.note(taken.Target, "merged into a repeat at "+s.name(step.Event), true, d, choice)
	case taken.Action == policy.Update:
		s.note(taken.Target, fmt.Sprintf("shortened to %q at %s", text.Terse(taken.Target.Doc).Text, s.name(step.Event)), false, d, choice)
	default:
		s.note(taken.Target, "forgotten at "+s.name(step.Event), true, d, choice)
	}
	return true
}

func (s *story) followRetrieval(d *policy.Decision, choice int) {
	taken := d.Candidates[choice]
	if taken.Target != nil {
		s.note(taken.Target, fmt.Sprintf("retrieved as number %d", d.Taken+1), true, d, choice)
		if t := s.threads[taken.Target.ID]; t != nil {
			t.retrieved = true
		}
		return
	}
	what := "stopped"
	if d.Kind == policy.Lookup {
		what = map[policy.Action]string{policy.Skip: "did not search the transcript", policy.Retrieve: "searched the transcript"}[taken.Action]
	}
	s.steps = append(s.steps, what+s.why(d, choice))
	for i, c := range d.Candidates {
		s.note(c.Target, "found, but it scored below stopping", true, d, i)
	}
}

// note adds a line to an entry's thread, if it holds a turn that is followed.
func (s *story) note(entry *memory.Entry, what string, settles bool, d *policy.Decision, candidate int) {
	if entry == nil {
		return
	}
	t := cmp.Or(s.threads[entry.ID], new(thread))
	for _, source := range entry.Sources {
		turn := s.env.Position(source)
		if threads, followed := s.entries[turn]; followed && !slices.Contains(threads, t) {
			if s.entries[turn], s.threads[entry.ID] = append(threads, t), t; t.text == "" && entry.Doc.Text != s.episode.Events[turn].Text {
				t.text = entry.Doc.Text
			}
		}
	}
	if s.threads[entry.ID] != nil {
		t.lines, t.settled = append(t.lines, what+s.why(d, candidate)), settles
	}
}

// why gives a candidate's score, and the features that moved it most. A default
// such as write is explained by the best alternative, whose score is the learned one.
func (s *story) why(d *policy.Decision, candidate int) string {
	scores, c := d.Scores(s.Policy), d.Candidates[candidate]
	text, rival := fmt.Sprintf(": score %.3g", scores[candidate]+0), -1 // adding 0 turns −0 into 0
	for i := range d.Candidates {
		if i != candidate && (rival < 0 || scores[i] > scores[rival]) {
			rival = i
		}
	}
	if rival >= 0 && d.Kind.Output(c.Action) == 0 {
		c = d.Candidates[rival]
		text += fmt.Sprintf(", against %.3g for %s", scores[rival], c.Action)
	}
	if reasons := strongest(reasonsFor(s.Spec, d, c), s.Top); reasons != "" {
		text += "\n        " + reasons
	}
	return text
}

func (s *story) quote(at int) string {
	return fmt.Sprintf("%s %q", s.name(at), label.Shorten(s.episode.Events[at].Text, 120))
}

// name gives an event the id that its data set and contexts.jsonl use.
func (s *story) name(at int) string {
	return "event " + cmp.Or(label.Line(s.episode.Events[at].ID), strconv.Itoa(at))
}

func (s *story) tell(out *strings.Builder, title string, turns []int) {
	if len(turns) > 0 {
		fmt.Fprintf(out, "\n%s\n", title)
	}
	q := s.episode.Events[s.question].Question
	for _, turn := range turns {
		mark := ""
		if at := slices.Index(q.Evidence, turn); at >= 0 {
			mark = " (evidence)"
			if credit := s.answer.Evidence[at].Credit; 0 < credit && credit < 1 || credit == 0 && slices.Contains(s.answer.Sources, turn) {
				mark = fmt.Sprintf(" (evidence, of which %.2f was shown)", credit)
			}
		} else if slices.Contains(q.Stale, turn) {
			mark = " (stale)"
		}
		fmt.Fprintf(out, "  %s%s\n", s.quote(turn), mark)
		if len(s.entries[turn]) == 0 {
			out.WriteString("    never offered: it is blank, an echo, or too large for the memory\n")
		}
		for _, t := range s.entries[turn] {
			if t.retrieved || mark != "" {
				t.tell(out)
			}
		}
	}
}

func (t *thread) tell(out *strings.Builder) {
	lines, indent := t.lines, "\n    "
	if !t.settled {
		lines = append(slices.Clip(lines), "kept, but not among the hits that fit the context")
	}
	if t.text != "" {
		lines, indent = slices.Insert(slices.Clip(lines), 0, fmt.Sprintf("the part %q", label.Shorten(t.text, 120))), "\n      "
	}
	fmt.Fprintf(out, "    %s\n", strings.Join(lines, indent))
}
