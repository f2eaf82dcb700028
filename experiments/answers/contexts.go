package answers

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/internal/label"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/reader"
)

// An episode is a test episode, with positions in its events.
type episode struct {
	*stream.Episode
	played []int          // the questions and tasks that the run scored
	wanted []int          // the questions to answer
	turns  map[string]int // the messages by id, or -1 for an id that several have
}

// An item is one context to answer from. Its JSON is a line of answers.jsonl.
type item struct {
	Policy    string             `json:"policy"`
	Seed      uint64             `json:"seed"`
	Episode   string             `json:"episode"`
	ID        string             `json:"question_id"`
	Category  string             `json:"category,omitempty"`
	Question  string             `json:"question"`
	Reference string             `json:"reference"`
	Answer    string             `json:"answer"`
	Scores    map[string]float64 `json:"scores"`
	CutOff    bool               `json:"cut_off,omitempty"`
	// Unusable says why a score is missing.
	Unusable string `json:"unusable,omitempty"`

	group *group
	event *stream.Event
	notes []reader.Entry
}

// takeEpisodes finds the group's test episodes in the data.
func (r *run) takeEpisodes(g *group, data *stream.Data) error {
	records := g.Policies[0].records
	played, wanted := records[0].Prices, records[0].Prices
	if n := r.options.Sample; n > 0 && (played.Sample == 0 || n < played.Sample) {
		wanted.Sample = n
		r.note("The answers are to a sample of the run's questions, and success is over all of them.")
	}
	unsampled, unasked := played, 0
	unsampled.Sample = 0
	for _, record := range records {
		if record.Seed != records[0].Seed {
			continue
		}
		at := slices.IndexFunc(data.Episodes, func(ep *stream.Episode) bool { return ep.ID == record.Episode })
		if at < 0 {
			return fmt.Errorf("the data has no episode %q, on which the run was tested", record.Episode)
		}
		found := data.Episodes[at]
		ep := &episode{found, played.Asked(found), wanted.Asked(found), map[string]int{}}
		unasked += ep.index() - len(unsampled.Asked(found))
		g.episodes = append(g.episodes, ep)
	}
	if unasked > 0 {
		r.note("Left out, since the run did not ask them: %s of %s without evidence or without an answer. Published scores may include them.",
			label.Count(unasked, "question"), g.Kind)
	}
	return nil
}

// index fills in the episode's turns and tasks, and returns how many questions it has.
func (ep *episode) index() (questions int) {
	for at, event := range ep.Events {
		switch _, repeated := ep.turns[event.ID]; {
		case event.Question != nil:
			questions++
		case event.Task != nil:
			ep.played = append(ep.played, at)
		case repeated:
			ep.turns[event.ID] = -1
		default:
			ep.turns[event.ID] = at
		}
	}
	slices.Sort(ep.played)
	return questions
}

// A play is one policy's pass through an episode.
type play struct {
	policy  string
	seed    uint64
	episode string
}

// readContexts gives each policy its items, and drops the policies that cannot be read.
func (r *run) readContexts() error {
	path := filepath.Join(r.dir, folder.ContextsFile)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no %s; run its config again with --set contexts=true and a new --out", r.dir, folder.ContextsFile)
	}
	plays, seeds := map[play][]results.Context{}, map[string][]uint64{}
	for _, g := range r.Groups {
		for _, p := range g.Policies {
			seeds[p.Name] = p.Seeds
		}
	}
	recorded, hasText := map[string]bool{}, map[string]bool{}
	for line, err := range results.ReadLines[results.Context](path) {
		if err != nil {
			return err
		}
		if key := (play{line.Policy, line.Seed, line.Episode}); slices.Contains(seeds[line.Policy], line.Seed) {
			plays[key] = append(plays[key], line)
			recorded[line.Policy], hasText[line.Policy] = true, hasText[line.Policy] || line.Entries != nil
		}
	}
	for _, g := range r.Groups {
		g.Policies = slices.DeleteFunc(g.Policies, func(p *entrant) bool {
			switch {
			case len(g.Scores) == 0: // takeScores has said why
			case !recorded[p.Name]:
				r.note("Left out, since it has no contexts: %s.", label.Line(p.summary.Policy))
			case !hasText[p.Name] && p.summary.Test.Spent["write"] > 0:
				r.note("Left out, since this run did not record the text that its model wrote: %s.", label.Line(p.summary.Policy))
			default:
				return false
			}
			if p.Name == g.Baseline {
				g.Baseline = ""
			}
			return true
		})
		for _, p := range g.Policies {
			if err := p.takeContexts(g, plays); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return nil
}

func (p *entrant) takeContexts(g *group, plays map[play][]results.Context) error {
	for _, record := range p.records {
		if !slices.Contains(p.Seeds, record.Seed) {
			continue
		}
		known := slices.IndexFunc(g.episodes, func(ep *episode) bool { return ep.ID == record.Episode })
		if known < 0 {
			return fmt.Errorf("only some policies were tested on episode %q; %s", record.Episode, rerun)
		}
		ep := g.episodes[known]
		contexts := plays[play{p.Name, record.Seed, ep.ID}]
		positions, found := ep.place(contexts)
		if !found || len(contexts) != record.Score.Questions {
			return fmt.Errorf("the contexts of %q in episode %q are not those of its %d questions; %s", p.Name, ep.ID, record.Score.Questions, rerun)
		}
		for i, at := range positions {
			if !slices.Contains(ep.wanted, at) {
				continue
			}
			notes, err := ep.notesOf(&contexts[i])
			if err != nil {
				return fmt.Errorf("a context of %q in episode %q: %w", p.Name, ep.ID, err)
			}
			event := &ep.Events[at]
			p.items = append(p.items, &item{
				Policy: p.Name, Seed: record.Seed, Episode: ep.ID, ID: event.ID, Category: event.Question.Category,
				Question: event.Text, Reference: event.Question.Answer, Scores: map[string]float64{}, group: g, event: event, notes: notes,
			})
		}
	}
	return nil
}

// place returns the position of each context's question. A line names it only
// by its text, which can recur, so their order decides. Where the run left a
// question unscored, a line may fit two places: its position is then -1.
func (ep *episode) place(contexts []results.Context) (positions []int, found bool) {
	next := 0
	for _, c := range contexts {
		skipped := slices.IndexFunc(ep.played[next:], func(at int) bool { return ep.Events[at].Text == c.Question })
		if skipped < 0 {
			return nil, false
		}
		positions, next = append(positions, ep.played[next+skipped]), next+skipped+1
	}
	last := len(ep.played)
	for i, c := range slices.Backward(contexts) {
		for last--; ep.Events[ep.played[last]].Text != c.Question; {
			last--
		}
		if ep.played[last] != positions[i] {
			positions[i] = -1
		}
	}
	return positions, true
}
