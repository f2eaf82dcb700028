package trial

import (
	"context"
	"fmt"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/cases"
	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
)

// A contested is one episode of a contestant's, kept as it ends, since a contestant may be slow or paid for.
type contested struct {
	Outcome *env.Outcome // without its Episode
	Tally   *contestant.Tally
}

// contest plays a contestant once, which stands for each of the test's seeds and steps.
func (r *Runner) contest(ctx context.Context, t *plan.Test, progress Progress) error {
	player := contestant.NewPlayer(t.Policy.Contestant, r.client != nil && r.client.DryRun())
	defer player.Close()
	var all []Played
	for stream, part := range t.On {
		var outcomes []*env.Outcome
		var tally contestant.Tally
		for i, at := range part.Test {
			c, err := r.contestEpisode(ctx, player, t, part, at, episodeID(t, stream, i))
			if err != nil {
				return fmt.Errorf("episode %q: %w", part.Episodes[at].ID, err)
			}
			c.Outcome.Episode, outcomes = part.Episodes[at], append(outcomes, c.Outcome)
			tally.Add(c.Tally)
			progress(0, (float64(stream)+float64(i+1)/float64(len(part.Test)))/float64(len(t.On)))
		}
		episodes := digest(outcomes, t.Contexts)
		for step := range t.Course {
			for _, seed := range t.Seeds {
				played := Played{Step: step, Stream: stream, Seed: seed, Episodes: episodes}
				if seed == t.Seeds[0] {
					if played.Tally = &tally; t.Sampled && step == len(t.Course)-1 {
						played.Sample = cases.Keep(outcomes)
					}
				}
				all = append(all, played)
			}
		}
	}
	return r.save(t.ID, all)
}

func (r *Runner) contestEpisode(ctx context.Context, player *contestant.Player, t *plan.Test, part *plan.Part, at int, id string) (c contested, err error) {
	if r.Done(id) {
		err = r.load(id, &c)
		return c, err
	}
	config := env.Config{Settings: t.Policy.Agent.Settings(part.Budget), Reward: t.Reward, LLM: r.branch()}
	config.Settings.Seed = t.Seeds[0]
	if c.Outcome, c.Tally, err = player.Play(ctx, part.Episodes[at], at, config); err != nil {
		return c, err
	}
	c.Outcome.Episode = nil
	return c, r.finish(id, c, config.LLM)
}

func episodeID(t *plan.Test, stream, episode int) string { return plan.Hash(t.ID, stream, episode) }

// EpisodeIDs names the episodes of a contestant's test, under which its use of models is kept.
func EpisodeIDs(t *plan.Test) (ids []string) {
	if t.Policy.Contestant == nil {
		return nil
	}
	for stream, part := range t.On {
		for i := range part.Test {
			ids = append(ids, episodeID(t, stream, i))
		}
	}
	return ids
}
