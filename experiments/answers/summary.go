package answers

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/internal/stats"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/base/atomicfile"
	"github.com/mempolicy/mempolicy/policy"
)

const (
	scoresFile  = "scores.json"
	answersFile = "answers.jsonl"
	// closeSuccess is the largest difference in success at which two policies are a close pair.
	closeSuccess = 0.05
)

// An outcome is what one score says of a whole group.
type outcome struct {
	Name      string `json:"name"`
	Questions int    `json:"questions"`
	// Dropped counts the questions that are in no policy's mean, since some policy has no score for them.
	Dropped   int        `json:"dropped"`
	Agreement *agreement `json:"agreement_with_success,omitempty"`
}

// An agreement says whether a score ranks policies as the run's success does.
type agreement struct {
	Policies int              `json:"policies"`
	Spearman results.Estimate `json:"spearman"`
	// ClosePairs differ a little in success, and SameOrder of them differ the same way in the score.
	ClosePairs int `json:"close_pairs"`
	SameOrder  int `json:"close_pairs_in_the_same_order"`
}

// A figure is one policy's mean of one score.
type figure struct {
	results.Estimate
	Categories []category `json:"categories,omitempty"`
	// Difference is from the policy that the group names as Baseline.
	Difference *results.Difference `json:"difference,omitempty"`

	byEpisode map[string]results.Ratio // summed over seeds
}

type category struct {
	Name      string `json:"name"`
	Questions int    `json:"questions"`
	results.Estimate
}

// successOf returns a policy's evidence recall, which is among the extras where a reader scored the run.
func successOf(s *results.Summary) *results.Estimate {
	if recall, measured := s.Test.Extras[label.Recall]; measured {
		return &recall
	}
	if s.Measure.NeedsReader() || s.Test.Unmeasured {
		return nil
	}
	return &results.Estimate{Value: s.Test.Success, Interval: s.Test.Intervals.Success}
}

func successIn(r *results.Record) results.Ratio {
	if r.Prices.Success.NeedsReader() {
		return r.Extras[label.Recall]
	}
	return results.Ratio{Sum: r.Score.Success, Count: float64(r.Score.Questions)}
}

func (r *run) summarise() error {
	example, scored, cutOff := "", false, 0
	for _, g := range r.Groups {
		for _, p := range g.Policies {
			for _, it := range p.items {
				if it.CutOff {
					cutOff++
				}
				if it.Unusable != "" {
					p.Unusable, example = p.Unusable+1, it.Unusable
				}
			}
		}
		for _, s := range g.Scores {
			if err := g.summarise(s); err != nil {
				return err
			}
			if scored = scored || s.Questions > 0; 4*s.Dropped >= s.Questions {
				r.note("Do not trust the score %s: a fifth or more of its questions were dropped.", s.Name)
			}
		}
	}
	if !scored {
		return fmt.Errorf("no question has a score for every policy; %s has the replies, such as: %s", filepath.Join(r.options.Out, answersFile), example)
	}
	if cutOff > 0 {
		r.note("Scored as far as they got: %s cut off at the limit, which llm.roles.reader.max_tokens sets.", label.Count(cutOff, "answer"))
	}
	if example != "" {
		r.note("A question is dropped for all policies if a reply is unusable for any. One was: %s.", label.Line(example))
	}
	return nil
}

// summarise scores every policy on the same questions, so that differences are paired.
func (g *group) summarise(s *outcome) error {
	scores, plays := map[*stream.Event]int{}, 0
	for _, p := range g.Policies {
		plays += len(p.Seeds)
		for _, it := range p.items {
			if _, scored := it.Scores[s.Name]; scored {
				scores[it.event]++
			}
		}
	}
	for _, event := range g.questionsOf(s.Name) {
		if scores[event] == plays {
			s.Questions++
		} else {
			s.Dropped++
		}
	}
	if s.Questions == 0 {
		return nil
	}
	var records []results.Record
	byEpisode := map[string]map[string]results.Ratio{}
	for _, p := range g.Policies {
		own := g.recordsOf(p, s.Name, func(it *item) bool { return scores[it.event] == plays })
		records, byEpisode[p.Name] = append(records, own...), sumByEpisode(own, successIn)
	}
	summaries, err := results.Summarise(records)
	if err != nil {
		return err
	}
	for i, p := range g.Policies {
		p.Scores[s.Name] = figureOf(&summaries[i], byEpisode[p.Name])
	}
	s.Agreement = g.agreementOf(s.Name)
	return nil
}

