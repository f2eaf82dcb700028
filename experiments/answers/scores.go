package answers

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/base/overlap"
	"github.com/mempolicy/mempolicy/internal/reader"
)

// A metric scores an answer from 0 to 1, either by its words or by a judge.
type metric struct {
	applies func(reader.Gold) bool
	byWords func(answer string, gold reader.Gold) float64
	byJudge func(j *reader.Judge, ctx context.Context, question, answer string, gold reader.Gold) (float64, error)
}

var metrics = map[string]metric{
	"f1":          {applies: hasReference, byWords: reader.TokenF1},
	"exact":       {applies: hasReference, byWords: reader.Exact},
	"judged":      {applies: reader.Gold.Judgeable, byJudge: judged},
	"locomo-f1":   {applies: hasReference, byWords: locomoF1},
	"bleu1":       {applies: hasAnswer, byWords: func(answer string, g reader.Gold) float64 { return overlap.BLEU1(answer, g.Answer) }},
	"longmemeval": {applies: hasReference, byJudge: (*reader.Judge).LongMemEval},
	"rubric":      {applies: hasRubric, byJudge: (*reader.Judge).Rubric},
	"ordering":    {applies: isOrdering, byJudge: (*reader.Judge).Ordering},
}

// beam is the score of BEAM's tables.
const beam = "beam"

// metricOf names the metric that a score uses for a question.
func metricOf(score string, g reader.Gold) string {
	switch {
	case score != beam:
		return score
	case isOrdering(g):
		return "ordering"
	}
	return "rubric"
}

func applies(score string, event *stream.Event) bool {
	return metrics[metricOf(score, goldOf(event))].applies(goldOf(event))
}

// A benchmark is how the questions of a kind of stream are answered and scored.
type benchmark struct {
	scores []string
	inFull bool // a few words would not do for many of its questions
}

var benchmarks = map[string]benchmark{
	"locomo":      {scores: []string{"locomo-f1", "bleu1", "judged"}},
	"longmemeval": {scores: []string{"longmemeval"}, inFull: true},
	"beam":        {scores: []string{beam, "rubric", "ordering"}, inFull: true},
}

var usualScores = []string{"f1", "exact", "judged"}

// takeScores gives the group those of the scores that apply to any of its
// questions, and keeps only the questions that one applies to.
func (r *run) takeScores(g *group) error {
	names := r.options.Scores
	if len(names) == 0 {
		if names = benchmarks[g.Kind].scores; names == nil {
			names = usualScores
		}
	}
	for _, name := range names {
		name = strings.ToLower(name)
		if _, known := metrics[name]; !known && name != beam {
			return options.Unknown("score", name, append(slices.Sorted(maps.Keys(metrics)), beam))
		}
		switch {
		case slices.ContainsFunc(g.Scores, func(s *outcome) bool { return s.Name == name }):
		case len(g.questionsOf(name)) > 0:
			g.Scores = append(g.Scores, &outcome{Name: name})
		default:
			r.note("Left out, since no question of %s has what it needs: the score %s.", g.Kind, name)
		}
	}
	for _, ep := range g.episodes {
		ep.wanted = slices.DeleteFunc(ep.wanted, func(at int) bool {
			return !slices.ContainsFunc(g.Scores, func(s *outcome) bool { return applies(s.Name, &ep.Events[at]) })
		})
	}
	return nil
}

// questionsOf returns the questions to answer that a score applies to.
func (g *group) questionsOf(score string) (events []*stream.Event) {
	for _, ep := range g.episodes {
		for _, at := range ep.wanted {
			if applies(score, &ep.Events[at]) {
				events = append(events, &ep.Events[at])
			}
		}
	}
	return events
}

func goldOf(event *stream.Event) reader.Gold {
	q := event.Question
	return reader.Gold{Answer: q.Answer, Rubric: q.Rubric, Unanswerable: q.Unanswerable, Category: q.Category}
}

func hasAnswer(g reader.Gold) bool    { return !g.Unanswerable && strings.TrimSpace(g.Answer) != "" }
func hasReference(g reader.Gold) bool { return g.Unanswerable || hasAnswer(g) }
func hasRubric(g reader.Gold) bool    { return len(g.Criteria()) > 0 }
func isOrdering(g reader.Gold) bool   { return g.Category == "event-ordering" && hasRubric(g) }

func judged(j *reader.Judge, ctx context.Context, question, answer string, gold reader.Gold) (float64, error) {
	verdict, err := j.Score(ctx, question, answer, gold)
	return verdict.Score, err
}

// locomoF1 treats each category as LoCoMo's authors do.
func locomoF1(answer string, g reader.Gold) float64 {
	switch lower := strings.ToLower(answer); {
	case g.Unanswerable && (strings.Contains(lower, "not mentioned") || strings.Contains(lower, "no information available")):
		return 1
	case g.Unanswerable:
		return 0
	case g.Category == "multi-hop":
		return overlap.ListF1(answer, g.Answer)
	case g.Category == "open-domain": // what follows a semicolon is the reason
		g.Answer, _, _ = strings.Cut(g.Answer, ";")
	}
	return overlap.StemmedF1(answer, g.Answer)
}
