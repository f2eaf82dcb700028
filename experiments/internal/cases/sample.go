package cases

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// The bounds of a sample. A test keeps more questions than a run, which can then
// choose by what went wrong. Each also takes a quarter as many from its first
// episode, whose timeline links to them.
const (
	keptByTest   = 96
	mostInGroup  = 48
	leastInGroup = 8
	mostPlays    = 1500 // in a run, unless that leaves a group under its least
	// In columns of text:
	messageWidth = 400
	entryWidth   = 200
	contextWidth = 1200
)

// A place names one question.
type place struct {
	episode  string
	position int
}

// choose takes places from each kind in turn, and more from the first episode. Within
// a kind, the order is a hash's, so that all policies keep the same questions.
func choose(kinds map[place]string, first string, most int) map[place]bool {
	hashes := map[place]uint32{}
	for p := range kinds {
		hashes[p] = crc32.ChecksumIEEE(fmt.Append(nil, p))
	}
	all := slices.SortedFunc(maps.Keys(kinds), func(a, b place) int {
		return cmp.Or(cmp.Compare(hashes[a], hashes[b]), cmp.Compare(a.episode, b.episode), a.position-b.position)
	})
	chosen := map[place]bool{}
	take := func(places []place, most int) {
		turns, seen := map[place]int{}, map[string]int{}
		for _, p := range places {
			turns[p] = seen[kinds[p]]
			seen[kinds[p]]++
		}
		slices.SortStableFunc(places, func(a, b place) int { return turns[a] - turns[b] })
		for _, p := range places[:min(most, len(places))] {
			chosen[p] = true
		}
	}
	take(slices.DeleteFunc(slices.Clone(all), func(p place) bool { return p.episode != first }), most/4)
	take(all, most)
	return chosen
}

// Keep returns the plays of a sample of a test's questions, by episode.
func Keep(outcomes []*env.Outcome) [][]Play {
	if len(outcomes) == 0 {
		return nil
	}
	kinds := map[place]string{}
	for _, o := range outcomes {
		for _, a := range o.Answers {
			kinds[place{o.Episode.ID, a.Event}] = categoryOf(&o.Episode.Events[a.Event])
		}
	}
	chosen, plays := choose(kinds, outcomes[0].Episode.ID, keptByTest), make([][]Play, len(outcomes))
	for i, o := range outcomes {
		for _, a := range o.Answers {
			if chosen[place{o.Episode.ID, a.Event}] {
				plays[i] = append(plays[i], playOf(o.Episode, &a))
			}
		}
	}
	return plays
}

func categoryOf(e *stream.Event) string {
	if e.Task != nil {
		return e.Task.Family
	}
	return e.Question.Category
}

// A Pool gathers the plays of one group.
type Pool struct {
	Seed      uint64
	first     string // episode
	order     []place
	questions map[place]*Question
}

// Add takes what Keep returned for a policy on some episodes.
func (p *Pool) Add(policy string, episodes []*env.Episode, plays [][]Play) {
	if p.questions == nil {
		p.questions, p.first = map[place]*Question{}, episodes[0].ID
	}
	for i, own := range plays {
		for _, play := range own {
			at := place{episodes[i].ID, play.Position}
			if p.questions[at] == nil {
				p.questions[at], p.order = questionOf(episodes[i], play.Position), append(p.order, at)
			}
			q := p.questions[at]
			q.Plays[policy] = play
			for _, fate := range play.Evidence {
				if fate.By >= 0 {
					q.Messages[fate.By] = label.Shorten(episodes[i].Events[fate.By].Text, messageWidth)
				}
			}
		}
	}
}

// Sample chooses among the questions that some policy failed, spread over the categories
// and over the ways in which the group's best policy did. The run has so many groups sampled.
func (p *Pool) Sample(group []results.Summary, groups int) Sample {
	best, kinds := results.Ranked(group)[0].Policy, map[place]string{}
	for at, q := range p.questions {
		for _, s := range group {
			if s.Test.Unmeasured {
				delete(q.Plays, s.Policy)
			}
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(q.Plays)), func(play Play) bool { return play.failure() != "" }) {
			kinds[at] = q.Category + "\n" + q.Plays[best].failure()
		}
	}
	s := Sample{Group: group[0].Group, Seed: p.Seed, Questions: []Question{}}
	chosen := choose(kinds, p.first, min(max(mostPlays/groups/len(group), leastInGroup), mostInGroup))
	for _, at := range p.order {
		if chosen[at] {
			s.Questions = append(s.Questions, *p.questions[at])
		}
	}
	return s
}
