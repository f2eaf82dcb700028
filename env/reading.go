package env

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/reader"
)

// A Reading is what a model answered from a context, and how that scores.
type Reading struct {
	Text string
	// Recall is the context's evidence recall, if the question has evidence.
	Recall float64
	// F1 and Exact are set if it has a reference. For an unanswerable question
	// both are 1 if the answer abstains in so many words.
	F1, Exact float64
}

// An examiner has questions answered and marked.
type examiner struct {
	measure Measure
	seed    uint64
	reader  *reader.Reader
	judge   *reader.Judge
}

// newExaminer returns nil if the reward needs no reader.
func newExaminer(c *Config) (x *examiner, err error) {
	if !c.Reward.Success.NeedsReader() {
		return nil, nil
	}
	if c.LLM == nil {
		return nil, fmt.Errorf("env: success is %q, which needs a model; set Config.LLM", c.Reward.Success)
	}
	x = &examiner{measure: c.Reward.Success, seed: c.Settings.Seed}
	if x.reader, err = reader.New(c.LLM); err == nil {
		x.judge, err = reader.NewJudge(c.LLM)
	}
	return x, err
}

// mark replaces a's evidence recall by the reader's score. If a reply is
// unusable, a is left unscored: that is the model's failure, not the policy's.
func (x *examiner) mark(ctx context.Context, ep *Episode, a *Answer, shown []reader.Entry) (scored bool, err error) {
	event := &ep.Events[a.Event]
	reply, err := x.reader.Answer(ctx, reader.Question{Text: event.Text, Time: event.Time, Context: shown, Seed: x.seed})
	q, r := event.Question, &Reading{Text: reply.Text, Recall: a.Success}
	if hasReference(q) {
		r.F1, r.Exact = reader.TokenF1(r.Text, goldOf(q)), reader.Exact(r.Text, goldOf(q))
	}
	switch a.Reading, a.Success = r, r.F1; {
	case x.measure == Exact:
		a.Success = r.Exact
	case x.measure == Judged && err == nil:
		var verdict reader.Verdict
		verdict, err = x.judge.Score(ctx, event.Text, r.Text, goldOf(q))
		a.Success = verdict.Score
	}
	if llm.Unusable(err) {
		return false, nil
	}
	return err == nil, err
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// Asked returns, in order, the positions of the questions that r scores. A
// smaller Sample picks some of those that a larger one does.
func (r Reward) Asked(ep *stream.Episode) []int {
	positions, _ := r.asked(&Episode{Episode: ep}, nil)
	return positions
}

// latest is the position of the entry's last source, or -1 for an outside system's that names none.
func (s Shown) latest() int { return slices.Max(append([]int{-1}, s.Sources...)) }

// Rescore turns an oracle's outcome into one of the questions that the config's
// reward asks, with a reader answering from the oracle's contexts if it needs one.
func Rescore(ctx context.Context, o *Outcome, config Config) (*Outcome, error) {
	x, err := newExaminer(&config)
	if err != nil || x == nil && config.Reward.Sample == 0 {
		return o, err
	}
	ep := o.Episode
	if ep.HasTasks() {
		return nil, errors.New("an oracle cannot be sampled or read on tasks; remove reward.success and reward.sample")
	}
	asked, _ := config.Reward.asked(ep, nil)
	scored := &Outcome{Episode: ep}
	for _, at := range asked {
		a := Answer{Event: at}
		if i := slices.IndexFunc(o.Answers, func(a Answer) bool { return a.Event == at }); i >= 0 {
			a = o.Answers[i]
		}
		if x != nil {
			var shown []reader.Entry
			for _, entry := range slices.SortedStableFunc(slices.Values(a.Entries), func(a, b Shown) int { return a.latest() - b.latest() }) {
				if shown = append(shown, reader.Entry{Text: entry.Text}); entry.latest() >= 0 {
					shown[len(shown)-1].Time = ep.Events[entry.latest()].Time
				}
			}
			if ok, err := x.mark(ctx, ep, &a, shown); err != nil {
				return nil, err
			} else if !ok {
				scored.Unscored++
				continue
			}
			a.Reward = config.Reward.of(&a)
		}
		scored.Answers, scored.Spent.Context = append(scored.Answers, a), scored.Spent.Context+a.Tokens
	}
	return scored, nil
}
