package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/internal/encoder"
)

// An embedding is a data set under one encoder.
type embedding struct {
	played   map[*[]int]bool // the sides of folds that are played with it
	parts    bool            // some policy needs a vector for each part
	whole    bool            // some policy needs one for each message
	episodes []*env.Episode  // by position, with vectors where they are played; set by Plan.Embed
}

func (d *Data) need(agent *config.Agent, side *[]int) {
	model, settings := agent.Embedding, agent.Settings(config.Budget{})
	if d.embedded[model] == nil {
		d.embedded[model] = &embedding{played: map[*[]int]bool{}}
	}
	d.embedded[model].played[side] = true
	e, inParts := d.embedded[model], settings.Parts && settings.ComparesMeaning()
	e.parts, e.whole = e.parts || inParts, e.whole || !inParts || settings.Lookup
}

// needVectors notes which episodes a policy needs embedded, and returns what
// decides their vectors beside the encoder's name.
func (s *scope) needVectors(ctx context.Context, p *config.Policy) (id string, err error) {
	if encoder.InProcess(p.Agent.Embedding, s.Config.LLM) {
		if err := s.nameEncoder(ctx, p); err != nil {
			return "", s.errorf(p, "cannot start: %v", err)
		}
	} else if err = s.checkServer(ctx, p.Agent.Embedding); err == nil {
		id = Hash(s.LLM.EmbedChars())
	}
	if err = cmp.Or(err, checkTrainedWith(p)); err != nil {
		return "", s.errorf(p, "needs embeddings from %s: %v", p.Agent.Embedding, err)
	}
	for _, part := range slices.Concat(s.course...) {
		if part.need(&p.Agent, &part.Validation); p.File == nil {
			part.need(&p.Agent, &part.Train)
		}
	}
	for _, part := range s.tested {
		if part.need(&p.Agent, &part.Test); p.Agent.Inherit > 0 {
			part.need(&p.Agent, &part.Train)
		}
	}
	return id, nil
}

func (p *planner) checkServer(ctx context.Context, model string) error {
	err := p.connect()
	if err == nil {
		_, err = encoder.Open(ctx, model, encoder.Options{Client: p.LLM.Branch()})
	}
	if errors.Is(err, llm.ErrNotConfigured) {
		return fmt.Errorf("%w\nTo need no server, name a folder or a Hugging Face model, such as %s", err, encoder.Default)
	}
	return err
}

// nameEncoder gives the policy its encoder's full name, so that the model's files
// decide the names of its trials, and its policy file refuses any others.
func (p *planner) nameEncoder(ctx context.Context, policy *config.Policy) error {
	name := policy.Agent.Embedding
	full, known := p.encoders[cmp.Or(encoder.ID(name), name)]
	if !known {
		var err error
		if full, err = encoder.FullName(ctx, name); err != nil {
			return err
		}
		p.encoders[name], p.encoders[encoder.ID(full)] = full, full
	}
	policy.Agent.Embedding = full
	return nil
}

// checkTrainedWith refuses another encoder than the one in process that the
// policy's file, or one that it starts from or is made of, was trained with.
func checkTrainedWith(p *config.Policy) error {
	for _, from := range append(p.Sources(), p) {
		if from.File == nil {
			continue
		}
		if own := from.File.Settings.Embedding; encoder.ID(own) != "" && encoder.ID(own) != encoder.ID(p.Agent.Embedding) {
			return fmt.Errorf("%s was trained with another encoder; set embedding = %q, or name a copy of that model", from.Name, own)
		}
	}
	return nil
}

// Embed gives vectors to the episodes that trials play with them, and returns the
// usage of each model on a server. It must come before any trial.
func (p *Plan) Embed(ctx context.Context, announce func(d *Data, model string)) (map[string]llm.Usage, error) {
	users, usage := map[string][]*Data{}, map[string]llm.Usage{}
	for _, d := range p.Data {
		for model := range d.embedded {
			users[model] = append(users[model], d)
		}
	}
	for _, model := range slices.Sorted(maps.Keys(users)) {
		options := encoder.Options{Cache: cmp.Or(p.Config.LLM.Cache, os.Getenv("MEMPOLICY_LLM_CACHE")) != "off"}
		if encoder.ID(model) == "" {
			options.Client = p.LLM.Branch()
		}
		encode := placeholders
		if options.Client != nil || !p.dryRun {
			e, err := encoder.Open(ctx, model, options)
			if err != nil {
				return nil, err
			}
			encode = e.Encode
		}
		for _, d := range users[model] {
			announce(d, model)
			if err := d.embed(ctx, model, encode); err != nil {
				return nil, err
			}
		}
		if options.Client != nil {
			usage[model] = options.Client.Usage()[llm.Embedding]
		}
	}
	return usage, nil
}

// placeholders stand in for a model in process in a dry run, which only counts what servers would be sent.
func placeholders(_ context.Context, texts []string) ([][]float32, error) {
	return slices.Repeat([][]float32{{1}}, len(texts)), nil
}

func (d *Data) embed(ctx context.Context, model string, encode func(context.Context, []string) ([][]float32, error)) error {
	var positions []int
	e := d.embedded[model]
	for side := range e.played {
		positions = append(positions, *side...)
	}
	slices.Sort(positions)
	positions = slices.Compact(positions)
	embed := env.Embed
	if e.parts {
		embed = func(ctx context.Context, episodes []*env.Episode, encode func(context.Context, []string) ([][]float32, error)) ([]*env.Episode, error) {
			return env.EmbedParts(ctx, episodes, e.whole, encode)
		}
	}
	embedded, err := embed(ctx, d.Pick("", positions), encode)
	e.episodes = slices.Clone(d.Episodes)
	for i, ep := range embedded {
		e.episodes[positions[i]] = ep
	}
	return err
}
