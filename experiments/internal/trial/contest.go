package trial

import (
	"context"
	"fmt"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/contestant"
	"github.com/mempolicy/mempolicy/experiments/internal/plan"
)

// contest plays a contestant once, which stands for each of the test's seeds and steps.
// It keeps each episode as it ends, since a contestant may be slow or paid for.
func (r *Runner) contest(ctx context.Context, t *plan.Test, progress Progress) error {
	player := contestant.NewPlayer(t.Policy.Contestant, r.client != nil && r.client.DryRun())
	defer player.Close()
	var all []Played
	for stream, part := range t.On {
		episodes := make([]Episode, len(part.Test))
		for i, at := range part.Test {
			id := episodeID(t, stream, i)
			if !r.Done(id) {
				if err := r.contestEpisode(ctx, player, t, part, at, id); err != nil {
					return fmt.Errorf("episode %q: %w", part.Episodes[at].ID, err)
				}
			}
			if err := r.load(id, &episodes[i]); err != nil {
				return err
			}
			progress(0, (float64(stream)+float64(i+1)/float64(len(episodes)))/float64(len(t.On)))
		}
		for step := range t.Course {
			for _, seed := range t.Seeds {
				all = append(all, Played{step, stream, seed, episodes})
			}
		}
	}
	return r.save(t.ID, all)
}

func (r *Runner) contestEpisode(ctx context.Context, player *contestant.Player, t *plan.Test, part *plan.Part, at int, id string) error {
	config := env.Config{Settings: t.Policy.Agent.Settings(part.Budget), Reward: t.Reward, LLM: r.branch()}
	config.Settings.Seed = t.Seeds[0]
	outcome, tally, err := player.Play(ctx, part.Episodes[at], at, config)
	if err != nil {
		return err
	}
	episode := digest([]*env.Outcome{outcome}, t.Contexts)[0]
	episode.Tally = tally
	return r.finish(id, episode, config.LLM)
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