// recordsOf makes records whose success is a score. Only the policy to compare with is called a rule.
func (g *group) recordsOf(p *entrant, score string, kept func(*item) bool) (records []results.Record) {
	role, places := policy.LearnedRole, map[play]int{}
	if p.Name == g.Baseline {
		role = policy.RuleRole
	}
	for _, seed := range p.Seeds {
		for _, ep := range g.episodes {
			places[play{p.Name, seed, ep.ID}] = len(records)
			records = append(records, results.Record{
				Trial: results.Trial{Policy: p.Name, Role: role, Seed: seed}, Episode: ep.ID, Categories: map[string]env.Score{},
			})
		}
	}
	for _, it := range p.items {
		if !kept(it) {
			continue
		}
		record, a := &records[places[play{p.Name, it.Seed, it.Episode}]], &env.Answer{Success: it.Scores[score], Reward: it.Scores[score]}
		if record.Score.Count(a); it.Category != "" {
			sum := record.Categories[it.Category]
			sum.Count(a)
			record.Categories[it.Category] = sum
		}
	}
	return records
}

func sumByEpisode(records []results.Record, of func(*results.Record) results.Ratio) map[string]results.Ratio {
	sums := map[string]results.Ratio{}
	for i := range records {
		before, more := sums[records[i].Episode], of(&records[i])
		sums[records[i].Episode] = results.Ratio{Sum: before.Sum + more.Sum, Count: before.Count + more.Count}
	}
	return sums
}

func figureOf(s *results.Summary, byEpisode map[string]results.Ratio) figure {
	f := figure{Estimate: results.Estimate{Value: s.Test.Success, Interval: s.Test.Intervals.Success}, byEpisode: byEpisode}
	for _, c := range s.Test.Categories {
		f.Categories = append(f.Categories, category{c.Name, c.Questions, c.Success})
	}
	if s.Versus != nil {
		f.Difference = &s.Versus.Success
	}
	return f
}

// agreementOf is nil if too few policies have a success, or if they all tie.
func (g *group) agreementOf(score string) *agreement {
	measured := slices.DeleteFunc(slices.Clone(g.Policies), func(p *entrant) bool { return p.Success == nil })
	if len(measured) < results.FewestCalibrated {
		return nil
	}
	a, pairs := &agreement{Policies: len(measured)}, make([][]stats.Pair, len(g.episodes))
	for i, p := range measured {
		successes := sumByEpisode(p.records, successIn)
		for at, ep := range g.episodes {
			x, y := successes[ep.ID], p.Scores[score].byEpisode[ep.ID]
			pairs[at] = append(pairs[at], stats.Pair{X: x.Sum, XCount: x.Count, Y: y.Sum, YCount: y.Count})
		}
		for _, other := range measured[:i] {
			if lead := p.Success.Value - other.Success.Value; lead != 0 && math.Abs(lead) <= closeSuccess {
				if a.ClosePairs++; lead*(p.Scores[score].Value-other.Scores[score].Value) > 0 {
					a.SameOrder++
				}
			}
		}
	}
	rho, interval := stats.RankCorrelation(pairs)
	if math.IsNaN(rho) {
		return nil
	}
	a.Spearman = results.Estimate{Value: rho, Interval: (*results.Interval)(interval)}
	return a
}

// saveAnswers first removes the scores of earlier answers.
func (r *run) saveAnswers() error {
	if err := os.Remove(filepath.Join(r.options.Out, scoresFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.Write(filepath.Join(r.options.Out, answersFile), func(w io.Writer) error {
		encoder := folder.LineEncoder(w)
		for _, it := range r.items() {
			if err := encoder.Encode(it); err != nil {
				return err
			}
		}
		return nil
	})
}
