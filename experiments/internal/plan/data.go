package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
)

// Data is a data set, loaded and prepared.
type Data struct {
	Spec     stream.Spec    `json:"-"`
	Hash     string         `json:"hash"`
	Episodes []*env.Episode `json:"-"`
	Notes    []string       `json:"-"`

	embedded map[string]*embedding // by model
	prints   []uint64
}

// Pick returns the episodes at some positions, with the vectors of a model
// unless that is "".
func (d *Data) Pick(model string, positions []int) []*env.Episode {
	all, episodes := d.Episodes, make([]*env.Episode, len(positions))
	if model != "" {
		all = d.embedded[model].episodes
	}
	for i, at := range positions {
		episodes[i] = all[at]
	}
	return episodes
}

// Scored counts the questions that earn a reward in some episodes.
func (d *Data) Scored(reward env.Reward, positions []int) (n int) {
	for _, at := range positions {
		n += reward.Scored(d.Episodes[at])
	}
	return n
}

func (d *Data) events(positions []int) (n float64) {
	for _, at := range positions {
		n += float64(len(d.Episodes[at].Events))
	}
	return n
}

// A Part is one fold of one stream. Its JSON is what identifies it.
type Part struct {
	Name string `json:"-"`
	*Data
	config.Fold
	Budget config.Budget
}

// Names lists the streams of some parts.
func Names(parts []*Part) (names []string) {
	for _, part := range parts {
		names = append(names, part.Name)
	}
	return names
}

// A round is what one fit is trained and tested on.
type round struct {
	fold   int
	course [][]*Part
	tested []*Part
}

func (r *round) scored(reward env.Reward, side func(*Part) []int) bool {
	return !slices.ContainsFunc(r.course, func(parts []*Part) bool {
		return !slices.ContainsFunc(parts, func(p *Part) bool { return p.Scored(reward, side(p)) > 0 })
	})
}

// A library loads each data set, and applies each split, once.
type library struct {
	loaded []*Data
	bySpec map[string]*Data
	folds  map[string][]config.Fold
}

func newLibrary() *library {
	return &library{bySpec: map[string]*Data{}, folds: map[string][]config.Fold{}}
}

func (l *library) load(ctx context.Context, spec stream.Spec) (*Data, error) {
	if d := l.bySpec[Hash(spec)]; d != nil {
		return d, nil
	}
	raw, err := stream.Load(spec)
	if err != nil {
		return nil, err
	}
	d := &Data{Spec: spec, Hash: raw.Hash, Notes: raw.Notes, embedded: map[string]*embedding{}}
	d.Episodes, err = env.Prepare(ctx, raw.Episodes)
	l.bySpec[Hash(spec)], l.loaded = d, append(l.loaded, d)
	return d, err
}

// parts returns each fold of a stream.
func (l *library) parts(ctx context.Context, s config.Stream, reward env.Reward) ([]*Part, error) {
	data, err := l.load(ctx, s.Spec)
	if err != nil {
		return nil, err
	}
	key := Hash(data.Hash, s.Split, s.TrainOnly)
	if l.folds[key] == nil {
		marks := make([]stream.Part, len(data.Episodes))
		for i, ep := range data.Episodes {
			marks[i] = ep.Part
		}
		if l.folds[key], err = s.Split.Apply(marks, s.TrainOnly); err != nil {
			return nil, fmt.Errorf("the split of %s: %w", s.Name, err)
		}
	}
	var parts []*Part
	questions := 0
	for _, fold := range l.folds[key] {
		parts = append(parts, &Part{Name: s.Name, Data: data, Fold: fold, Budget: s.Budget})
		questions += data.Scored(reward, fold.Test)
	}
	if questions == 0 && !s.TrainOnly && reward.Success.NeedsReader() {
		return nil, fmt.Errorf("no test episode of %s has a question with an answer to score by; give the questions answers, or remove reward.success", s.Name)
	}
	if questions == 0 && !s.TrainOnly {
		return nil, fmt.Errorf("no test episode of %s has a question with evidence, so nothing can be scored; change the split, or label the questions, as `mempolicy label` does for plain logs", s.Name)
	}
	return parts, nil
}

// rounds applies the config's protocol to each fold.
func (l *library) rounds(ctx context.Context, c *config.Config) (rounds []round, err error) {
	streams, folds := make([][]*Part, len(c.Streams)), 1
	for i, s := range c.Streams {
		if streams[i], err = l.parts(ctx, s, c.Reward); err != nil {
			return nil, err
		}
		if n := len(streams[i]); n > 1 && folds > 1 && n != folds {
			return nil, fmt.Errorf("%s has %d folds and an earlier stream %d; give them the same number", s.Name, n, folds)
		}
		folds = max(folds, len(streams[i]))
	}
	for fold := range folds {
		var all, tested []*Part
		for i, parts := range streams {
			part := foldOf(parts, fold, folds)
			if all = append(all, part); !c.Streams[i].TrainOnly && len(part.Test) > 0 {
				tested = append(tested, part)
			}
		}
		if err := checkHeldOut(all, tested); err != nil {
			return nil, err
		}
		switch c.Protocol {
		case config.Mixture:
			rounds = append(rounds, round{fold, [][]*Part{all}, tested})
		case config.Continual:
			rounds = append(rounds, round{fold, slices.Collect(slices.Chunk(all, 1)), tested})
		case config.Transfer:
			for _, held := range tested {
				others := slices.DeleteFunc(slices.Clone(all), func(p *Part) bool { return p == held })
				rounds = append(rounds, round{fold, [][]*Part{others}, []*Part{held}})
			}
		}
	}
	return rounds, nil
}

// foldOf returns one fold of a stream. One with a single split deals its test
// episodes out among the folds of the others, so that each is tested once.
func foldOf(parts []*Part, fold, folds int) *Part {
	if len(parts) == folds {
		return parts[fold]
	}
	part := *parts[0]
	n := len(part.Test)
	part.Test = part.Test[fold*n/folds : (fold+1)*n/folds]
	return &part
}
